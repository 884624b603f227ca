package core

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/status"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// awaitRecovery starts the recovery once the node has been well for long enough. pending is what the steps wait for,
// or nil if they have all run.
func (f *incident) awaitRecovery(pending *fence.Wait) *fence.Wait {
	if pending != nil && f.Spec.Triggered && !f.TriggerValue().Clear && pending.Recovery != fence.IfWell {
		return pending
	}
	// A repair may clear its own trigger. It loses its permit, but its call is left to end and report.
	if pending != nil && pending.Recovery == fence.Instead && !f.FencesNode() && fence.InFlight(pending.Step) {
		return pending
	}
	if f.Spec.Hold && !f.Cancelled() && pending == nil {
		return status.OnHold(f.OfFence)
	}
	if f.Cancelled() && !f.Ran() && !f.Stopped() {
		if f.Muting() {
			return &fence.Wait{Reason: api.ReasonAwaitingNode, Message: "nothing was changed; the trigger is muted until it clears"}
		}
		return f.end(api.OutcomeCancelled, "cancelled; nothing was changed")
	}
	lacks := f.evidence.Unwell()
	switch {
	case lacks == "":
	case pending != nil && pending.Recovery != fence.Instead:
		return pending
	case f.Returned() && !f.Silent():
		return &fence.Wait{Phase: api.PhaseRecovering, Reason: api.ReasonAwaitingNode, Message: "the node is back; " + lacks}
	default:
		return &fence.Wait{Phase: api.PhaseFenced, Reason: api.ReasonAwaitingNode, Message: status.Summary(f.OfFence) + "; " + lacks, NeedsPerson: f.StillOff()}
	}
	f.jobs.WantNone()
	if s := f.First(fence.Unsettled); s != nil {
		return fence.Settling(s)
	}
	f.Status.RecoveringAt = f.StampNow()
	for _, s := range f.Steps(func(s *fence.Step) bool { return fence.BeforeRecovery(s) && fence.Unfinished(s) }) {
		f.progress.Finish(s, api.StepSkipped, "the recovery began first")
	}
	f.progress.ListUndos()
	return recoveringState(f)
}

// recoveringState switches on what is still off, runs the recovery steps, then undoes the rest in reverse order.
func recoveringState(f *incident) *fence.Wait {
	f.progress.NoticeAnswers()
	undos := f.Steps(func(s *fence.Step) bool { return s.Stage == api.StageUndo && fence.Unfinished(s) && f.undoDue(s, true) })
	slices.Reverse(undos)
	var first, last []*fence.Step
	undos = slices.DeleteFunc(undos, func(s *fence.Step) bool {
		switch {
		case f.SwitchesOn(s) && fence.Stuck(s):
			last = append(last, s) // the node runs without that feed, so a dead device need not hold up the rest
		case f.SwitchesOn(s) || f.Step(s.Reverses).Effect == api.EffectRelease:
			first = append(first, s)
		default:
			return false
		}
		return true
	})
	steps := f.Steps(func(s *fence.Step) bool {
		return s.Stage == api.StageRecovery && f.Ran() && (s.State != api.StepFailed || !f.Cancelled() || len(f.FallbackOf(s)) > 0 && !f.Blocks(s))
	})
	if w := f.walk(slices.Concat(first, steps, undos, last)); w != nil {
		if w.Kind == fence.HasGivenUp {
			f.jobs.Prepare(w)
		}
		return status.Undoing(f.OfFence, w)
	}
	if f.Cancelled() {
		return f.end(api.OutcomeCancelled, "")
	}
	return f.end(api.OutcomeRecovered, "")
}

// undoDue reports whether an undo's time has come. One with a time of its own keeps to it, unless the fence is cancelled.
func (f *incident) undoDue(undo *fence.Step, recovering bool) bool {
	s := f.Step(undo.Reverses)
	switch {
	case s.UndoAt != nil && (!f.Cancelled() || !recovering || f.TakesBack() != ""):
		return f.Timers.Reached(s.UndoAt.Time)
	case s.Effect == api.EffectRelease:
		// Waiting for Ready could deadlock on a network plugin that the taint keeps away.
		return recovering || f.Returned() && !f.Silent()
	}
	return recovering
}

// undoWhatIsDue runs the undos that do not wait for the recovery, or that outlast it.
func (f *incident) undoWhatIsDue() *fence.Wait {
	switchingOn := slices.ContainsFunc(f.Remaining(), func(s *fence.Step) bool { return f.SwitchesOn(s) && fence.Unfinished(s) && s.ReachedAt != nil })
	if f.Spec.Hold && !f.Cancelled() || switchingOn {
		return nil
	}
	due := f.Steps(func(s *fence.Step) bool {
		return s.Stage == api.StageUndo && fence.Unfinished(s) && f.undoDue(s, f.Ended())
	})
	// An expiring cordon must not hold up a fence that is still at work.
	if !f.Ended() && !f.Returned() && !f.Finished() && !f.Cancelled() && !f.GaveUp() {
		return nil
	}
	if w := f.walk(due); w != nil {
		return status.Undoing(f.OfFence, w)
	}
	return nil
}
