package compat_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/guard"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

var record = flag.String("record", "", "a `folder` under stored/, to fill with what this build stores")

const gpuLabel = "nvidia.com/gpu.deploy.vfio-manager"

// A moment is a fence in one phase, and what a later build should make of it.
type moment struct {
	phase   api.Phase
	machine machine
	then    []string
	// name is the node's. It defaults to the phase.
	name string
}

// One fence was released on a person's word. Another came from a ConfigMap, ran a fallback, and has a cordon yet to expire.
// A third is a requested repair, which is kept as it is, and has its policy's turn in the ledger.
const confirmed, expiring, repair = "confirmed", "expiring", "repair"

var moments = []moment{
	{phase: api.PhaseFenced, machine: up, name: repair},
	{phase: api.PhaseSuspected, machine: hung, then: []string{"off", "on"}},
	{phase: api.PhaseHeld, machine: hung, then: []string{"off", "on"}},
	{phase: api.PhaseFencing, machine: off, then: []string{"on"}},
	{phase: api.PhaseGaveUp, machine: hung, then: []string{"off", "on"}},
	{phase: api.PhaseFenced, machine: up},
	{phase: api.PhaseRecovering, machine: up},
	{phase: api.PhaseRecovered, machine: up},
	{phase: api.PhaseCancelled, machine: up},
	{phase: api.PhaseChecking, machine: up},
	{phase: api.PhaseChecked, machine: up},
	{phase: api.PhaseFenced, machine: up, name: confirmed},
	{phase: api.PhaseRecovered, machine: up, name: expiring},
}

func TestRecord(t *testing.T) {
	t.Parallel()
	t.Run("OfEveryPhase", func(t *testing.T) {
		if *record == "" {
			wantEveryPhaseRecorded(t)
			return
		}
		prepare(t, *record)
		c := startCluster(t, *record, lab.Options{Watchdog: true, KeeperSelector: map[string]string{keeperLabel: ""}})
		recordKeepers(t, c, *record)
		for _, m := range moments {
			n := c.AddWith(lab.NodeOptions{Name: cmp.Or(m.name, strings.ToLower(string(m.phase))), Labels: map[string]string{gpuLabel: "true"}})
			f := m.reach(t, c, n)
			save(t, filepath.Join(*record, "fences", n.Name()+".yaml"), m.snapshot(t, f, n.Now()))
			if m.phase == api.PhaseFencing {
				saveConfigMap(t, c, filepath.Join(*record, "ledger.yaml"), guard.LedgerName, "")
			}
		}
	})
}

// prepare gives a new folder the configs of the last release, and refuses one that has been recorded.
func prepare(t *testing.T, folder string) {
	if _, err := os.Stat(folder); os.IsNotExist(err) {
		releases, _ := filepath.Glob("stored/v*")
		must(t, os.CopyFS(folder, os.DirFS(slices.MaxFunc(releases, text.Natural))))
		must(t, os.RemoveAll(filepath.Join(folder, "fences")))
	}
	if err := os.Mkdir(filepath.Join(folder, "fences"), 0o755); err != nil {
		t.Fatalf("%v: if that version has not been released, delete this folder to record it again", err)
	}
}

// saveConfigMap waits until the ConfigMap has that key, if any.
func saveConfigMap(t *testing.T, c *labtest.Cluster, path, name, key string) {
	meta := metav1.ObjectMeta{Namespace: lab.Namespace, Name: name}
	cm := &corev1.ConfigMap{ObjectMeta: meta}
	c.Eventually(name, func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(cm), cm); err != nil || key != "" && cm.Data[key] == "" {
			return fmt.Errorf("it has no %s (%w)", key, err)
		}
		return nil
	})
	save(t, path, corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: meta, Data: cm.Data})
}

func wantEveryPhaseRecorded(t *testing.T) {
	for _, line := range crdSurface(t) {
		if phase, ok := strings.CutPrefix(line, "v1alpha1/NodeFence.status.phase may be "); ok {
			if found, _ := filepath.Glob("stored/v*/fences/" + strings.ToLower(strings.Trim(phase, `"`)) + ".yaml"); len(found) == 0 {
				t.Errorf("no release has stored a fence that is %s: add it to moments, and run with -record", phase)
			}
		}
	}
}

// reach drives a real fence to the phase.
func (m moment) reach(t *testing.T, c *labtest.Cluster, n *labtest.Node) *api.NodeFence {
	n.MustHaveMethod(lab.Redfish, "bmc")
	bmc, err := n.Redfish()
	must(t, err)
	switch m.phase {
	case api.PhaseChecking, api.PhaseChecked:
		bmc.SetLatency(300 * time.Millisecond)
		check := &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: n.Name()}, Spec: api.NodeFenceSpec{NodeName: n.Name(), Check: true}}
		must(t, c.Client.Create(t.Context(), check))
		return n.Phase(m.phase)
	case api.PhaseFencing:
		bmc.SetQuirks(redfishmock.Quirks{OffDelay: 5 * time.Second})
	}
	if m.name == repair {
		spec := api.NodeFenceSpec{NodeName: n.Name(), PolicyName: repair, Reason: "new firmware", Hold: true, Inputs: map[string]api.Value{"drain": "true"}}
		must(t, c.Client.Create(t.Context(), &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: n.Name()}, Spec: spec}))
		return n.Phase(m.phase)
	}
	if m.name == expiring {
		n.Hang()
		return n.Phase(m.phase)
	}
	bmc.SetUnreachable(m.phase == api.PhaseGaveUp || m.name == confirmed)
	if n.Cut(); m.phase == api.PhaseSuspected || m.phase == api.PhaseHeld {
		return n.Phase(m.phase)
	}
	n.Edit(n.Phase(api.PhaseHeld), func(spec *api.NodeFenceSpec) { spec.Approved = []string{"power"} })
	if m.name == confirmed {
		n.Edit(n.Phase(api.PhaseGaveUp), func(spec *api.NodeFenceSpec) {
			spec.Confirm = &api.Confirm{By: "admin", At: metav1.Now()}
			spec.Interventions = []api.Intervention{{Verb: api.VerbConfirm, By: "admin", At: metav1.Now(), Reason: "unplugged"}}
		})
	}
	switch m.phase {
	case api.PhaseFencing:
		return n.Says("sent off")
	case api.PhaseCancelled:
		n.Edit(n.Phase(api.PhaseFenced), func(spec *api.NodeFenceSpec) { spec.Cancel = true })
	case api.PhaseRecovering, api.PhaseRecovered:
		n.Phase(api.PhaseFenced)
		n.Restore()
	}
	return n.Phase(m.phase)
}

func (m moment) snapshot(t *testing.T, f *api.NodeFence, node *corev1.Node) snapshot {
	f.TypeMeta = metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "NodeFence"}
	f.ObjectMeta = metav1.ObjectMeta{Name: f.Name, Finalizers: f.Finalizers}
	fence, err := json.Marshal(f)
	must(t, err)
	taints := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key != corev1.TaintNodeOutOfService })
	return snapshot{Machine: m.machine, Then: m.then, Fence: fence, Node: marks{
		UID: string(node.UID), Labels: map[string]string{gpuLabel: node.Labels[gpuLabel]},
		Annotations: node.Annotations, Unschedulable: node.Spec.Unschedulable, Taints: taints,
	}}
}

func save[T any](t *testing.T, path string, value T) {
	data, err := yaml.Marshal(value)
	must(t, err)
	must(t, os.WriteFile(path, data, 0o644))
}
