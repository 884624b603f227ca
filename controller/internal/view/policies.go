package view

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// PolicyState is what a policy's status should say.
type PolicyState struct {
	Policy   *api.FencePolicy
	Problems config.Problems
	Selected int
	// BrokenOn counts the nodes for which it does not compile, and FirstBroken names one.
	BrokenOn    int
	FirstBroken string
	broken      *facts.Node
	// Coverage counts the selected nodes whose death this policy would answer. Gap names the first of them that is not
	// protected, and says why.
	Coverage map[coverage.Kind]int
	Gap      Gap
}

// Gap is a node that would not be fenced now.
type Gap struct {
	Node string
	Kind coverage.Kind
	Why  string
}

// Changes returns a number that grows whenever PolicyStates could give another answer.
func (v *View) Changes() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.changes
}

// PolicyStates judges every policy.
func (v *View) PolicyStates() []PolicyState {
	compiler := v.configs.current()
	var states []PolicyState
	for _, p := range v.configs.Policies() {
		state := v.selected(p)
		if state.Problems = compiler.Policy(p); len(state.Problems.Errors()) == 0 && state.BrokenOn > 0 {
			_, state.Problems = compiler.PolicyFor(p, state.broken)
		} else {
			state.BrokenOn = 0
		}
		states = append(states, state)
	}
	return states
}

func (v *View) selected(p *api.FencePolicy) PolicyState {
	state := PolicyState{Policy: p, Coverage: map[coverage.Kind]int{}}
	selector, err := metav1.LabelSelectorAsSelector(p.Spec.Selector)
	if err != nil {
		return state
	}
	settings := v.configs.settings()
	v.mu.Lock()
	defer v.mu.Unlock()
	coverageOf := v.covering(settings)
	for _, n := range v.nodes {
		if n.facts == nil || !selector.Matches(labels.Set(n.facts.Labels)) {
			continue
		}
		if state.Selected++; n.coverage.Plan == p.Name {
			kind, why := coverageOf(n)
			if state.Coverage[kind]++; kind != coverage.Protected && (state.Gap.Node == "" || n.name < state.Gap.Node) {
				state.Gap = Gap{n.name, kind, why}
			}
		}
		if slices.Contains(n.broken, p.Name) {
			if state.BrokenOn++; state.FirstBroken == "" || n.name < state.FirstBroken {
				state.FirstBroken, state.broken = n.name, n.facts
			}
		}
	}
	return state
}
