package config

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// fitMetal3 ties each metal3 step to the power step after it. Metal3 cuts the power at the one's off and restores it at
// its on, so neither may come at a time when the other's would not.
func (b *build) fitMetal3(steps []*step) {
	isMetal3 := func(s *step) bool { return s.isBuiltin(plan.Metal3Agent) }
	for i, s := range steps {
		if j := slices.IndexFunc(s.fallback, isMetal3); j >= 0 {
			var found Problems
			found.fail(s.fallback[j].at, "metal3 cannot be part of a fallback: put %s just before %s", text.Quote(s.fallback[j].name), text.Quote(s.name))
			b.setFallback(s, nil, found)
		}
		if !isMetal3(s) {
			continue
		}
		later := steps[i+1:]
		if s.stage != api.StageFence || s.switchesOn() || len(s.fallback) > 0 || len(later) == 0 || later[0].first.Effect != sdk.Stop || isMetal3(later[0]) {
			b.problems.fail(s.at, "metal3 only keeps a host off, and proves nothing: put %s just before the step that switches the machine off, with no action and no fallback", text.Quote(s.name))
			continue
		}
		b.checkMetal3(s, later)
		// A management cluster that is away must not keep a node from being fenced.
		s.optional = true
		if later[0].on == nil {
			s.on, s.first.Undo = nil, actionOn
		}
	}
}

func (b *build) checkMetal3(s *step, later []*step) {
	name, power := text.Quote(s.name), later[0]
	if s.action.value != "" && (s.on == nil) != (power.on == nil) {
		b.problems.fail(s.action.at, "%s must keep the machine off for as long as %s does: remove its action", name, text.Quote(power.name))
	}
	for _, other := range later {
		lacks := ""
		switch {
		case other.switchesOn() && other.stage == api.StageFence:
			b.problems.fail(other.at, "Metal3 would switch the machine off again after %s: remove this step, and give %s the action reboot", text.Quote(other.name), text.Quote(power.name))
		case other.first.Effect != sdk.Stop:
		case other.approval && !s.approval:
			lacks = "approval"
		case other.delay.Or(0) > s.delay.Or(0):
			lacks = "delay"
		case other == power && other.when.value != "" && other.when.value != s.when.value:
			lacks = "when"
		}
		if lacks != "" {
			b.problems.fail(s.at, "%s has Metal3 cut the power, whatever the %s of %s says: give it that %[2]s", name, lacks, text.Quote(other.name))
		}
	}
}
