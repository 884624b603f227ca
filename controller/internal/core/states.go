package core

import (
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// advance moves the fence on as far as it can go now, and says what its Jobs should be doing.
func (f *incident) advance() *fence.Wait {
	if f.Status.SuspectedAt == nil {
		f.Status.SuspectedAt = f.StampNow()
		if w := f.node.before.leftAlone; w != nil && f.Spec.Triggered {
			f.Status.Waits = []api.Wait{{Reason: w.Reason, Message: w.Message, Since: w.Since, Until: f.StampNow()}}
		}
	}
	if f.Status.NodeUID == "" && !f.NodeGone() {
		f.Status.NodeUID = f.Node.UID
	}
	if !f.NodeGone() && f.Status.Plan != nil {
		f.progress.NoticeRetry()
	}
	if f.State().Open() {
		if w := f.notice(); w != nil || f.Ended() {
			return f.liftMeanwhile(w)
		}
	}
	return f.liftMeanwhile(handler(f.State())(f))
}

// handler is the table of states. Each handler returns what the fence then waits for, or nil if that is nothing. One
// that finishes its state's work calls the next state's.
func handler(state fence.State) func(*incident) *fence.Wait {
	switch state {
	case fence.Closed:
		return closedState
	case fence.NodeGone:
		return nodeGoneState
	case fence.Ended:
		return endedState
	case fence.Unplanned:
		return unplannedState
	case fence.Checking:
		return checkingState
	case fence.Recovering:
		return recoveringState
	case fence.Cancelled:
		return cancelledState
	case fence.Suspected:
		return suspectedState
	case fence.Fenced:
		return fencedState
	}
	return fencingState
}

// unplannedState freezes a plan into the fence's status. A request waits for one.
func unplannedState(f *incident) *fence.Wait {
	if f.TakesBack() != "" {
		f.adoptMarks()
		return f.advance()
	}
	p, why := plan.Choose(f.Plans, f.Spec)
	switch {
	case p != nil:
		f.progress.Freeze(p)
		return f.advance()
	case f.Cancelled():
		return f.conclude(api.OutcomeCancelled, "cancelled before it had a plan")
	case f.Spec.Check:
		return f.conclude(api.OutcomeCheckFailed, why)
	case f.Spec.Triggered:
		return f.conclude(api.OutcomeNotNeeded, why)
	}
	return fence.Blocked(api.ReasonBrokenConfig, "%s", why)
}

// suspectedState waits out the grace and the patience, with the Jobs standing by.
func suspectedState(f *incident) *fence.Wait {
	first := f.First(func(s *fence.Step) bool {
		return fence.BeforeRecovery(s) && fence.Unfinished(s) && f.InPlay(s) && !f.RuledOut(s)
	})
	if w := f.evidence.Grace(first); w != nil {
		f.jobs.Prepare(w)
		return w
	}
	f.start()
	f.Status.Interrupted = false
	return fencingState(f)
}

// fencingState takes the steps through the gates. On a person's word it goes straight to the release. It serves a fence
// that has given up too: the walk stops at that step, whose device is probed until its cause has gone.
func fencingState(f *incident) *fence.Wait {
	f.progress.NoticeAnswers()
	steps := f.Remaining()
	if release := f.NextRelease(); release != nil && f.Confirmed() {
		steps = steps[slices.Index(steps, release):]
	}
	w := f.walk(steps)
	if w == nil {
		return fencedState(f)
	}
	if f.jobs.Prepare(w); w.Recovery != fence.Never {
		return f.awaitRecovery(w)
	}
	return w
}

// fencedState waits for the node to return.
func fencedState(f *incident) *fence.Wait {
	if f.Stopped() && f.Status.StoppedHeartbeat == "" {
		f.markStopped()
	}
	return f.awaitRecovery(nil)
}

// cancelledState starts nothing but the `on` that a reboot owes, and waits for the node.
func cancelledState(f *incident) *fence.Wait {
	f.progress.NoticeAnswers()
	w := f.walk(f.OwedOns())
	if w != nil {
		if f.jobs.Prepare(w); w.Kind == fence.AtWork && w.Recovery == fence.Never {
			return w
		}
	}
	return f.awaitRecovery(w)
}

// endedState runs the undos that have a time of their own.
func endedState(f *incident) *fence.Wait { return f.undoWhatIsDue() }

// closedState has nothing left to do. Recording it drops the finalizer, and then it can be pruned.
func closedState(*incident) *fence.Wait { return nil }

// nodeGoneState ends the fence of a Node that is gone. Its marks went with it, and a new Node of that name is not ours to touch.
func nodeGoneState(f *incident) *fence.Wait {
	for _, s := range f.Steps(fence.Unfinished) {
		f.progress.Finish(s, api.StepSkipped, "the Node was deleted")
	}
	message := "the Node was deleted"
	switch {
	case f.Status.NodeUID == "":
		message = fmt.Sprintf("there is no such Node as %s", f.Spec.NodeName)
	case f.LeftOff() && f.Status.Shares == "" && !f.Any(func(s *fence.Step) bool { return f.SwitchesOn(s) && s.Changed }):
		message += "; its machine was switched off, and stays off"
	}
	if !f.Ended() {
		return f.conclude(api.OutcomeNodeDeleted, message)
	}
	// An off that was in flight reports only after the end.
	if f.Status.Outcome == api.OutcomeNodeDeleted {
		f.Status.Message = message
	}
	return nil
}

func (f *incident) start() {
	if !f.Started() {
		f.Status.StartedAt = f.StampNow()
	}
}

// end concludes the fence once nothing that it permitted can still take effect.
func (f *incident) end(outcome api.FenceOutcome, message string) *fence.Wait {
	if s := f.First(fence.Unsettled); s != nil {
		return fence.Settling(s)
	}
	for _, s := range f.Steps(func(s *fence.Step) bool { return fence.Unfinished(s) && s.Stage != api.StageUndo }) {
		f.progress.Finish(s, api.StepSkipped, "the fence ended first")
	}
	return f.conclude(outcome, message)
}

func (f *incident) conclude(outcome api.FenceOutcome, message string) *fence.Wait {
	f.Status.EndedAt, f.Status.Outcome, f.Status.Message = f.StampNow(), outcome, fence.Clip(message)
	return nil
}
