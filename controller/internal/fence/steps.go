package fence

import (
	"maps"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Step is a step and its progress.
type Step = api.StepStatus

// Any reports whether some step is so.
func (f Fence) Any(is func(*Step) bool) bool { return f.First(is) != nil }

// First returns the first step that is so, or nil.
func (f Fence) First(is func(*Step) bool) *Step {
	for i := range f.Status.Steps {
		if s := &f.Status.Steps[i]; is(s) {
			return s
		}
	}
	return nil
}

// Steps returns the steps that are so.
func (f Fence) Steps(is func(*Step) bool) []*Step {
	var found []*Step
	for i := range f.Status.Steps {
		if s := &f.Status.Steps[i]; is(s) {
			found = append(slices.Grow(found, len(f.Status.Steps)-i), s)
		}
	}
	return found
}

// Step returns the step of that name, or nil.
func (f Fence) Step(name string) *Step {
	return f.First(func(s *Step) bool { return s.Name == name })
}

// StepsBefore returns the steps that come before this one.
func (f Fence) StepsBefore(last *Step) []*Step {
	reached := false
	return f.Steps(func(s *Step) bool {
		reached = reached || s == last
		return !reached
	})
}

// FallbackOf returns the steps that run if this one gives up.
func (f Fence) FallbackOf(primary *Step) []*Step {
	return f.Steps(func(s *Step) bool { return s.FallbackFor == primary.Name })
}

// InPlay reports whether a step may run: a fallback's steps may only once their primary has given up.
func (f Fence) InPlay(s *Step) bool {
	return s.FallbackFor == "" || f.Step(s.FallbackFor).State == api.StepFailed
}

// Blocks reports whether a step has given up, and the fence with it.
func (f Fence) Blocks(s *Step) bool {
	if s.State != api.StepFailed || s.Optional || !f.InPlay(s) {
		return false
	}
	return !slices.ContainsFunc(f.FallbackOf(s), func(b *Step) bool {
		return b.State != api.StepSkipped && (Proves(b) || !Proves(s))
	})
}

// Remaining returns the steps of the fence proper that come after its last release.
func (f Fence) Remaining() []*Step {
	steps := f.Steps(BeforeRecovery)
	for i, s := range slices.Backward(steps) {
		if s.Effect == api.EffectRelease && s.State == api.StepSucceeded {
			return steps[i+1:]
		}
	}
	return steps
}

// GivenUp returns the steps that the fence gave up on, each after the step whose fallback it is.
func (f Fence) GivenUp() []*Step {
	steps := f.Remaining()
	if f.Recovering() {
		steps = f.Steps(func(s *Step) bool { return s.Stage == api.StageRecovery })
	}
	var failed []*Step
	for _, s := range steps {
		if !f.Blocks(s) {
			continue
		}
		if primary := f.Step(s.FallbackFor); primary != nil && !slices.Contains(failed, primary) {
			failed = append(failed, primary)
		}
		failed = append(failed, s)
	}
	return failed
}

// Bypassed reports whether a step has given up for a fallback that has yet to do anything.
func (f Fence) Bypassed(s *Step) bool {
	if s.State != api.StepFailed || !s.Proves || !BeforeRecovery(s) || f.Cancelled() {
		return false
	}
	fallback := f.FallbackOf(s)
	return slices.ContainsFunc(fallback, Unfinished) &&
		!slices.ContainsFunc(fallback, func(b *Step) bool {
			return b.Changed || Unsettled(b) || b.State == api.StepSucceeded || b.State == api.StepFailed
		})
}

// OwedOns returns the `on`s that are due for what the fence switched off, whether or not it was cancelled.
func (f Fence) OwedOns() []*Step {
	offs := func(off *Step) bool {
		return BeforeRecovery(off) && off.Effect == api.EffectStop && (off.Changed || Unsettled(off))
	}
	return f.Steps(func(s *Step) bool {
		if !BeforeRecovery(s) || !f.SwitchesOn(s) || !f.InPlay(s) || !Unfinished(s) && !f.Blocks(s) {
			return false
		}
		if s.Reverses != "" {
			return f.Step(s.Reverses).Changed || Unsettled(f.Step(s.Reverses))
		}
		return slices.ContainsFunc(f.StepsBefore(s), offs)
	})
}

// AwaitsOnlyOn reports whether the fence's next step is an `on`.
func (f Fence) AwaitsOnlyOn() bool {
	steps := f.Remaining()
	i := slices.IndexFunc(steps, func(s *Step) bool { return Unfinished(s) && f.InPlay(s) || f.Blocks(s) })
	return i >= 0 && f.SwitchesOn(steps[i])
}

// SwitchesOn reports whether a step could bring a machine back to life.
func (f Fence) SwitchesOn(s *Step) bool {
	return s.Effect == api.EffectRestore && (s.Action == "on" || s.Reverses != "" && f.Any(func(off *Step) bool {
		return off.Name == s.Reverses && off.Effect == api.EffectStop
	}))
}

// SwitchesPower reports whether a step is an `off` or an `on` before the recovery.
func (f Fence) SwitchesPower(s *Step) bool {
	return SwitchesOff(s) || BeforeRecovery(s) && f.SwitchesOn(s)
}

// Changes reports whether running a step could change anything.
func (f Fence) Changes(s *Step) bool { return !f.Dry() && s.Effect != api.EffectObserve }

// AwaitsApproval reports whether a step needs an approval that it has not had.
func (f Fence) AwaitsApproval(s *Step) bool {
	return s.Approval && !f.Dry() && !slices.Contains(f.Spec.Approved, s.Name)
}

// Dispensable reports whether the fence can go on without a step.
func (f Fence) Dispensable(s *Step) bool {
	return s.Optional || f.Spec.Check || len(f.FallbackOf(s)) > 0
}

// Outputs returns the outputs of the steps that have run. A later step's value wins.
func (f Fence) Outputs() map[string]api.Value {
	var all map[string]api.Value
	for _, s := range f.Steps(func(s *Step) bool { return len(s.Outputs) > 0 }) {
		if all == nil {
			all = map[string]api.Value{}
		}
		maps.Copy(all, s.Outputs)
	}
	return all
}

// Done reports whether a step has succeeded or been skipped.
func Done(s *Step) bool { return s.State == api.StepSucceeded || s.State == api.StepSkipped }

// Unfinished reports whether a step has yet to run, or is running.
func Unfinished(s *Step) bool { return s.State == api.StepPending || s.State == api.StepRunning }

// BeforeRecovery reports whether a step is neither a recovery step nor an undo.
func BeforeRecovery(s *Step) bool { return s.Stage == api.StageIsolation || s.Stage == api.StageFence }

// Harmful reports whether a step stops or disrupts the node.
func Harmful(s *Step) bool { return s.Effect == api.EffectStop || s.Effect == api.EffectDisrupt }

// Proves reports whether a later release must wait for this step to read off.
func Proves(s *Step) bool { return plan.CountsAsProof(s.PlannedStep) }

// CutsOff reports whether a step switches off or isolates the machine.
func CutsOff(s *Step) bool {
	return SwitchesOff(s) || Harmful(s) && s.Stage == api.StageIsolation
}

// SwitchesOff reports whether a step switches off the machine, or a port of it.
func SwitchesOff(s *Step) bool {
	return BeforeRecovery(s) && (s.Effect == api.EffectStop || s.Action == "off")
}

// Checkable reports whether a step has a device that a check should ask.
func Checkable(s *Step) bool { return BeforeRecovery(s) && (s.Effect == api.EffectStop || s.Proves) }

// Stuck reports whether an undo has failed so often that any other step would have given up.
func Stuck(s *Step) bool { return s.Failures > s.Retries || s.Refused }

// Watches reports whether a step's agent must watch for a while before it believes that the machine has stopped.
func Watches(s *Step) bool { return s.Effect == api.EffectObserve && s.Action != "status" }

// Planned returns the fence that a plan would begin as, so that it can be asked about before it is posted.
func Planned(p *plan.Plan) Fence {
	f := Of(&api.NodeFence{Status: api.NodeFenceStatus{Plan: &p.PlanStatus}})
	for _, s := range p.Steps {
		f.Status.Steps = append(f.Status.Steps, Step{PlannedStep: s, State: api.StepPending})
	}
	return f
}

// Ahead returns the steps, short of the recovery, that have yet to run or that a retry would run again.
func (f Fence) Ahead() []*Step {
	givenUp := f.GivenUp()
	return slices.DeleteFunc(f.Remaining(), func(s *Step) bool { return (!Unfinished(s) || !f.InPlay(s)) && !slices.Contains(givenUp, s) })
}

// LeavesOff reports whether the plan has an off that no `on` follows. A fallback's `on` counts only for that fallback's
// off, since neither runs otherwise, and the recovery starts only once the node is back.
func (f Fence) LeavesOff() bool {
	return f.Any(func(off *Step) bool {
		return off.Effect == api.EffectStop && !f.Any(func(on *Step) bool {
			follows := on.Reverses == off.Name || on.Reverses == "" && (on.FallbackFor == "" || on.FallbackFor == off.FallbackFor)
			return follows && BeforeRecovery(on) && f.SwitchesOn(on)
		})
	})
}
