//go:build capi

package mhc_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }

var must = labtest.Must

const (
	root       = "../../../../"
	clusterAPI = "cluster.x-k8s.io/v1beta2"
)

// A fleet is a workload cluster, which is the Cluster fleet/prod, and its management cluster.
type fleet struct {
	*labtest.Cluster
	t          *testing.T
	management *controlplane.ControlPlane
	objects    client.Client
}

// newFleet sets both up as the manual says, but for the kubeconfig, which comes after the controller has started.
func newFleet(t *testing.T, management controlplane.Options) fleet {
	f := fleet{t: t, Cluster: labtest.Own(t, lab.Options{NoController: true})}
	var err error
	f.management, err = controlplane.Start(t.Context(), management)
	must(t, err)
	t.Cleanup(f.management.Stop)
	f.objects, err = client.New(f.management.Config(), client.Options{Scheme: f.Client.Scheme()})
	must(t, err)
	f.manage("apiVersion: v1\nkind: Namespace\nmetadata: {name: fleet}")
	_, err = command.Kubectl(t.Context(), "apply", "--server-side", "-n", "fleet", "-f", root+"deploy/management/cluster-api",
		"-f", root+"crds/manifests/nodefence.io_nodefenceremediations.yaml", "-f", root+"crds/manifests/nodefence.io_nodefenceremediationtemplates.yaml",
		"--kubeconfig", f.management.Kubeconfig(), "--cache-dir", t.TempDir())
	must(t, err)

	_, err = f.Binaries()
	must(t, err)
	f.AddWith(lab.NodeOptions{Name: "runner", Labels: map[string]string{labtest.RunnerLabel: ""}})
	f.MustApply(string(lab.JobsOn("runners", labtest.RunnerLabel)))
	f.Settings(append(slices.Clone(labtest.Unguarded), "pod_template=runners")...)
	f.startController()
	account, err := f.management.ServiceAccountConfig(t.Context(), "fleet", "nodefence-remediator")
	must(t, err)
	must(t, controlplane.WriteKubeconfig(f.kubeconfig(), account))
	return f
}

func (f fleet) forTest(t *testing.T) fleet {
	f.t, f.Cluster = t, f.For(t)
	return f
}

func (f fleet) kubeconfig() string { return filepath.Join(f.Dir(), "management.kubeconfig") }

func (f fleet) startController() {
	_, err := f.StartController(f.t.Context(), "--cluster-api-cluster=fleet/prod", "--cluster-api-kubeconfig="+f.kubeconfig())
	must(f.t, err)
}

// manage applies YAML to the management cluster.
func (f fleet) manage(manifests string) {
	f.t.Helper()
	must(f.t, f.management.Apply(f.t.Context(), []byte(manifests)))
}

// looseCRD has no schema.
func looseCRD(group, kind, plural, subresources string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
  - {name: v1beta2, served: true, storage: true, subresources: {%[4]s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, kind, plural, subresources)
}

func object(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": "fleet", "name": name}}}
}

type machine struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		NodeRef struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (m machine) toBeReplaced() bool {
	return meta.IsStatusConditionFalse(m.Status.Conditions, "OwnerRemediated")
}

func (f fleet) machine(ctx context.Context, name string) (m machine, err error) {
	o := object(clusterAPI, "Machine", name)
	if err = f.objects.Get(ctx, client.ObjectKeyFromObject(o), o); err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &m)
	}
	return m, err
}

func (f fleet) awaitMachine(name, what string, holds func(machine) bool) (m machine) {
	f.t.Helper()
	f.Eventually("the Machine "+name+" to "+what, func(ctx context.Context) (err error) {
		if m, err = f.machine(ctx, name); err == nil && !holds(m) {
			err = fmt.Errorf("its status is %+v", m.Status)
		}
		return err
	})
	return m
}

// awaitReason waits for the reason of a request's condition Succeeded. "" stands for no answer.
func (f fleet) awaitReason(name, reason string) *api.NodeFenceRemediation {
	f.t.Helper()
	r := &api.NodeFenceRemediation{}
	f.Eventually("the request "+name+" to say "+reason, func(ctx context.Context) error {
		err := f.objects.Get(ctx, client.ObjectKey{Namespace: "fleet", Name: name}, r)
		if c := meta.FindStatusCondition(r.Status.Conditions, api.ConditionSucceeded); err == nil && (c == nil && reason != "" || c != nil && c.Reason != reason) {
			err = fmt.Errorf("it says %+v", c)
		}
		return err
	})
	return r
}

func ended(f *api.NodeFence) bool { return f.Status.EndedAt != nil }
