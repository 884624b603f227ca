package config

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

const (
	keyNodeName  = "node_name"
	keyIsolation = "isolation"
	keyPower     = "power_management"
	keyRecovery  = "recovery"
	keyTrigger   = "trigger"
	keyRelease   = "release"

	defaultRelease = "out-of-service"
	noRelease      = "none"
)

// DefaultTrigger is the recommended trigger, and that of a node's config which names none.
const DefaultTrigger = "!node.ready || lease.stale"

// NodeKeys are the keys of a node's config.
var NodeKeys = []Key{
	{keyNodeName, "", "The node. If given, it must agree with the ConfigMap's name."},
	{keyTrigger, DefaultTrigger, "CEL that must stay true for `grace_timeout`."},
	{keyIsolation, "", "Methods that run first. They never count as proof."},
	{keyPower, "", "Methods that stop the machine and start it again."},
	{keyRelease, defaultRelease, "The method that releases the node's workloads, or `none`."},
	{keyRecovery, "", "Methods that run once the node is well, before the automatic undo."},
}

// nodeConfig compiles fence-config-<node>. One that lists no method gives no plan.
func (b *build) nodeConfig(cm *corev1.ConfigMap) (*plan.Plan, Problems) {
	whole := inConfigMap(cm.Name, 0, "")
	values := readConfig(cm, NodeKeys, &b.problems)
	if v, ok := values[keyNodeName]; ok && v.value != b.node {
		b.problems.fail(v.at, "it says %s, but the ConfigMap is named for the node %s: correct one of them", text.Quote(v.value), text.Quote(b.node))
	}
	p := &plan.Plan{PlanStatus: api.PlanStatus{
		Kind: plan.KindConfigMap, Name: cm.Name,
		Trigger: &api.Trigger{When: api.Expression(cmp.Or(values[keyTrigger].value, DefaultTrigger)), For: exactly(b.settings.Grace)},
		Recover: api.Recover{For: exactly(b.settings.RecoverFor)},
	}}
	if v, ok := values[keyTrigger]; ok {
		b.checkCondition(p.Trigger.When, v.at)
	}
	isolation := b.stage(values[keyIsolation], api.StageIsolation)
	power := b.stage(values[keyPower], api.StageFence)
	recovery := b.stage(values[keyRecovery], api.StageRecovery)
	if b.failed() {
		return b.finish(p)
	}
	power = b.withRelease(power, values[keyRelease], cmp.Or(values[keyPower].at, whole))
	if len(isolation)+len(power) == 0 && !b.failed() {
		b.problems = nil
		b.problems.warn(whole, "nothing would run, and it hides the policies of priority 0, so they do not fence the node either: "+
			"list a method in power_management, or remove the ConfigMap")
		return nil, b.problems
	}
	if len(isolation) > 0 {
		b.waitAgain(power)
	}
	p.Steps = b.layOut(slices.Concat(isolation, power, recovery), whole)
	noteProvers(p, power)
	return b.finish(p)
}

// waitAgain gives the second grace to each step that could be the first to run, so that a `when` cannot skip it.
func (b *build) waitAgain(power []*step) {
	for _, s := range power {
		if s.releases() && s.release == nil {
			return
		}
		if s.delay = api.NewDuration(b.settings.Grace); s.when.value == "" {
			return
		}
	}
}

func (b *build) stage(list located, stage api.Stage) []*step {
	names := listOf(list)
	if len(names) > MaxSteps {
		b.problems.fail(list.at, "it lists %d methods, and the limit is %d steps in a plan: remove some", len(names), MaxSteps)
		return nil
	}
	var steps []*step
	for _, name := range names {
		s, fallback := b.methodStep(name, stage, &b.problems)
		if s != nil {
			b.readFallback(s, fallback)
			steps = append(steps, s)
		}
	}
	return steps
}

func (b *build) readFallback(s *step, names []located) {
	var found Problems
	if len(names) > MaxFallback {
		found.fail(names[0].at, "it lists %d methods, and the limit is %d: remove some", len(names), MaxFallback)
		names = nil
	}
	var fallback []*step
	for _, name := range names {
		f, nested := b.methodStep(name, s.stage, &found)
		if len(nested) > 0 {
			found.warn(nested[0].at, "fallbacks go one level deep, so this one is not used while %s is itself a fallback", text.Quote(name.value))
		}
		fallback = append(fallback, f)
	}
	b.setFallback(s, fallback, found)
}

// withRelease completes power management with its release, if anything can prove that the node has stopped.
func (b *build) withRelease(steps []*step, release located, stage place) []*step {
	written := slices.IndexFunc(steps, (*step).releases)
	switch {
	case written >= 0 && strings.EqualFold(release.value, noRelease):
		b.problems.fail(release.at, "it says none, but %s in power_management releases workloads: remove one of them", text.Quote(steps[written].name))
	case written >= 0 && release.value != "" && release.value != steps[written].name:
		b.problems.warn(release.at, "%s in power_management releases workloads in its place: remove this key", text.Quote(steps[written].name))
	case strings.EqualFold(release.value, noRelease):
		return steps
	case written < 0:
		// At the front, it is moved to just after the last off.
		steps = append(b.releaseSteps(release, stage), steps...)
	}
	if !slices.ContainsFunc(steps, (*step).countsAsProof) {
		b.problems.warn(stage, "no step can prove that the node has stopped, so its workloads are never released: "+
			"add a method that switches it off to power_management, or say release=none")
		return slices.DeleteFunc(steps, (*step).releases)
	}
	return b.safeOrder(steps)
}

func (b *build) releaseSteps(release located, stage place) []*step {
	if release.value == "" {
		release = located{defaultRelease, stage}
	}
	steps := b.stage(release, api.StageFence)
	for _, s := range steps {
		if !s.releases() {
			b.problems.fail(release.at, "%s does not release workloads: name a method that does, such as %s, or none", text.Quote(s.name), defaultRelease)
		}
	}
	return steps
}

// safeOrder moves each release after the last off, and each on after the last release. All else stays as written.
func (b *build) safeOrder(steps []*step) []*step {
	lastOff := lastIndex(steps, func(s *step) bool { return s.isPower() && !s.releases() })
	if lastOff < 0 {
		lastOff = lastIndex(steps, (*step).countsAsProof)
	}
	for _, s := range steps[:lastOff] {
		if s.switchesOn() {
			b.problems.warn(s.at, "%s runs after the release, not where it is written, since every device must read off at once: list it after %s",
				text.Quote(s.name), text.Quote(steps[lastOff].name))
		}
	}
	steps = moveAfter(steps, lastOff, (*step).releases)
	// The only proof may be that of a method that also releases.
	steps = moveAfter(steps, slices.IndexFunc(steps, (*step).countsAsProof), (*step).releases)
	return moveAfter(steps, lastIndex(steps, (*step).releases), (*step).switchesOn)
}

func lastIndex(steps []*step, matches func(*step) bool) int {
	for i, s := range slices.Backward(steps) {
		if matches(s) {
			return i
		}
	}
	return -1
}

// moveAfter moves the matching steps that come before steps[anchor] to just after it.
func moveAfter(steps []*step, anchor int, matches func(*step) bool) []*step {
	var stay, move []*step
	for i, s := range steps[:anchor+1] {
		if i < anchor && matches(s) {
			move = append(move, s)
		} else {
			stay = append(stay, s)
		}
	}
	return slices.Concat(stay, move, steps[anchor+1:])
}
