package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/attempts"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/progress"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/status"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// A gate blocks a step, or skips it. All of them are passed again before every permit and every renewal.
type gate func(*incident, *fence.Step) *fence.Wait

var gates = []gate{
	notPaused,
	noFenceGoesFirst,
	reasonStands,
	somethingToReverse,
	nobodyAtWork,
	conditionMet,
	configIntact,
	delayOver,
	approved,
	notTwice,
	notAnothers,
	nodeIsBack,
	watchdogServes,
	metal3Serves,
	deviceAnswers,
	backoffOver,
	othersSettled,
	proofStands,
	guardsAllow,
	onIsTimely,
	personActs,
}

// walk takes the steps in order, and returns what the first unfinished one waits for.
func (f *incident) walk(steps []*fence.Step) *fence.Wait {
	var failed *fence.Step
	for _, s := range steps {
		// One feed that cannot be switched on must not keep the others off.
		if failed != nil && (!f.SwitchesOn(failed) || !f.SwitchesOn(s)) {
			break
		}
		if fence.Unfinished(s) && !f.InPlay(s) {
			f.progress.Finish(s, api.StepSkipped, "not needed: "+s.FallbackFor+" did not give up")
		}
		if fence.Unfinished(s) {
			if w := f.take(s); w != nil {
				return w.At(s)
			}
		}
		if failed == nil && f.Blocks(s) {
			failed = s
		}
	}
	if failed != nil {
		return status.GiveUp(f.OfFence, failed).At(failed)
	}
	return nil
}

// take runs a step if every gate lets it. It returns nil only if that has finished the step.
func (f *incident) take(s *fence.Step) *fence.Wait {
	for _, gate := range gates {
		if w := gate(f, s); w != nil || !fence.Unfinished(s) {
			return w
		}
	}
	return f.run(s)
}

// notPaused lets only probes run during a pause.
func notPaused(f *incident, s *fence.Step) *fence.Wait {
	why := f.PausedBecause()
	if why == "" || f.Dry() || s.Effect == api.EffectObserve {
		return nil
	}
	return f.RecoverIfTriggered(fence.Blocked(api.ReasonPaused, "%s", why))
}

// noFenceGoesFirst has two fences of one node take turns.
func noFenceGoesFirst(f *incident, s *fence.Step) *fence.Wait {
	var first *situation.OfFence
	switch {
	case f.SwitchesOn(s) && fence.BeforeRecovery(s):
		// What this fence switched off it switches on, or two fences could wait for each other. It lets only a release go first.
		if i := slices.IndexFunc(f.Working, func(other *situation.OfFence) bool {
			return other != f.OfFence && other.Urgent() && other.Stopped() && other.NextRelease() != nil && other.YieldsTo() == nil
		}); i >= 0 && !fence.InFlight(s) {
			first = f.Working[i]
		}
	case fence.BeforeRecovery(s):
		first = f.YieldsTo()
	default:
		i := slices.IndexFunc(f.Working, func(other *situation.OfFence) bool {
			// One that waits for this fence must not be waited for.
			return other != f.OfFence && (other.Urgent() && other.YieldsTo() != f.OfFence || s.Stage == api.StageRecovery && other.KeepsNodeDown())
		})
		if i >= 0 {
			first = f.Working[i]
		}
	}
	if first == nil {
		return nil
	}
	return f.RecoverIfTriggered(fence.Blocked(api.ReasonOtherFence, "the fence %s goes first", first.Name).With(fence.Idle).Yielding())
}

// reasonStands keeps a fence from harming a node whose trigger has cleared. A release needs its proof instead.
func reasonStands(f *incident, s *fence.Step) *fence.Wait {
	if !fence.BeforeRecovery(s) || !fence.Harmful(s) && !s.Proves {
		return nil
	}
	switch v := f.TriggerValue(); {
	case v.Broken:
		return fence.Blocked(api.ReasonBrokenConfig, "the trigger %s; mend what it reads, or %s", v.Doubt, f.Command("cancel"))
	case v.Doubt != "":
		return fence.Working(api.ReasonUnsure, "%s", v.Doubt)
	case v.Clear:
		return fence.Working(api.ReasonTriggerClear, "the trigger has cleared").With(fence.Idle).OrRecover(fence.Instead)
	case v.Exempt != "":
		return fence.Blocked(api.ReasonPaused, "%s; this goes on when that ends, or %s", v.Exempt, f.Command("cancel")).OrRecover(fence.IfTriggerClears)
	}
	w := f.evidence.Grace(s)
	if w == nil {
		f.Status.Interrupted = false
	}
	return w
}

// conditionMet skips a step whose `when` is false. It is asked once, when the step's turn comes.
func conditionMet(f *incident, s *fence.Step) *fence.Wait {
	if s.ReachedAt != nil {
		return nil
	}
	switch v := f.Applies(s); {
	case v.Clear:
		f.progress.Finish(s, api.StepSkipped, fence.Quote(s.When)+" is false")
	case v.Broken:
		return f.RecoverIfTriggered(fence.Blocked(api.ReasonBrokenConfig, "step %s: %s; mend what it reads, or %s", s.Name, v.Doubt, f.Command("cancel")))
	case !v.IsTrue:
		return fence.Working(api.ReasonUnsure, "%s", v.Doubt)
	default:
		s.ReachedAt = f.StampNow()
	}
	return nil
}

// configIntact starts nothing harmful by a plan that has been broken since the fence began.
func configIntact(f *incident, s *fence.Step) *fence.Wait {
	if present := f.CurrentPlan(); fence.Harmful(s) && present != nil && present.Broken != "" {
		return f.RecoverIfTriggered(fence.Blocked(api.ReasonBrokenConfig, "%s", present.Broken))
	}
	return nil
}

func (f *incident) onWord(s *fence.Step) bool { return s.Effect == api.EffectRelease && f.Confirmed() }

// delayOver waits out the step's delay, unless a person has confirmed.
func delayOver(f *incident, s *fence.Step) *fence.Wait {
	delay := s.Delay.Or(0)
	if s.StartedAt != nil || f.onWord(s) || f.Timers.Reached(s.ReachedAt.Add(delay)) {
		return nil
	}
	return fence.Working(api.ReasonDelay, "waiting %s before %s", delay, s.Name)
}

// approved waits for the approval that a step asks for. A confirm approves a release.
func approved(f *incident, s *fence.Step) *fence.Wait {
	if !f.AwaitsApproval(s) || f.onWord(s) {
		return nil
	}
	return f.RecoverIfTriggered(fence.Blocked(api.ReasonApproval, "%s needs approval: %s", s.Name, f.Command("approve")))
}

// notTwice keeps a machine that someone has switched on again from being switched off while it heartbeats.
func notTwice(f *incident, s *fence.Step) *fence.Wait {
	again := slices.ContainsFunc(s.Attempts, func(a api.Attempt) bool { return a.Outcome == api.AttemptSucceeded })
	if s.Effect != api.EffectStop || !again || s.Failures == 0 || f.Silent() {
		return nil
	}
	return fence.Working(api.ReasonAwaitingNode, "the machine is running again").With(fence.Idle).OrRecover(fence.IfWell)
}

// notAnothers keeps a device that has cut another machine's power from doing so again, unless a person retries.
func notAnothers(f *incident, s *fence.Step) *fence.Wait {
	if s.Effect == api.EffectStop && !f.Dry() && f.Spec.Retry == 0 && !fence.Unsettled(s) && f.evidence.CutAnother(s) {
		f.progress.WrongDevice(s, f.evidence.CutAnotherHint())
	}
	return nil
}

// nodeIsBack keeps the out-of-service taint on a node that is down, and recovery steps off it.
func nodeIsBack(f *incident, s *fence.Step) *fence.Wait {
	lifts := s.Stage == api.StageUndo && f.Step(s.Reverses).Effect == api.EffectRelease
	if !lifts && (s.Stage != api.StageRecovery || fence.InFlight(s) || !f.FencesNode()) {
		return nil
	}
	liveness := f.Kubelet()
	if lifts && !f.Heartbeat.After(facts.Heartbeat(f.Status.StoppedHeartbeat)) || liveness.Exists && (f.Silent() || liveness.Unheard) {
		return fence.Working(api.ReasonAwaitingNode, "waiting for the node to be heard from").With(fence.Idle)
	}
	return nil
}

// leastTry is how long a device gets to take its command, though it has not answered the probes before.
const leastTry = 2 * time.Second

// deviceAnswers hands a step whose device is dead over to its fallback, unless that is no better. The device is still
// probed, and the step goes on if it answers before the fallback has done anything.
func deviceAnswers(f *incident, s *fence.Step) *fence.Wait {
	fallback := f.FallbackOf(s)
	if !s.Proves || f.Dry() || len(fallback) == 0 || !f.evidence.Unanswering(s) || s.StartedAt == nil || !f.Timers.Reached(s.StartedAt.Add(leastTry)) ||
		slices.ContainsFunc(fallback, f.evidence.AskedInVain) {
		return nil
	}
	f.jobs.Unwant(s)
	if job := fence.CurrentJob(s); job != nil {
		job.Dismissed = true
	}
	f.progress.Fail(s, cmp.Or(s.Message, "its device does not answer"), progress.Refused)
	return nil
}

// personActs waits for a confirm, which goes past this step to the release.
func personActs(f *incident, s *fence.Step) *fence.Wait {
	if !f.Manual(s) {
		return nil
	}
	machine := f.Spec.NodeName
	if f.Node.SystemUUID != "" {
		machine += " (UUID " + text.Line(f.Node.SystemUUID, 64) + ")"
	}
	w := fence.Blocked(api.ReasonManual, "switch off the machine %s, and once it is off, %s", machine, f.Command("confirm"))
	if f.Status.WasSilent {
		w.Recovery = fence.IfTriggerClears
	}
	return f.RecoverIfTriggered(w)
}

// backoffOver spaces the tries of a step.
func backoffOver(f *incident, s *fence.Step) *fence.Wait {
	if s.RetryAt == nil || f.Timers.Reached(s.RetryAt.Time) {
		return nil
	}
	w := fence.Working(api.ReasonRetrying, "%s will be tried again: %s", s.Name, s.Message)
	if s.Stage == api.StageUndo {
		w.Jobs = fence.Idle
	}
	return w
}

// othersSettled keeps a node to one step at a time, and a late command from undoing the step that follows it.
func othersSettled(f *incident, s *fence.Step) *fence.Wait {
	if f.Dry() || s.Effect == api.EffectObserve {
		return nil
	}
	for _, other := range f.node.fences {
		if other.Dry() {
			continue
		}
		blocker := other.First(func(o *fence.Step) bool {
			switch {
			case o == s:
				return slices.ContainsFunc(s.Open, func(j notes.OpenJob) bool { return j.Dismissed && j.Permitted && !j.Recorded })
			case o.Effect == api.EffectObserve || !fence.Unsettled(o):
				return false
			case fence.InFlight(o):
				return !fence.InFlight(s)
			case s.Effect == api.EffectRestore:
				return o.Effect == api.EffectStop || o.Effect == api.EffectRelease || o.Effect == api.EffectDisrupt && other == f
			}
			return s.Effect != api.EffectDisrupt && other.SwitchesOn(o)
		})
		if blocker != nil {
			return fence.Settling(blocker).With(fence.Armed)
		}
	}
	return nil
}

// proofStands is the gate of P1.
func proofStands(f *incident, s *fence.Step) *fence.Wait {
	if s.Effect != api.EffectRelease || f.Dry() || len(f.evidence.Proofs(s)) > 0 {
		return nil
	}
	set := f.evidence.ProofSet(s)
	if len(set) == 0 && s.Optional {
		f.progress.Finish(s, api.StepSkipped, "no step proved that the node has stopped")
		return nil
	}
	if len(set) == 0 {
		return f.RecoverIfTriggered(fence.Blocked(api.ReasonNoProof, "no step proved that the node has stopped: %s", f.ConfirmHint()))
	}
	// Proof that has only aged is renewed under the running release. Its executor checks the Lease itself, but hears no keeper.
	if fence.InFlight(s) && !f.Keeper.Heard {
		f.jobs.Want(s, attempts.Want{Keep: true})
	}
	return f.RecoverIfTriggered(f.evidence.AwaitProof(s, set))
}
