package compat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// A snapshot is what a release had stored about one node at one moment, and the state of its machine.
type snapshot struct {
	Machine machine `json:"machine"`
	Node    marks   `json:"node"`
	// Fence is kept as it was written, so that no later type can drop a field unnoticed.
	Fence json.RawMessage `json:"fence"`
	// Then are the power commands that the fence has yet to send.
	Then []string `json:"then"`
}

type machine string

const (
	up   machine = "up"
	hung machine = "hung"
	off  machine = "off"
)

type marks struct {
	UID           string            `json:"uid"`
	Labels        map[string]string `json:"labels"`
	Annotations   map[string]string `json:"annotations,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
}

// A stored fence can be years old.
var storedSettings = slices.Concat(labtest.Unguarded, []string{"history_age=87600h", "pod_template=runners"})

func startCluster(t *testing.T, release string, options lab.Options) *labtest.Cluster {
	c := labtest.Own(t, options, storedSettings...)
	c.AddWith(lab.NodeOptions{Name: "runner", Labels: map[string]string{labtest.RunnerLabel: ""}})
	c.MustApply(string(lab.JobsOn("runners", labtest.RunnerLabel)))
	configs, err := os.ReadFile(filepath.Join(release, "configs.yaml"))
	must(t, err)
	c.MustApply(string(configs))
	return c
}

func TestEveryReleasesFencesAreCarriedOn(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("stored/v*")
	if len(releases) == 0 {
		t.Fatal("there is no stored release")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			c := startCluster(t, release, lab.Options{NoController: true})
			_, err := c.Binaries()
			must(t, err)
			files, _ := filepath.Glob(filepath.Join(release, "fences", "*.yaml"))
			if len(files) == 0 {
				t.Fatal("there is no stored fence")
			}
			ledger, err := os.ReadFile(filepath.Join(release, "ledger.yaml"))
			must(t, err)
			wantLedgerUnderstood(t, ledger)
			c.MustApply(string(ledger))
			wantKeepersUnderstood(t, c, release)
			var checks []func()
			for _, file := range files {
				checks = append(checks, restore(t, c, file))
			}
			_, err = c.StartController(t.Context())
			must(t, err)
			for _, check := range checks {
				check()
			}
			wantConfigsUnderstood(t, c, release)
		})
	}
}

// restore puts a snapshot into the cluster, and returns the check that its fence comes to a clean end.
func restore(t *testing.T, c *labtest.Cluster, file string) (check func()) {
	data, err := os.ReadFile(file)
	must(t, err)
	var s snapshot
	must(t, yaml.UnmarshalStrict(data, &s))
	n := c.AddWith(lab.NodeOptions{Name: strings.TrimSuffix(filepath.Base(file), ".yaml")})
	n.MustHaveMethod(lab.Redfish, "bmc")
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node := n.Now()
		maps.Copy(node.Labels, s.Node.Labels)
		node.Annotations, node.Spec.Unschedulable, node.Spec.Taints = s.Node.Annotations, s.Node.Unschedulable, s.Node.Taints
		// The cordon was nodefence's, and the API server's record must say so.
		return c.Client.Update(t.Context(), node, client.FieldOwner("nodefence"))
	}))
	stored := []byte(strings.ReplaceAll(string(s.Fence), s.Node.UID, string(n.Now().UID)))
	create[api.NodeFence](t, c, stored)
	switch s.Machine {
	case hung:
		n.Hang()
	case off:
		n.Crash()
	}
	f := n.Fence("exist", func(*api.NodeFence) bool { return true })
	if s.Machine == hung {
		// These wait for a person.
		n.Edit(f, func(spec *api.NodeFenceSpec) { spec.Approved, spec.Retry = []string{"power"}, 1 })
	}
	if f.Spec.Hold {
		n.Edit(f, func(spec *api.NodeFenceSpec) { spec.Hold = false })
	}
	return func() {
		c.Eventually(f.Name+" to end", func(ctx context.Context) error {
			var now api.NodeFence
			err := c.Client.Get(ctx, client.ObjectKeyFromObject(f), &now)
			if f.Spec.Check && apierrors.IsNotFound(err) || now.Status.EndedAt != nil && len(now.Finalizers) == 0 {
				return nil // an old check is soon pruned
			}
			return fmt.Errorf("it is %s: %s (%w)", now.Status.Phase, now.Status.Message, err)
		})
		n.WantActions(s.Then...)
		n.WantUnmarked()
		if value := n.Now().Labels[gpuLabel]; value != "true" {
			t.Errorf("%s: %s is %q", n.Name(), gpuLabel, value)
		}
	}
}

// create stores an object with its status, and makes sure that neither the CRD nor the Go type loses any of it.
func create[T api.NodeFence | keeperapi.Keeper](t *testing.T, c *labtest.Cluster, stored []byte) {
	var fence, want, retyped unstructured.Unstructured
	must(t, want.UnmarshalJSON(stored))
	want.DeepCopyInto(&fence)
	must(t, c.Client.Create(t.Context(), &fence))
	fence.Object["status"] = want.DeepCopy().Object["status"]
	must(t, c.Client.Status().Update(t.Context(), &fence))
	var typed T
	must(t, json.Unmarshal(stored, &typed))
	data, err := json.Marshal(typed)
	must(t, err)
	must(t, retyped.UnmarshalJSON(data))
	for _, part := range []string{"spec", "status"} {
		if !equality.Semantic.DeepDerivative(want.Object[part], fence.Object[part]) || !equality.Semantic.DeepDerivative(want.Object[part], retyped.Object[part]) {
			t.Errorf("%s: some of the %s is lost", want.GetName(), part)
		}
	}
}
