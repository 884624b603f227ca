package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const (
	actionOff    = "off"
	actionOn     = "on"
	actionReboot = "reboot"

	// trustExitCode lets a ClusterLabs agent that has no status action prove.
	trustExitCode = "trust_exit_code"

	defaultTimeout = time.Minute
)

// draft is a step as either format writes it.
type draft struct {
	name                string
	at                  place
	stage               api.Stage
	agent, action, when located
	source              api.ParamSource
	optional, approval  bool
	retries             *int32
	timeout, delay      api.Duration
}

// step is a draft whose agent and action are known.
type step struct {
	draft
	known *catalog.Agent
	// first is what runs first: the off of a reboot, the prover of a release that has one, or the only action.
	first sdk.Action
	// release is the action that follows a prover, and on the one that ends a reboot.
	release, on *sdk.Action
	fallback    []*step
	// arm is set for the watchdog.
	arm *keeperapi.Request
	// The names of the compiled steps, set by nameSteps.
	firstName, releaseName, onName string
}

func (s *step) releases() bool { return s.release != nil || s.first.Effect == sdk.Release }

func (s *step) isPower() bool { return s.first.Effect == sdk.Stop || s.first.Proves }

func (s *step) switchesOn() bool { return s.first.Name == actionOn }

func (s *step) countsAsProof() bool {
	return s.first.Proves && !s.optional && s.stage == api.StageFence
}

// resolve looks up a draft's agent and action, and checks its parameters. It returns nil after an error in the former.
func (b *build) resolve(d draft, problems *Problems) *step {
	agent, err := b.catalog.Lookup(d.agent.value)
	if err != nil {
		problems.fail(d.agent.at, "%v", err)
		return nil
	}
	s := &step{draft: d, known: agent}
	resolved := b.checkParams(s, problems)
	if !s.chooseAction(problems) {
		return nil
	}
	b.checkRefusals(s, resolved, problems)
	if s.isBuiltin(keeperapi.Agent) {
		s.readWatchdog(resolved, b.hasMethodsOf(s), problems)
	}
	if agent.Runner.Family == attemptapi.Script {
		s.noteImage(resolved.Values[agentparams.ScriptImage].Text)
	}
	if _, hasStatus := agent.Spec.Action("status"); agent.Runner.Family == attemptapi.ClusterLabs && !hasStatus && s.first.Effect == sdk.Stop {
		s.first.Proves, _ = text.ParseBool(resolved.Values[trustExitCode].Text)
	}
	if s.stage == api.StageRecovery && (s.releases() || s.first.Effect == sdk.Stop) {
		problems.fail(s.at, "%s would stop or release a node that has recovered: take it out of recovery, or change its action", text.Quote(s.name))
	}
	if s.stage == api.StageIsolation && s.releases() {
		problems.fail(s.at, "%s releases workloads, which needs proof, and isolation gives none: move it to power_management", text.Quote(s.name))
	}
	return s
}

// noteImage copies a script's image into the step's own parameters, where its task finds it without reading a ConfigMap.
func (s *step) noteImage(image string) {
	own := map[string]api.Value{}
	for key, value := range s.source.Params {
		if p, _ := s.known.Spec.Param(strings.TrimPrefix(key, "--")); p.Name != agentparams.ScriptImage {
			own[key] = value
		}
	}
	if image != "" {
		own[agentparams.ScriptImage] = api.Value(image)
	}
	if len(own)+len(s.source.Params) > 0 {
		s.source.Params = own
	}
}

// isPowerAgent reports whether the agent can switch a machine off and on. A fabric switch cannot.
func isPowerAgent(spec sdk.Spec) bool {
	off, _ := spec.Action(actionOff)
	_, hasOn := spec.Action(actionOn)
	return off.Effect == sdk.Stop && hasOn
}

func defaultAction(spec sdk.Spec, stage api.Stage) string {
	_, hasOff := spec.Action(actionOff)
	_, hasOn := spec.Action(actionOn)
	switch {
	case hasOff && stage == api.StageIsolation:
		return actionOff
	case hasOn && stage == api.StageRecovery:
		return actionOn
	case spec.DefaultAction != "" && spec.DefaultAction != actionReboot:
		return spec.DefaultAction
	case isPowerAgent(spec):
		return actionReboot
	case hasOff:
		return actionOff
	}
	return spec.Actions[0].Name
}

func (s *step) chooseAction(problems *Problems) bool {
	spec := s.known.Spec
	name := cmp.Or(strings.ToLower(s.action.value), catalog.ImpliedAction(s.agent.value), defaultAction(spec, s.stage))
	if name == actionReboot && isPowerAgent(spec) {
		on, _ := spec.Action(actionOn)
		name, s.on = actionOff, &on
	}
	action, ok := spec.Action(name)
	if !ok {
		var names []string
		for _, a := range spec.Actions {
			names = append(names, a.Name)
		}
		if isPowerAgent(spec) {
			names = append(names, actionReboot)
		}
		problems.fail(s.action.at, "%s has no action %s%s", s.known.Name, text.Quote(name), choose(name, names))
		return false
	}
	s.first = action
	if action.ProvedBy != "" {
		s.first, _ = spec.Action(action.ProvedBy)
		s.release = &action
	}
	return true
}

func (s *step) placeOf(o params.Origin) place {
	switch o.Layer {
	case "":
		return s.at
	case params.FromSecret:
		return place{kind: string(o.Layer), object: o.Object, key: o.Key}
	case params.FromConfigMap:
		return inConfigMap(o.Object, o.Line, o.Key)
	default:
		return s.at.field(string(o.Layer)).field(o.Key)
	}
}

// checkRefusals runs the agent's own checks. A fence goes on without an optional step, so that breaks no plan.
func (b *build) checkRefusals(s *step, r params.Resolved, problems *Problems) {
	report := problems.fail
	if s.optional {
		report = problems.warn
	}
	faults := s.known.Refusals(r, s.first.Name, len(s.source.Secrets) == 0)
	if b.withSecrets != nil && len(s.source.Secrets) > 0 {
		more := s.known.Refusals(params.Resolve(s.known.Spec, s.source, nil, b.withSecrets), s.first.Name, b.hasMethodsOf(s))
		// What is absent may be in a Secret that is kept elsewhere.
		faults = append(faults, slices.DeleteFunc(more, func(f params.Fault) bool { return f.Layer == "" })...)
	}
	for _, f := range faults {
		report(s.placeOf(f.Origin), "%s", f.Message)
	}
}

// hasMethodsOf is false while a policy is compiled for no node, and so without the methods that each node has.
func (b *build) hasMethodsOf(s *step) bool { return b.node != "" || len(s.source.ConfigMaps) == 0 }

func (b *build) checkParams(s *step, problems *Problems) params.Resolved {
	r := params.Resolve(s.known.Spec, s.source, nil, b.objects)
	for _, f := range r.Faults {
		problems.fail(s.placeOf(f.Origin), "%s", f.Message)
	}
	for _, o := range r.Exposed {
		switch {
		case o.Layer != params.FromConfigMap:
			problems.fail(s.placeOf(o), "a secret parameter cannot be in a policy: put it in a Secret, and name that in secretName")
		case strings.HasPrefix(o.Object, MethodPrefix):
			problems.warn(s.placeOf(o), "whoever can read this ConfigMap can read this secret: move it to the Secret secret-%s", o.Object)
		default:
			problems.warn(s.placeOf(o), "whoever can read this ConfigMap can read this secret: move it to a Secret, and name that in secret_name")
		}
	}
	// With a Secret, only the executor can tell what is missing.
	if len(r.Missing) > 0 && len(s.source.Secrets) == 0 && len(r.Faults) == 0 {
		problems.fail(s.at, "%s", r.DescribeMissing(s.known.Name, s.source))
	}
	return r
}

// checkExpressions checks a step's CEL against the names of the plan's steps.
func (b *build) checkExpressions(s *step, names []string, problems *Problems) {
	scope := expr.Scope{InStep: true, Steps: names}
	if s.when.value != "" {
		if err := b.cel.CheckBool(s.when.value, scope); err != nil {
			problems.fail(s.when.at, "%v", err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.source.ParamsFrom)) {
		source, at := string(s.source.ParamsFrom[key]), s.at.field("paramsFrom").field(key)
		if err := b.cel.CheckString(source, scope); err != nil {
			problems.fail(at, "%v", err)
		} else if len(s.source.Secrets) > 0 && b.cel.ReadsNodeWritable(source) {
			problems.warn(at, "a kubelet can rewrite its own labels and annotations, and so steer this step and its Secret at another machine: "+
				"use a method's ConfigMap, or a label under node-restriction.kubernetes.io/")
		}
	}
}

// planned compiles one of a step's actions.
func (b *build) planned(s *step, name string, action sdk.Action) api.PlannedStep {
	out := api.PlannedStep{
		Name: name, Stage: s.stage, Agent: s.known.Name, Action: action.Name,
		Effect: api.Effect(action.Effect), Proves: action.Proves, Undo: action.Undo, Optional: s.optional,
		Timeout: exactly(cmp.Or(s.timeout.Or(0), action.Timeout, defaultTimeout)), Source: s.source,
	}
	out.Source.PodTemplate = cmp.Or(s.source.PodTemplate, b.settings.PodTemplate)
	if s.retries != nil {
		out.Retries = *s.retries
	} else if !s.optional {
		out.Retries = b.settings.Retries
	}
	return out
}

// isBuiltin tells one of our agents from a FenceAgent of the same name.
func (s *step) isBuiltin(name string) bool {
	return s.known.Name == name && s.known.Runner.Family == attemptapi.Builtin
}
