package core

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/status"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Metal3's annotation is an off that goes on acting until it is lifted, and lifting it is an `on`.

// noticeMetal3 may move and add steps, so it comes before anything points to one.
func (f *incident) noticeMetal3() {
	s := f.First(f.HoldsOff)
	if s == nil || f.Dry() {
		return
	}
	switch lift := f.liftOf(s); {
	case lift == nil && f.liftDue(s):
		lift := s.PlannedStep
		lift.Action, lift.Reverses = "on", s.Name
		f.progress.ListUndo(lift)
	case f.Cancelled():
	case f.NextRelease() == nil:
		f.holdAfterRelease(s)
	case lift != nil && lift.State == api.StepSucceeded && f.Silent() && !f.GaveUp() && !f.Any(fence.InFlight):
		// The node has failed again.
		f.progress.Restart(s)
		f.progress.Restart(lift)
	}
}

// metal3Serves sets no annotation while the BMC does not answer. Metal3 would act on it when the BMC is back, and with it
// perhaps the node.
func metal3Serves(f *incident, s *fence.Step) *fence.Wait {
	if !f.HoldsOff(s) || f.Dry() || f.SeenOff() || fence.Unsettled(s) || f.StillHoldsOff(s) {
		return nil
	}
	bmc := f.First(func(o *fence.Step) bool { return o.Effect == api.EffectStop && o.Proves && fence.Unfinished(o) })
	if bmc == nil {
		return nil
	}
	if r := f.evidence.Probe(bmc); r != nil && !evidence.Answered(r) || f.evidence.Unanswering(bmc) {
		f.progress.Finish(s, api.StepSkipped, "the device of "+bmc.Name+" does not answer, so Metal3 might cut the power much later")
	}
	return nil
}

// holdAfterRelease moves a step that the release went ahead without to just after it, if a person may be at work on the machine.
func (f *incident) holdAfterRelease(s *fence.Step) {
	steps, at := f.Status.Steps, len(f.StepsBefore(s))
	moved := !slices.ContainsFunc(steps[at+1:], func(later fence.Step) bool { return later.Effect == api.EffectStop })
	needed := (f.Holding() || f.ByHand()) && f.StillOff() && !f.Any(func(on *fence.Step) bool { return f.SwitchesOn(on) && (on.Changed || fence.Unsettled(on)) })
	switch after := len(f.Steps(fence.BeforeRecovery)) - len(f.Remaining()); {
	case moved && !needed && (fence.Unfinished(s) || f.Blocks(s)):
		f.progress.Finish(s, api.StepSkipped, "not needed: the machine no longer has to stay off")
	case needed && at < after && s.State != api.StepSucceeded && !f.RuledOut(s):
		f.progress.Restart(s)
		// It cuts no power now, so it has nothing to wait for.
		s.Optional, s.Retries, s.Approval, s.Delay = false, f.Settings.Retries, false, ""
		step := *s
		f.Status.Steps = slices.Insert(slices.Delete(steps, at, at+1), after-1, step)
	}
}

func (f *incident) liftOf(s *fence.Step) *fence.Step {
	return f.First(func(undo *fence.Step) bool { return undo.Stage == api.StageUndo && undo.Reverses == s.Name })
}

// runsDespite reports whether the machine is known to have had power since the annotation was set. Lifting that then
// switches on nothing which was meant to stay off.
func (f *incident) runsDespite(s *fence.Step) bool {
	heard := f.Keeper.Heard || s.FinishedAt != nil && !f.Silent() && f.Kubelet().HeardAt.After(s.FinishedAt.Time)
	return f.Returned() || !f.SeenOff() && (heard || f.TriggerValue().Clear) ||
		f.Any(func(on *fence.Step) bool { return f.PowersOn(on) && on.State == api.StepSucceeded })
}

// liftDue reports whether the annotation should go before the recovery, other than by the `on` of a reboot.
func (f *incident) liftDue(s *fence.Step) bool {
	missed := f.Any(func(on *fence.Step) bool {
		return on.Reverses == s.Name && (on.State == api.StepSkipped || on.State == api.StepFailed && on.Failures > 0)
	})
	return f.StillHoldsOff(s) && !f.Holding() && (f.runsDespite(s) || f.Spec.Cancel || missed && !f.someoneConfirmed())
}

// liftMeanwhile lifts the annotation whenever the fence, which waits for w, has nothing to start. So a management
// cluster that is away holds up no other step.
func (f *incident) liftMeanwhile(w *fence.Wait) *fence.Wait {
	s := f.First(f.HoldsOff)
	if s == nil || !f.State().Open() || !f.liftDue(s) || f.liftOf(s) == nil {
		return w
	}
	if w != nil && w.Step != nil && w.Kind == fence.AtWork && w.Jobs == fence.Armed && (w.Step.Failures == 0 || fence.InFlight(w.Step)) {
		return w
	}
	lift := f.liftOf(s)
	if !f.runsDespite(s) && !fence.InFlight(lift) && f.tooLateFor(lift) {
		return fence.Blocked(api.ReasonUndoBlocked, "Metal3 still holds the machine off, and a person may be at work on it by now. To go on, make sure that nobody is and %s",
			f.Command("retry")).At(lift)
	}
	lifting := f.walk([]*fence.Step{lift})
	if lifting == nil || w != nil && w.Step != nil && !fence.InFlight(lift) {
		return w
	}
	lifting = status.Undoing(f.OfFence, lifting)
	lifting.Phase = "" // the recovery has not begun
	return lifting
}
