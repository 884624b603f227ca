package situation

import (
	"fmt"
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// EventWindow is how long an event stays in the CEL variable `events`.
const EventWindow = 10 * time.Minute

// Verdict is a condition's value. When it is neither true nor false, Doubt says why.
type Verdict struct {
	IsTrue, Clear bool
	Doubt         string
	// Broken says that the doubt is an evaluation error, which waiting will not mend.
	Broken bool
	// Early says that the trigger is true only by its keeper's silence, which the Lease has yet to bear out.
	Early bool
	// Exempt is why the trigger may not fire on this node, whatever its value.
	Exempt string
}

// Fires reports whether a trigger is true, and does not leave the node alone.
func (v Verdict) Fires() bool { return v.IsTrue && v.Exempt == "" }

// Vars returns the CEL variables, without the events from before a time.
func (n *OfNode) Vars(lease *api.TriggerLease, eventsAfter time.Time) (v facts.Vars, unsure bool) {
	liveness, timeout := n.Kubelet(), n.Settings.LeaseTimeout
	if lease != nil {
		liveness, timeout = n.Leases[lease.Namespace], lease.Timeout.Or(timeout)
	}
	n.Timers.Timeout = min(n.Timers.Timeout, timeout)
	v = facts.Vars{Node: n.Node, Keeper: n.Keeper.Keeper, Pods: n.Pods, Lease: facts.Lease{Exists: liveness.Exists, Stale: liveness.Exists && n.Timers.SilentFor(liveness, timeout)}}
	for _, e := range n.Events {
		if e.At.After(eventsAfter) && !n.Timers.Reached(e.At.Add(EventWindow)) {
			v.Events = append(v.Events, e.Event)
		}
	}
	return v, liveness.Unsure(timeout)
}

// Knows notes what an expression reads, and reports whether that is known yet.
func (n *OfNode) Knows(source api.Expression) bool {
	if source == "" {
		return true
	}
	uses := n.World.Uses(string(source))
	n.Timers.Uses = n.Timers.Uses.Or(uses)
	return (n.Watched.Events || !uses.Events) && (n.Watched.Pods || !uses.Pods)
}

// Evaluate judges a condition. One that turns on a Lease which may yet prove stale is in doubt.
func (n *OfNode) Evaluate(source api.Expression, v facts.Vars, leaseUnsure bool) Verdict {
	if !n.Knows(source) {
		return Verdict{Doubt: "the controller is still reading pods and events"}
	}
	holds, err := n.World.Bool(string(source), v)
	if err != nil {
		return Verdict{Doubt: fmt.Sprintf("%s cannot be evaluated: %v", fence.Quote(source), err), Broken: true}
	}
	if leaseUnsure {
		v.Lease.Stale = true
		if ifStale, err := n.World.Bool(string(source), v); err != nil || ifStale != holds {
			return Verdict{Doubt: "the controller has not watched the node's Lease for long enough to tell whether it is stale"}
		}
	}
	return Verdict{IsTrue: holds, Clear: !holds}
}

// Trigger judges a trigger, and keeps its grace period running while it fires.
func (n *OfNode) Trigger(t *api.Trigger, fences bool, eventsAfter time.Time) Verdict {
	vars, unsure := n.Vars(t.Lease, eventsAfter)
	v := n.evaluateWithKeeper(t.When, vars, unsure, fences)
	v.Exempt = plan.Exempt(n.Node, t, fences)
	if v.Fires() {
		n.Timers.Since(TriggerTimer(t))
	}
	return v
}

const triggerFires timers.Kind = "the trigger fires"

// TriggerTimer is named after the condition, so that it runs from before the fence exists.
func TriggerTimer(t *api.Trigger) timers.Key {
	name := string(t.When)
	if t.Lease != nil {
		name += "\x00" + t.Lease.Namespace + string(t.Lease.Timeout)
	}
	for _, state := range t.Include {
		name += "\x00" + string(state)
	}
	return triggerFires.Of(name)
}

// LastRecovery is when the events that count begin.
func (n *OfNode) LastRecovery() (at time.Time) {
	for _, f := range n.Working {
		if r := f.Status.RecoveringAt; r != nil && r.After(at) {
			at = r.Time
		}
	}
	return at
}

// EventsAfter leaves out, once the steps have run, the events that they were the answer to.
func (f *OfFence) EventsAfter() time.Time {
	at := f.LastRecovery()
	if f.Finished() && !f.Dry() {
		for _, s := range f.Steps(fence.BeforeRecovery) {
			if s.FinishedAt != nil && s.FinishedAt.After(at) {
				at = s.FinishedAt.Time
			}
		}
	}
	return at
}

// TriggerValue says whether the fence is still called for. A request stands until it is cancelled.
func (f *OfFence) TriggerValue() Verdict {
	if !f.Spec.Triggered || f.Node == nil || f.Status.Plan == nil || f.Status.Plan.Trigger == nil {
		return Verdict{IsTrue: true}
	}
	return f.Trigger(f.Status.Plan.Trigger, f.FencesNode(), f.EventsAfter())
}

// TriggerLease returns the daemon's Lease that the trigger follows, or nil for the kubelet's.
func (f *OfFence) TriggerLease() *api.TriggerLease {
	if t := f.Status.Plan.Trigger; t != nil {
		return t.Lease
	}
	return nil
}

// stepVars returns the CEL variables of a step's expressions.
func (f *OfFence) stepVars() (facts.Vars, bool) {
	v, unsure := f.Vars(f.TriggerLease(), f.LastRecovery())
	v.Fence = facts.Fence{
		Name: f.Name, PolicyName: f.Status.Plan.Name, Reason: f.Spec.Reason, Requested: !f.Spec.Triggered,
		Proven: f.proven(), Inputs: plain(f.Spec.Inputs),
	}
	v.Steps = make(map[string]facts.Step, len(f.Status.Steps))
	for _, s := range f.Status.Steps {
		v.Steps[s.Name] = facts.Step{
			State: string(s.State), Changed: s.Changed, Attempts: max(int64(len(s.Attempts)), int64(s.Failures)), Outputs: plain(s.Outputs),
		}
	}
	return v, unsure
}

// Applies evaluates a step's `when`.
func (f *OfFence) Applies(s *fence.Step) Verdict {
	if s.When == "" {
		return Verdict{IsTrue: true}
	}
	vars, unsure := f.stepVars()
	return f.Evaluate(s.When, vars, unsure)
}

// RuledOut reports whether a step's `when` is false already, whatever the earlier steps do.
func (f *OfFence) RuledOut(s *fence.Step) bool {
	return s.When != "" && s.State == api.StepPending && s.ReachedAt == nil && !f.World.Uses(string(s.When)).Progress && f.Applies(s).Clear
}

// DependsOnProgress reports whether a step's parameters wait for earlier steps.
func (f *OfFence) DependsOnProgress(s *fence.Step) bool {
	for _, source := range f.Source(s).ParamsFrom {
		if f.World.Uses(string(source)).Progress {
			return true
		}
	}
	return false
}

func plain(values map[string]api.Value) map[string]string {
	out := make(map[string]string, len(values))
	for key, value := range values {
		out[key] = string(value)
	}
	return out
}
