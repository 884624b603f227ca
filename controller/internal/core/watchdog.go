package core

import (
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/permit"
	"github.com/nodefence/nodefence/controller/internal/progress"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// noticeWatchdog takes in that a machine has reset itself, or may have.
func (f *incident) noticeWatchdog() {
	for _, s := range f.Steps(f.Resets) {
		r := f.evidence.Probe(s)
		if r != nil && r.Outputs[keeperapi.StateOutput] == keeperapi.WasReset && f.evidence.Standing(s, r.Asked) && (f.InPlay(s) || f.evidence.Out(f.Step(s.FallbackFor))) {
			f.Status.ResetHeartbeat = string(f.Heartbeat)
		}
		// The machine boots by itself, with or without a release. Its next heartbeat must lift the bar, or it is never Ready.
		if f.barredBy(s) && f.Status.StoppedHeartbeat == "" {
			f.markStopped()
		}
	}
}

// barredBy reports whether a step is the watchdog's off, has barred the node, and is over.
func (f *incident) barredBy(s *fence.Step) bool {
	return s.Changed && !fence.Unfinished(s) && !fence.InFlight(s) && f.Resets(s)
}

// watchdogServes passes a watchdog over where it cannot do what is asked.
func watchdogServes(f *incident, s *fence.Step) *fence.Wait {
	const cannotHold = "a watchdog cannot keep a machine off, so a fence with a hold does not use it"
	switch {
	case !f.Resets(s) || s.Changed:
	case f.Dry() && !f.Keeper.Armed:
		f.progress.Finish(s, api.StepSucceeded, "a dry run arms no node, so its watchdog was not asked")
	case f.Holding() && len(f.FallbackOf(s)) > 0:
		f.progress.Fail(s, cannotHold, progress.Final)
	case f.Holding():
		return fence.Blocked(api.ReasonNoProof, "%s: unset spec.hold, or %s", cannotHold, f.ConfirmHint())
	}
	return nil
}

// liftsBar returns the watchdog's `on`. It waits until no release of the lost fence can be under way.
func (f *incident) liftsBar(off string) fence.Step {
	return fence.Step{State: api.StepPending, PlannedStep: api.PlannedStep{
		Name: off + "-on", Stage: api.StageFence, Agent: keeperapi.Agent, Action: "on", Effect: api.EffectRestore, Reverses: off,
		Retries: f.Settings.Retries, Delay: api.NewDuration(permit.Lifetime + f.Settings.CommandMargin),
		Source: api.ParamSource{Params: map[string]api.Value{keeperapi.ProfileParam: "standard"}},
	}}
}
