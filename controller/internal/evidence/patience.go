package evidence

import (
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Grace returns what a step waits for before the fence may go on with it: the trigger's own wait, then the patience.
func (f Of) Grace(s *fence.Step) *fence.Wait {
	t, waiting := f.Status.Plan.Trigger, !f.Started() || f.Status.Interrupted
	var w *fence.Wait
	switch v := f.TriggerValue(); {
	case v.Fires() && f.resetSinceHeard():
	case v.Early && (waiting || fence.Harmful(s)):
		w = fence.Working(api.ReasonGrace, "its keeper is not heard; unless the machine reads off, nothing is done before its Lease is stale too")
		w.Phase = api.PhaseSuspected
	case waiting && f.Spec.Triggered && (!v.Fires() || !f.Timers.Lasted(situation.TriggerTimer(t), t.For.Or(0))):
		w = f.inGrace()
	default:
		w = f.patient(s)
	}
	if w != nil && f.YieldsTo() != nil {
		w.Jobs = fence.Idle
	}
	return w
}

func (f Of) inGrace() *fence.Wait {
	t := f.Status.Plan.Trigger
	w := fence.Working(api.ReasonGrace, "%s must stay true for %s", fence.Quote(t.When), t.For.Or(0))
	if doubt := f.TriggerValue().Doubt; doubt != "" {
		w = fence.Working(api.ReasonUnsure, "%s", doubt)
	}
	w.Phase = api.PhaseSuspected
	return w
}

// needsPatience covers the harmful steps that lead up to a cut too, so that a short outage leaves nothing to put back.
func (f Of) needsPatience(s *fence.Step) bool {
	// Metal3's annotation alone does not end the patience: it is lifted if the node is heard.
	stopped := f.Stopped() && (f.SeenOff() || f.Any(func(off *fence.Step) bool { return f.TriedToStop(off) && !f.HoldsOff(off) }))
	return f.Spec.Triggered && fence.Harmful(s) && (!stopped || f.Status.Interrupted) &&
		f.Any(func(cut *fence.Step) bool { return fence.CutsOff(cut) && fence.Unfinished(cut) && !f.RuledOut(cut) })
}

// patient is the gate of P8. It returns what a step waits for before it may harm a node that could come back by itself.
func (f Of) patient(s *fence.Step) *fence.Wait {
	if s == nil || !f.needsPatience(s) {
		return nil
	}
	patience, work := f.patience()
	var w *fence.Wait
	switch {
	case f.MayBeSilent() && !f.Timers.SilentFor(f.Kubelet(), patience.Silent) && !f.bothSilentFor(patience.BothSilent):
		w = f.mayBeCutOff(patience).With(fence.ArmedIfSpare)
	case !f.MayBeSilent() && !f.Node.Ready && !f.Timers.Lasted(f.unreadyTimer(), patience.NotReady) && !f.Timers.Lasted(bootLoop, max(patience.NotReady, patience.Planned)):
		w = fence.Working(api.ReasonPatience, "the node still heartbeats, so it gets %s to be Ready again", patience.NotReady).With(fence.Watching)
	default:
		return nil
	}
	if problem := f.JobProblem(s); problem != "" {
		return fence.CannotStart(s, problem).With(w.Jobs)
	}
	if work != "" {
		w.Message, w.Jobs = fmt.Sprintf("planned work (%s): %s", work, w.Message), fence.Watching
	}
	if !f.Ran() {
		w.Phase = api.PhaseSuspected
	}
	if r := f.Probe(s); r != nil && !Answered(r) {
		w.Message += "; meanwhile " + s.Name + " cannot read its device: " + r.Message
	} else if !f.Dry() {
		w.Message += "; to fence it now, " + f.Command("fence")
	}
	return w
}

func (f Of) mayBeCutOff(patience plan.Patience) *fence.Wait {
	const words = "the machine may only be cut off or rebooting, so it gets %s from its last heartbeat, unless it reads off"
	switch {
	case f.Keeper.Heard:
		return fence.Working(api.ReasonPatience, "its keeper is heard, so the machine runs, and its kubelet gets %s from its last heartbeat", patience.Silent)
	case f.Keeper.Silent:
		return fence.Working(api.ReasonPatience, words, min(patience.Silent, patience.BothSilent))
	}
	return fence.Working(api.ReasonPatience, words, patience.Silent)
}

func (f Of) patience() (plan.Patience, string) {
	return Patience(f.Settings, f.Status.Plan.Trigger, f.Node, f.ShutdownAnnounced())
}

// AnnouncedShutdown is the planned work of a node whose kubelet's last words were of a shutdown.
const AnnouncedShutdown = "the node announced a shutdown"

// Patience returns how long a trigger waits for a node, and the planned work that has lengthened that, if any.
func Patience(s plan.Settings, t *api.Trigger, n *facts.Node, shutdownAnnounced bool) (plan.Patience, string) {
	patience, work := s.Patience.With(t.Patience), n.PlannedWork()
	if shutdownAnnounced && !slices.Contains(t.Include, api.NodeShuttingDown) {
		work = AnnouncedShutdown
	}
	if work == "" {
		return patience, ""
	}
	return patience.DuringPlannedWork(), work
}

const nodeUnready timers.Kind = "the node is not Ready"

// unreadyTimer starts again at each boot, as every node is not Ready for a while after one.
func (f Of) unreadyTimer() timers.Key { return nodeUnready.Of(f.Heartbeat.Boot()) }

// bootLoop runs on through each boot, or a node that never gets as far as Ready would be given time for ever.
var bootLoop = nodeUnready.Of("through each boot")

// KeepUnreadyTimers counts how long the node has not been Ready. One that returns from a long silence starts afresh.
func (f Of) KeepUnreadyTimers() {
	if longSilent := f.Unreachable() && f.Timers.SilentFor(f.Kubelet(), f.Settings.Patience.Silent); !f.Node.Ready && !longSilent {
		f.Timers.Since(f.unreadyTimer())
		f.Timers.Since(bootLoop)
	}
}

// ShutdownAnnounced reports whether the kubelet's last words were of a shutdown.
func (f Of) ShutdownAnnounced() bool {
	return f.Node.ShuttingDown || slices.ContainsFunc(f.Working, func(other *situation.OfFence) bool {
		return other.Status.ShutdownReport != "" && other.Status.ShutdownReport == f.Heartbeat.Report()
	})
}
