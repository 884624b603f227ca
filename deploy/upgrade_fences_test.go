//go:build upgrade

package deploy_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// A victim is a node whose fence the upgrade interrupts.
type victim struct {
	*labtest.Node
	c   oldCluster
	t   *testing.T
	bmc *redfishmock.BMC
	// fence is as the last release left it.
	fence *api.NodeFence
}

// An interruption stops a fence of the last release in one phase, and lets it go on after the upgrade.
type interruption struct {
	name  string
	phase api.Phase
	// grace, power and recovers change the policy.
	grace, power, recovers string
	before, after          func(*victim)
	// oldJob says that a Job of the last release is at work, or stands by, all through the upgrade.
	oldJob bool
	// resets are all the commands that the BMC may get, from both releases.
	resets  []string
	outcome api.FenceOutcome
}

var reboot, offOnly = []string{"ForceOff", "On"}, []string{"ForceOff"}

const leaveOff = "action: 'off'"

var interruptions = []interruption{
	{name: "recovered", phase: api.PhaseRecovered, before: (*victim).hang, resets: reboot},
	{name: "held", phase: api.PhaseHeld, power: "action: reboot, approval: true", before: (*victim).hang, resets: reboot, after: func(v *victim) {
		// A new leader first has to see for itself that the node is silent.
		v.Fence("be held by the new release", func(f *api.NodeFence) bool { return f.Status.Reason == api.ReasonApproval && len(f.Status.Waits) > 0 })
		v.c.tools.plugin("approve", v.Name(), "--yes")
	}},
	{name: "fencing", phase: api.PhaseFencing, oldJob: true, resets: reboot, before: func(v *victim) {
		v.RunStatefulSet()
		v.bmc.SetQuirks(redfishmock.Quirks{IgnoreOff: true})
		v.Hang()
	}, after: func(v *victim) {
		v.Crash()
		f := v.Fence("be released", func(f *api.NodeFence) bool { return f.Status.ReleasedAt != nil })
		if off := labtest.Step(v.t, f, "power"); len(off.Attempts) != 1 || !off.Changed || f.UID != v.fence.UID {
			v.t.Errorf("the interrupted step is %+v, want its one attempt carried on", off)
		}
	}},
	{name: "gaveup", phase: api.PhaseGaveUp, before: (*victim).dieWithBMC, resets: reboot, after: func(v *victim) {
		v.bmc.SetUnreachable(false)
		v.Edit(v.fence, func(spec *api.NodeFenceSpec) { spec.Retry++ })
	}},
	{name: "confirmed", phase: api.PhaseGaveUp, before: (*victim).dieWithBMC, after: func(v *victim) {
		v.Crash()
		v.c.tools.plugin("confirm", v.Name(), "--yes")
		v.Phase(api.PhaseFenced)
		v.Restore()
	}},
	{name: "fenced", phase: api.PhaseFenced, power: leaveOff, before: (*victim).hang, after: (*victim).restore, resets: offOnly},
	{name: "recovering", phase: api.PhaseRecovering, recovers: "'well' in node.labels", before: (*victim).hang, resets: reboot, after: func(v *victim) {
		v.c.tools.kubectl("label", "node", v.Name(), "well=")
	}},
	{name: "cancelled", phase: api.PhaseCancelled, power: leaveOff, resets: offOnly, outcome: api.OutcomeCancelled, before: (*victim).hang, after: (*victim).restore},
	// The last release's hold rebooted the machine, and only kept the rest in place.
	{name: "hold", phase: api.PhaseFenced, resets: reboot, outcome: api.OutcomeCancelled, before: func(v *victim) {
		v.request(api.NodeFenceSpec{Hold: true})
	}, after: func(v *victim) { v.c.tools.plugin("cancel", v.Name()) }},
	{name: "checked", phase: api.PhaseChecked, outcome: api.OutcomeCheckPassed, before: func(v *victim) { v.request(api.NodeFenceSpec{Check: true}) }},
	// These two cannot last for ever, so they come last.
	{name: "suspected", phase: api.PhaseSuspected, grace: "50s", oldJob: true, before: (*victim).hang, resets: reboot},
	{name: "checking", phase: api.PhaseChecking, oldJob: true, outcome: api.OutcomeCheckPassed},
}

func (v *victim) hang()    { v.Hang() }
func (v *victim) restore() { v.Restore() }

func (v *victim) dieWithBMC() {
	v.bmc.SetUnreachable(true)
	v.Hang()
}

func (v *victim) request(spec api.NodeFenceSpec) {
	spec.NodeName = v.Name()
	must(v.t, v.c.Client.Create(v.t.Context(), &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: v.Name()}, Spec: spec}))
}

const victimsPolicy = `
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {kubernetes.io/hostname: %[1]s}}
  trigger: {when: lease.stale, for: %s}
  steps:
  - {name: cordon, agent: cordon}
  - {name: power, agent: redfish, method: bmc, retries: 1, timeout: 10m, %s}
  - {name: release, agent: out-of-service}
  recover: {when: %q, for: 1s}
`

func (i interruption) protect(t *testing.T, c oldCluster) *victim {
	v := &victim{Node: c.Add(i.name), c: c, t: t}
	v.MustHaveMethod(lab.Redfish, "bmc")
	c.MustApply(fmt.Sprintf(victimsPolicy, i.name, cmp.Or(i.grace, "1s"), cmp.Or(i.power, "action: reboot"), cmp.Or(i.recovers, "node.ready && !lease.stale")))
	var err error
	v.bmc, err = v.Redfish()
	must(t, err)
	return v
}

func (i interruption) reach(v *victim) {
	switch i.phase {
	case api.PhaseFencing:
		v.Says("sent off")
	case api.PhaseCancelled:
		v.Edit(v.Phase(api.PhaseFenced), func(spec *api.NodeFenceSpec) { spec.Cancel = true })
	case api.PhaseChecking:
		v.bmc.SetLatency(time.Hour)
		v.request(api.NodeFenceSpec{Check: true})
	}
	v.fence = v.Phase(i.phase)
	v.c.Eventually("a Job for "+i.name, func(context.Context) error {
		if i.oldJob && len(v.oldJobs()) == 0 {
			return fmt.Errorf("there are %v", v.c.running("executor", oldTag))
		}
		return nil
	})
}

func (v *victim) oldJobs() []string {
	return slices.DeleteFunc(v.c.running("executor", oldTag), func(pod string) bool { return !strings.HasPrefix(pod, v.Name()+"-") })
}

func TestUpgradeCarriesOnAFenceFromEveryPhase(t *testing.T) {
	// Only what the last release knew: its values stay as they are.
	c := startOldCluster(t, controlplane.Options{SpareCPU: true}, append([]string{"retry_backoff=100ms", "look_interval=2s", "command_margin=1s", "max_armed=100"}, labtest.Unguarded...)...)
	var victims []*victim
	for _, i := range interruptions {
		victims = append(victims, i.protect(t, c))
	}
	for at, i := range interruptions {
		if i.before != nil {
			i.before(victims[at])
		}
	}
	for at, i := range interruptions {
		i.reach(victims[at])
	}

	c.upgrade()
	for at, i := range interruptions {
		v := victims[at]
		if t.Logf("%s: the old Jobs that still run are %v", i.name, v.oldJobs()); i.oldJob && len(v.oldJobs()) == 0 {
			t.Errorf("%s: no old Job outlived the upgrade", i.name)
		}
		v.bmc.SetLatency(0)
	}
	for at, i := range interruptions {
		if i.after != nil {
			i.after(victims[at])
		}
	}
	for at, i := range interruptions {
		i.wantCleanEnd(victims[at])
	}
	// Those that have ended stay for five minutes, for their logs.
	c.Eventually("every Job to end", func(context.Context) error {
		if running := append(c.running("executor", oldTag), c.running("executor", newTag)...); len(running) > 0 {
			return fmt.Errorf("these run: %v", running)
		}
		return nil
	})
	for at, i := range interruptions {
		if v := victims[at]; !slices.Equal(v.bmc.Resets(), i.resets) {
			t.Errorf("%s: its BMC was told %v, want %v", i.name, v.bmc.Resets(), i.resets)
		}
		if !victims[at].fence.Spec.Check {
			c.tools.plugin("report", victims[at].fence.Name)
		}
	}
	if status := c.tools.plugin("status"); !strings.Contains(status, "Fences under way: none") || !strings.Contains(status, "0 being stopped") {
		t.Errorf("something is left:\n%s", status)
	}
}

func (i interruption) wantCleanEnd(v *victim) {
	f := v.Fence("end, and let go", func(f *api.NodeFence) bool {
		return f.UID == v.fence.UID && f.Status.EndedAt != nil && len(f.Finalizers) == 0
	})
	if want := cmp.Or(i.outcome, api.OutcomeRecovered); f.Status.Outcome != want {
		v.t.Errorf("%s ended as %s, want %s: %s", i.name, f.Status.Outcome, want, f.Status.Message)
	}
	must(v.t, v.AwaitReady(v.t.Context()))
	v.WantUnmarked()
	fences, err := v.Fences(v.t.Context())
	must(v.t, err)
	for _, other := range fences {
		if other.UID != f.UID && !other.Spec.Check {
			v.t.Errorf("%s got a second fence: %s", i.name, other.Status.Message)
		}
	}
}
