package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Preview is a plan with all filled in that can be known before a fence.
type Preview struct {
	Problems config.Problems
	// Notes are what a reader should know, but is not wrong.
	Notes []string

	inv      *inventory.Inventory
	cel      *expr.Evaluator
	compiler *config.Compiler
	name     string
	// node is nil if only its name is known.
	node  *facts.Node
	plan  *plan.Plan
	steps []*step
}

type step struct {
	Name   string            `json:"name"`
	Agent  string            `json:"agent"`
	Action string            `json:"action"`
	Params map[string]string `json:"params"`
	// ParamsFrom and When are CEL that only the fence can evaluate.
	ParamsFrom map[string]string `json:"paramsFrom,omitempty"`
	When       string            `json:"when,omitempty"`
	Fallback   []*step           `json:"fallback,omitempty"`

	planned api.PlannedStep
	skipped bool
	// backs is the step that must give up for this one to run.
	backs *step
}

// PlanDocument is the output of -o.
type PlanDocument struct {
	Steps    []*step `json:"steps"`
	Recovery []*step `json:"recovery"`
}

// Check returns what is wrong with a plan's steps on one node, or on any if the name is empty.
func Check(inv *inventory.Inventory, compiler *config.Compiler, cel *expr.Evaluator, p *plan.Plan, node string) config.Problems {
	v := &Preview{inv: inv, cel: cel, compiler: compiler, name: node, node: inv.Nodes[node], plan: p}
	for _, s := range p.Steps {
		v.addStep(s)
	}
	return v.Problems
}

func (v *Preview) document() PlanDocument {
	d := PlanDocument{Steps: []*step{}, Recovery: []*step{}}
	for _, s := range v.steps {
		switch {
		case s.skipped || s.backs != nil:
		case s.planned.Stage == api.StageRecovery:
			d.Recovery = append(d.Recovery, s)
		default:
			d.Steps = append(d.Steps, s)
		}
	}
	return d
}

func (v *Preview) note(format string, a ...any) { v.Notes = append(v.Notes, fmt.Sprintf(format, a...)) }

func (v *Preview) step(name string) *step {
	return lists.First(v.steps, func(s *step) bool { return s.Name == name })
}

func (v *Preview) addStep(planned api.PlannedStep) {
	s := &step{Name: planned.Name, Agent: planned.Agent, Action: planned.Action, When: string(planned.When), planned: planned, backs: v.step(planned.FallbackFor)}
	off := v.step(planned.Reverses)
	v.steps = append(v.steps, s)
	if off != nil {
		s.Params, s.ParamsFrom, s.skipped, s.backs = off.Params, off.ParamsFrom, off.skipped, off.backs
	} else if s.skipped = s.backs != nil && s.backs.skipped || v.decideWhen(s); !s.skipped {
		v.fillParams(s)
	}
	if s.backs != nil && !s.skipped {
		s.backs.Fallback = append(s.backs.Fallback, s)
	}
}

// decideWhen evaluates a step's condition if it can, and reports whether that skips the step.
func (v *Preview) decideWhen(s *step) bool {
	if s.When == "" || !v.knows(s.When) {
		return false
	}
	runs, err := v.cel.Bool(s.When, v.vars())
	if err != nil {
		v.blocked(s, "when", err)
		return false
	}
	if runs {
		s.When = ""
	}
	return !runs
}

func (v *Preview) fillParams(s *step) {
	computed := map[string]api.Value{}
	for _, key := range slices.Sorted(maps.Keys(s.planned.Source.ParamsFrom)) {
		if source := string(s.planned.Source.ParamsFrom[key]); !v.knows(source) {
			continue
		} else if value, err := v.cel.String(source, v.vars()); err != nil {
			v.blocked(s, "paramsFrom."+key, err)
		} else {
			computed[key] = api.Value(value)
		}
	}
	agent, err := v.compiler.Catalog().Lookup(s.Agent)
	if err != nil {
		v.blocked(s, "agent", err)
		return
	}
	values, problems := v.inv.Params(v.plan, s.planned, agent, v.name, computed)
	v.Problems = append(v.Problems, problems...)
	s.Params, s.ParamsFrom = map[string]string{}, map[string]string{}
	for name, value := range values {
		if value.Pending {
			s.ParamsFrom[name] = value.Shown
		} else {
			s.Params[name] = value.Shown
		}
	}
}

func (v *Preview) blocked(s *step, field string, err error) {
	severity := config.Error
	if s.backs != nil {
		severity = config.Warning
	}
	v.Problems = append(v.Problems, config.Problem{Severity: severity, Kind: v.plan.Kind, Object: v.plan.Name, Key: v.inv.FieldOf(v.plan, s.Name, field),
		Message: fmt.Sprintf("a fence of %s would be blocked at the step %q, whose %s fails: %v", cmp.Or(v.name, "any node"), s.Name, field, err)})
}

func (v *Preview) knows(source string) bool {
	return v.node != nil && v.cel.Lasting(source) || !slices.ContainsFunc(v.cel.Reads(source), func(field string) bool {
		return field != "node.name" || v.name == ""
	})
}

func (v *Preview) vars() facts.Vars {
	return facts.Vars{Node: cmp.Or(v.node, &facts.Node{Name: v.name})}
}
