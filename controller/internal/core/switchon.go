package core

import (
	"cmp"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/status"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// somethingToReverse skips the `on` of a reboot unless this fence switched that device off.
func somethingToReverse(f *incident, s *fence.Step) *fence.Wait {
	if !fence.BeforeRecovery(s) || !f.SwitchesOn(s) {
		return nil
	}
	switch {
	case f.PowersOn(s) && f.someoneConfirmed():
		f.progress.Finish(s, api.StepSkipped, "a confirm switches nothing on")
	case s.Reverses == "":
	case fence.Unsettled(f.Step(s.Reverses)):
		return fence.Settling(f.Step(s.Reverses))
	case f.Dry():
		f.progress.Finish(s, api.StepSkipped, "a dry run switches nothing off")
	case f.Step(s.Reverses).State == api.StepSucceeded && f.Any(f.StillHoldsOff):
		// Metal3 may have been quicker with the off, and has not been told to switch the machine on.
	case !f.Step(s.Reverses).Changed:
		f.progress.Finish(s, api.StepSkipped, "this fence did not switch it off")
	}
	return nil
}

func (f *incident) someoneConfirmed() bool {
	return f.ByHand() || slices.ContainsFunc(f.node.fences, func(other *incident) bool { return other.ByHand() && !other.Ended() && !other.Returned() })
}

// nobodyAtWork keeps the power off a machine that a person may have hands in.
func nobodyAtWork(f *incident, s *fence.Step) *fence.Wait {
	if !f.PowersOn(s) || f.Dry() {
		return nil
	}
	var w *fence.Wait
	switch i := slices.IndexFunc(f.node.fences, (*incident).Holding); {
	case f.Holding():
		return status.OnHold(f.OfFence)
	case i >= 0:
		w = fence.Blocked(api.ReasonOtherFence, "nothing is switched on while the fence %s has spec.hold", f.node.fences[i].Name).Yielding()
	case f.Node.InMaintenance:
		w = fence.Blocked(api.ReasonPaused, "nothing is switched on while the node is in maintenance: end that, or switch the machine on yourself")
	default:
		return nil
	}
	if fence.BeforeRecovery(s) && f.Returned() && !f.Silent() {
		f.progress.Finish(s, api.StepSkipped, "the node came back first")
		return nil
	}
	return w.With(fence.Idle)
}

// onIsTimely gives up on an `on` that comes so long after its off that nobody expects it any more.
func onIsTimely(f *incident, s *fence.Step) *fence.Wait {
	if !fence.BeforeRecovery(s) || !f.PowersOn(s) || fence.InFlight(s) || f.Dry() || s.Until != nil && !f.Overdue(s) {
		return nil
	}
	if f.tooLateFor(s) {
		f.progress.Finish(s, api.StepFailed, "it could not run in time, and a person may be at work on the machine by now")
		s.Resumes, s.Until = true, f.After(0)
	}
	return nil
}

func (f *incident) tooLateFor(s *fence.Step) bool {
	from, delays := f.Status.StartedAt.Time, s.Delay.Or(0)
	for _, earlier := range f.StepsBefore(s) {
		delays += earlier.Delay.Or(0)
		if n := len(earlier.Attempts); earlier.Effect == api.EffectStop && n > 0 {
			from = facts.Later(from, cmp.Or(earlier.Attempts[n-1].FinishedAt, &earlier.Attempts[n-1].StartedAt).Time)
		}
	}
	if at := f.Status.AttendedAt; at != nil {
		from = facts.Later(from, at.Time)
	}
	return f.Timers.Reached(from.Add(delays + situation.ResumeWindow))
}
