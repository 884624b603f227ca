package config

import (
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// layOut flattens steps that are in running order, with fallbacks after their step and each reboot split in two.
func (b *build) layOut(steps []*step, whole place) []api.PlannedStep {
	b.fitMetal3(steps)
	names := nameSteps(steps)
	for i, s := range steps {
		b.checkFallback(s, steps[i+1:], names)
	}
	// A step of a dropped fallback is not in the plan, so `steps` does not hold it.
	names = namesOf(steps)
	if len(names) > MaxSteps {
		b.problems.fail(whole, "the plan has %d steps, counting fallbacks and both halves of each reboot, and the limit is %d: remove some", len(names), MaxSteps)
		return nil
	}
	b.warnIfNeverOn(steps)
	out := make([]api.PlannedStep, 0, len(names))
	var ons []api.PlannedStep
	for i, s := range steps {
		for _, part := range s.withFallback() {
			b.checkExpressions(part, names, &b.problems)
		}
		// A fallback's feeds come on first, since the BMC may draw its power from them.
		for _, part := range append(slices.Clone(s.fallback), s) {
			if part.on != nil {
				on := b.planned(part, part.onName, *part.on)
				on.Reverses = part.firstName
				ons = append(ons, on)
			}
		}
		out = b.appendStep(out, s, "")
		if timeToSwitchOn(s, steps[i+1:]) {
			for _, on := range ons {
				on.Stage = s.stage
				out = append(out, on)
			}
			ons = nil
		}
	}
	return out
}

func (s *step) withFallback() []*step { return append([]*step{s}, s.fallback...) }

func (b *build) appendStep(out []api.PlannedStep, s *step, fallbackFor string) []api.PlannedStep {
	first := b.planned(s, s.firstName, s.first)
	first.When, first.Approval, first.Delay, first.FallbackFor = api.Expression(s.when.value), s.approval, s.delay, fallbackFor
	out = append(out, first)
	for _, f := range s.fallback {
		out = b.appendStep(out, f, s.firstName)
	}
	if s.release != nil {
		release := b.planned(s, s.releaseName, *s.release)
		release.When, release.FallbackFor = first.When, fallbackFor
		out = append(out, release)
	}
	return out
}

// timeToSwitchOn reports whether the reboots so far may end after this step. An on voids proof, so it waits for every
// release that rests on that proof; with no release, it waits for the other feeds to go off.
func timeToSwitchOn(s *step, later []*step) bool {
	if next := slices.IndexFunc(later, (*step).releases); next >= 0 {
		return s.releases() && slices.ContainsFunc(later[:next], (*step).isPower)
	}
	return s.releases() || len(later) == 0 || !later[0].isPower() || later[0].stage != s.stage
}

// nameSteps gives each compiled step a name of its own, and returns them. Names that were written keep their spelling
// ahead of derived ones; a repeat gains a number.
func nameSteps(steps []*step) []string {
	all := slices.Clone(steps)
	for _, s := range steps {
		all = append(all, s.fallback...)
	}
	taken := make(map[string]bool, len(all))
	take := func(wanted string) string {
		name := wanted
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", wanted, n)
		}
		taken[name] = true
		return name
	}
	for _, s := range all {
		if !taken[s.name] {
			s.firstName = take(s.name)
		}
	}
	for _, s := range all {
		if s.firstName == "" {
			s.firstName = take(s.name)
		}
		if s.on != nil {
			s.onName = take(s.firstName + "-on")
		}
		if s.release != nil {
			s.releaseName = take(s.firstName + "-release")
		}
	}
	return namesOf(steps)
}

func namesOf(steps []*step) []string {
	var names []string
	for _, s := range steps {
		for _, part := range s.withFallback() {
			names = append(names, part.firstName, part.releaseName, part.onName)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (b *build) warnIfNeverOn(steps []*step) {
	off := false
	for _, s := range steps {
		switch {
		case !isPowerAgent(s.known.Spec):
		case s.first.Name == actionOff:
			off = off || s.on == nil
		case s.switchesOn() && s.stage != api.StageRecovery:
			off = false
		case s.switchesOn() && off:
			b.problems.warn(s.at, "the machine's only on is in recovery, which waits for the node to return, and a machine that is off cannot: "+
				"move %s to just after the off and the release, or use the action reboot", text.Quote(s.name))
			return
		}
	}
}

// setFallback gives a step its fallback, unless reading it found errors. A broken fallback disables only itself.
func (b *build) setFallback(s *step, fallback []*step, found Problems) {
	s.fallback = nil
	for _, p := range found {
		if p.Severity == Error {
			p.Severity, p.Message = Warning, p.Message+"; until then, "+text.Quote(s.name)+" has no fallback"
		}
		b.problems.add(p)
	}
	if len(found.Errors()) > 0 {
		return
	}
	for _, f := range fallback {
		// What backs an optional step must not count as proof, or hold up the fence.
		f.optional = f.optional || s.optional
	}
	s.fallback = fallback
}

// checkFallback drops the fallback of a step if it would break the order off, prove, release, on.
func (b *build) checkFallback(s *step, later []*step, names []string) {
	if len(s.fallback) == 0 {
		return
	}
	var found Problems
	releaseFollows := s.releases() || slices.ContainsFunc(later, (*step).releases)
	for i, f := range s.fallback {
		b.checkExpressions(f, names, &found)
		moreProof := slices.ContainsFunc(later, (*step).countsAsProof) || slices.ContainsFunc(s.fallback[i+1:], (*step).countsAsProof)
		switch {
		case f.switchesOn() && releaseFollows:
			found.fail(f.at, "%s would switch the machine on before the release: use the action reboot in place of an off and an on", text.Quote(f.name))
		case f.releases() && s.first.Effect != sdk.Release && (f.release == nil || f.optional || moreProof):
			found.fail(f.at, "%s would release workloads before all the proof is in: take it out of the fallback", text.Quote(f.name))
		}
	}
	if s.countsAsProof() && releaseFollows && !slices.ContainsFunc(s.fallback, (*step).countsAsProof) {
		found.fail(s.fallback[0].at, "no step of the fallback can prove that the node has stopped: add one that switches it off and is not optional")
	}
	b.setFallback(s, s.fallback, found)
}

// noteProvers says in the plan whether it rests on a watchdog, or on a person alone.
func noteProvers(p *plan.Plan, steps []*step) {
	for _, s := range steps {
		level := s.withFallback()
		if i := slices.IndexFunc(level, func(part *step) bool { return part.arm != nil }); i >= 0 && p.Arm == nil {
			p.Arm = level[i].arm
		}
		p.Manual = p.Manual || s.countsAsProof() && s.isBuiltin(plan.ManualAgent)
	}
}
