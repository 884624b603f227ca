package inventory

import (
	"fmt"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/sdk"
)

// Params layers a step's parameters as its executor will, and finds what the controller cannot, since it reads no
// Secrets. What is missing from files is only a warning: Secrets are usually kept elsewhere.
func (inv *Inventory) Params(p *plan.Plan, s api.PlannedStep, spec sdk.Spec, computed map[string]api.Value) (map[string]params.Value, config.Problems) {
	r := params.Resolve(spec, s.Source, computed, inv)
	var problems config.Problems
	// A fence goes on without an optional step, and needs a fallback only when another step has failed.
	needed := !s.Optional && s.FallbackFor == ""
	report := func(certain bool, format string, a ...any) {
		problem := config.Problem{Severity: config.Warning, Kind: p.Kind, Object: p.Name, Message: fmt.Sprintf(format, a...)}
		if certain && needed {
			problem.Severity = config.Error
		}
		problems = append(problems, problem)
	}
	for _, f := range r.Faults {
		report(true, "%s: %s", f.Origin, f.Message)
	}
	if name := s.Source.PodTemplate; name != "" && inv.podTemplates != nil && !inv.podTemplates[name] {
		report(true, "the PodTemplate %s does not exist: create it in the namespace %s", name, inv.Namespace)
	}
	if inv.secrets == nil {
		return r.Values, problems
	}
	for _, secret := range s.Source.Secrets {
		if inv.Live && !secret.Optional && len(inv.secrets[secret.Name]) == 0 {
			report(true, "the Secret %s is missing or empty: create it in the namespace %s", secret.Name, inv.Namespace)
		}
	}
	if len(r.Missing) > 0 {
		lead := ""
		if !inv.Live {
			lead = "unless a Secret outside these files supplies it, "
		}
		report(inv.Live, "%s%s", lead, r.DescribeMissing(s.Agent, s.Source))
	}
	return r.Values, problems
}

// CheckSteps returns what Params finds in a whole plan.
func (inv *Inventory) CheckSteps(c *config.Compiler, p *plan.Plan) config.Problems {
	var problems config.Problems
	for _, s := range p.Steps {
		// The on of a reboot has its off's parameters.
		if agent, err := c.Catalog().Lookup(s.Agent); err == nil && s.Reverses == "" {
			_, found := inv.Params(p, s, agent.Spec, nil)
			problems = append(problems, found...)
		}
	}
	return problems
}

// SeesSecrets is false if the user may not list them, so that parameters from Secrets are neither shown nor checked.
func (inv *Inventory) SeesSecrets() bool { return inv.secrets != nil }
