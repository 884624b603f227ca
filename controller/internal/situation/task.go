package situation

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// PlainRelease releases workloads without asking any device.
var PlainRelease = api.PlannedStep{Agent: "out-of-service", Action: "release", Undo: "undo"}

// AsRun returns the step as its next Job runs it. On a person's word, a release that would ask its own device again,
// which may be what is broken, is the plain one. The stored step changes only once that has acted.
func (f *OfFence) AsRun(s *fence.Step) *fence.Step {
	if s.Effect != api.EffectRelease || !f.Any(func(p *fence.Step) bool { return p.Proves && p.Agent == s.Agent }) {
		return s
	}
	plain := f.Confirmed() && !s.Changed
	if a := f.AttemptOf(s); a != nil && fence.InFlight(s) {
		plain = a.Spec.Task.Agent == PlainRelease.Agent
	}
	if !plain {
		return s
	}
	swapped := *s
	MakePlain(&swapped)
	return &swapped
}

// MakePlain turns a release into the one that asks no device.
func MakePlain(release *fence.Step) {
	release.Agent, release.Action, release.Undo = PlainRelease.Agent, PlainRelease.Action, PlainRelease.Undo
	release.Source = api.ParamSource{PodTemplate: release.Source.PodTemplate}
}

// Source says where a step's parameters are now, so that a wrong address can be mended in mid-fence.
func (f *OfFence) Source(s *fence.Step) api.ParamSource {
	name := s.Name
	if s.Stage == api.StageUndo {
		name = s.Reverses
	}
	if p := f.CurrentPlan(); p != nil {
		for _, planned := range p.Steps {
			if planned.Name == name && planned.Agent == s.Agent {
				return planned.Source
			}
		}
	}
	return s.Source
}

// Revision changes with the config behind a step.
func (f *OfFence) Revision(s *fence.Step) string {
	s = f.AsRun(s)
	source := f.Source(s)
	agent, _ := f.World.Agent(s.Agent)
	runner := agent.Runner
	parts := append(make([]string, 0, 48), f.World.Revision(source), source.PodTemplate, string(runner.Family), runner.Image, runner.ServiceAccountName)
	return Digest(12, sourceParts(append(append(parts, runner.Command...), agent.Outline...), source)...)
}

// Device is the same for the steps of any plan that read their parameters from the same places.
func (f *OfFence) Device(s *fence.Step) string {
	return Digest(8, sourceParts([]string{s.Agent}, f.Source(s))...)
}

func sourceParts(parts []string, source api.ParamSource) []string {
	parts = append(parts, source.ConfigMaps...)
	for _, secret := range source.Secrets {
		parts = append(parts, secret.Name, strconv.FormatBool(secret.Optional))
	}
	return appendSorted(appendSorted(parts, source.Params), source.ParamsFrom)
}

func appendSorted[V ~string](parts []string, values map[string]V) []string {
	from := len(parts)
	for key, value := range values {
		parts = append(parts, key+"="+string(value))
	}
	slices.Sort(parts[from:])
	return append(parts, "")
}

// Task makes a step ready to run.
func (f *OfFence) Task(s *fence.Step) (attemptapi.Task, error) {
	s = f.AsRun(s)
	agent, ok := f.World.Agent(s.Agent)
	if !ok {
		return attemptapi.Task{}, fmt.Errorf("the agent %s is gone or broken: mend its FenceAgent", s.Agent)
	}
	t := attemptapi.Task{
		Fence: f.Holder(), Reason: fence.Clip(f.Spec.Reason), Step: s.Name,
		Node:  attemptapi.Node{Name: f.Node.Name, UID: f.Node.UID, ProviderID: f.Node.ProviderID, SystemUUID: f.Node.SystemUUID},
		Agent: agent.Name, Action: s.Action, Effect: s.Effect, Proves: s.Proves, Outline: agent.Outline, Runner: agent.Runner,
		DryRun: f.Dry(), Timeout: s.Timeout, Source: f.Source(s),
	}
	if t.Runner.Family == attemptapi.Script {
		t.Runner.Image = string(t.Source.Params[agentparams.ScriptImage])
	}
	parts := []string{f.Revision(s), s.Agent, t.Node.ProviderID, t.Node.SystemUUID}
	expressions := t.Source.ParamsFrom
	t.Source.ParamsFrom = nil
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		value, err := f.compute(expressions[name])
		if err != nil {
			return attemptapi.Task{}, fmt.Errorf("paramsFrom.%s: %w", name, err)
		}
		if t.Computed == nil {
			t.Computed = map[string]api.Value{}
		}
		t.Computed[name], parts = api.Value(value), append(parts, value)
	}
	t.Revision = Digest(12, parts...)
	return t, nil
}

func (f *OfFence) compute(source api.Expression) (string, error) {
	if !f.Knows(source) {
		return "", fmt.Errorf("%s waits for the controller to read pods and events", fence.Quote(source))
	}
	vars, _ := f.stepVars()
	value, err := f.World.String(string(source), vars)
	if err != nil {
		return "", fmt.Errorf("%s cannot be evaluated: %w", fence.Quote(source), err)
	}
	return value, nil
}

// TaskRevision is the revision that a step's Job must have to be of use.
func (f *OfFence) TaskRevision(s *fence.Step) string {
	if revision, known := f.revisions[s.Name]; known {
		return revision
	}
	t, _ := f.Task(s)
	if f.Active() && len(f.Source(s).ParamsFrom) == 0 && (s.Effect != api.EffectRelease || f.Spec.Confirm == nil) {
		f.revisions[s.Name] = t.Revision
	}
	return t.Revision
}

func (f *OfFence) isBuiltin(s *fence.Step, name string) bool {
	if s.Agent != name {
		return false
	}
	agent, _ := f.World.Agent(name)
	return agent.Runner.Family == attemptapi.Builtin
}

// Manual reports whether a step is left to a person, and so has no Job.
func (f *OfFence) Manual(s *fence.Step) bool { return !f.Dry() && f.isBuiltin(s, plan.ManualAgent) }
