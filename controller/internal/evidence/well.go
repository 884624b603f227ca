package evidence

import (
	"fmt"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	nodeWell   timers.Kind = "the node is well"
	offSettled timers.Kind = "no off can still take effect"
)

// Unwell returns what the recovery waits for, or "".
func (f Of) Unwell() string {
	condition, liveness := f.Status.Plan.Recover, f.Kubelet()
	// A requested repair has no failure to get over.
	failed := f.Spec.Triggered || f.Stopped() || f.Status.WasSilent
	switch {
	case f.Status.StoppedHeartbeat != "" && !f.Returned(), liveness.Exists && f.Silent() && (f.FencesNode() || !f.Spec.Triggered):
		if f.StillOff() {
			return f.LeftToPeople()
		}
		if f.Any(func(s *fence.Step) bool { return f.Resets(s) && s.State == api.StepSucceeded }) {
			return "waiting for the node to return; if it does not, see whether its machine has power"
		}
		return "waiting for the node to return"
	case f.Cancelled() && f.Muting():
		return "the trigger is muted until it clears"
	case condition.When != "":
		vars, unsure := f.Vars(f.TriggerLease(), f.EventsAfter())
		if v := f.Evaluate(condition.When, vars, unsure); !v.IsTrue && (failed || !f.Cancelled()) {
			return orDoubt(v, "waiting for "+fence.Quote(condition.When))
		}
	case f.Spec.Triggered && !f.TriggerValue().Clear:
		return orDoubt(f.TriggerValue(), "waiting for "+fence.Quote(f.Status.Plan.Trigger.When)+" to clear")
	case !f.Spec.Triggered && failed && !f.Node.Ready:
		return "waiting for the node to be Ready"
	}
	if !failed && (condition.When == "" || f.Cancelled()) {
		return ""
	}
	well, length := nodeWell.Of(string(f.UID)), condition.For.Or(0)
	// Ready outlives a node by most of a minute, so only a heartbeat shows that it is well now.
	since := f.Timers.Since(well)
	// An off that has just landed has not made the Lease stale yet.
	if f.Stopped() && !f.Returned() && !f.Any(fence.Unsettled) {
		since = facts.Later(since, f.Timers.Since(offSettled.Of(string(f.UID))))
	}
	heard := !liveness.Exists || !f.FencesNode() || liveness.HeardAt.After(since)
	if !f.Timers.Lasted(well, length) || !heard {
		return fmt.Sprintf("the node must stay well for %s", length)
	}
	return ""
}

func orDoubt(v situation.Verdict, otherwise string) string {
	if v.Doubt != "" {
		return v.Doubt
	}
	return otherwise
}
