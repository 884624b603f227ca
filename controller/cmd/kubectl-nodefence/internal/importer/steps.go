package importer

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// A plan is an entry's devices in the roles that a policy has for them.
type plan struct {
	*entry
	isolation, power, fallback []*device
}

func (j *job) arrange(entries []*entry) (plans []plan) {
	for _, e := range entries {
		if !e.leftOut {
			if p := j.planOf(e); len(p.power) > 0 {
				plans = append(plans, p)
			}
		}
	}
	return plans
}

func (j *job) planOf(e *entry) plan {
	p := plan{entry: e}
	usable := func(d *device) bool { return !d.leftOut }
	for _, level := range e.levels {
		for _, d := range level {
			if usable(d) && d.isolates() && !slices.ContainsFunc(p.isolation, d.equal) {
				p.isolation = append(p.isolation, d)
			}
		}
		power, why := lists.Only(level, func(d *device) bool { return !d.isolates() }), ""
		switch {
		case len(power) == 0:
		case len(lists.Only(power, usable)) < len(power):
			// One feed of two that reads off is no proof.
			why = "another device of its level is left out, and all of them must switch off"
		case len(power) > config.MaxFallback/2:
			why = fmt.Sprintf("its level has more than %d power devices", config.MaxFallback/2)
		case p.power == nil:
			p.power = power
		case p.fallback == nil:
			p.fallback = power
		default:
			why = "it is on a third level, and a step has one fallback"
		}
		for _, d := range power {
			if why != "" && usable(d) {
				j.leaveOutDevice(e, d, why)
			}
		}
	}
	if len(p.power) == 0 && len(p.isolation) > 0 {
		j.leaveOut(e, "it has no power device, and isolation alone is no proof that it has stopped: add one")
	}
	return p
}

// A role is a device with the name of its method.
type role struct {
	method string
	*device
}

// roles names the methods. No name has a hyphen, which would let one method and node be read as another pair.
func (p plan) roles(kind string, devices []*device) (roles []role) {
	for i, d := range devices {
		method := kind
		if i > 0 {
			method += fmt.Sprint(i + 1)
		}
		if p.anyNode {
			method = wordOf(p.node) + method
		}
		roles = append(roles, role{method, d})
	}
	return roles
}

// wordOf gives each name a short word of its own.
func wordOf(name string) string {
	word := strings.ReplaceAll(labelOf(name), "-", "")
	if word != name {
		word += fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
	}
	return word
}

func (p plan) allRoles() []role {
	return slices.Concat(p.roles("isolation", p.isolation), p.roles("power", p.power), p.roles("fallback", p.fallback))
}

// holds is apart from allRoles, which name the policy.
func (p plan) holds() []role {
	if p.hold == nil {
		return nil
	}
	return []role{{p.hold.agentName, p.hold}}
}

func (r role) step() api.BasicStep {
	return api.BasicStep{Name: r.method, Agent: r.agent.Name, Action: r.action, Method: r.method, ParamsFrom: r.computed}
}

// spec is the policy without its selector.
func (j *job) spec(p plan) api.FencePolicySpec {
	spec := api.FencePolicySpec{DryRun: j.dryRun || p.scope.dryRun, Trigger: &api.Trigger{When: config.DefaultTrigger}}
	for _, r := range p.roles("isolation", p.isolation) {
		// The power must go off even if this fails.
		off := r.step()
		off.Optional = true
		spec.Steps = append(spec.Steps, api.Step{BasicStep: off})
		if _, hasOn := r.agent.Spec.Action(actionOn); hasOn {
			on := r.step()
			on.Name, on.Action = on.Name+"-on", actionOn
			spec.Recovery = append(spec.Recovery, api.Step{BasicStep: on})
		} else {
			j.warn(r.at, "%s cannot take its isolation back from a Job: after a fence, run its on from the node itself", r.agent.Name)
		}
	}
	for _, r := range p.holds() {
		spec.Steps = append(spec.Steps, api.Step{BasicStep: r.step()})
	}
	for i, r := range p.roles("power", p.power) {
		step := api.Step{BasicStep: r.step()}
		for _, f := range p.roles("fallback", p.fallback) {
			fallback := f.step()
			if i > 0 {
				fallback.Name += fmt.Sprint("-", i+1)
			}
			step.Fallback = append(step.Fallback, fallback)
		}
		switch {
		case !j.watchdog:
		case len(p.power) > 1 || step.Fallback != nil:
			j.warn(r.at, "%s gets no watchdog, as it has several devices already", p.node)
		default:
			step.Fallback = []api.BasicStep{{Name: "reset", Agent: keeperapi.Agent, Params: map[string]api.Value{keeperapi.ProfileParam: "standard"}}}
		}
		spec.Steps = append(spec.Steps, step)
	}
	spec.Steps = append(spec.Steps, api.Step{BasicStep: api.BasicStep{Name: "release", Agent: "out-of-service"}})
	return spec
}
