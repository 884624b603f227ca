package view

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Coverage says whether a node would be fenced if it died.
type Coverage string

// The kinds of coverage.
const (
	Protected   Coverage = "protected"
	Unprotected Coverage = "unprotected"
	// DryRun: its plan would only look.
	DryRun Coverage = "dry_run"
	// Broken: a config that does not compile holds it.
	Broken Coverage = "broken"
	// Excluded: the cluster's roles leave it out.
	Excluded Coverage = "excluded"
)

// Coverages lists them all.
var Coverages = []Coverage{Protected, Unprotected, DryRun, Broken, Excluded}

// CoverageOf judges a node by its best plan that has a trigger and releases workloads.
func CoverageOf(c config.Compiled, s plan.Settings) Coverage {
	i := slices.IndexFunc(c.Plans, func(p *plan.Plan) bool { return p.Broken != "" || p.Trigger != nil && p.Releases() })
	switch {
	case c.Excluded != "":
		return Excluded
	case i < 0:
		return Unprotected
	case c.Plans[i].Broken != "":
		return Broken
	case c.Plans[i].DryRun || s.DryRun:
		return DryRun
	}
	return Protected
}

func (v *View) setCoverage(n *node, c config.Compiled) {
	var broken []string
	for _, p := range c.Plans {
		if p.Broken != "" && p.Kind == plan.KindPolicy {
			broken = append(broken, p.Name)
		}
	}
	if !slices.Equal(broken, n.broken) {
		v.changes++
	}
	n.broken, n.coverage = broken, CoverageOf(c, v.configs.settings())
}

// Census is the state of the whole cluster, for metrics.
type Census struct {
	Nodes map[Coverage]int
	// BadNodes counts the nodes with a config error, and BadCluster the errors of the cluster's config.
	BadNodes, BadCluster int
	// Fences are the NodeFences of the Nodes that exist, oldest first within each node.
	Fences              [][]*api.NodeFence
	Paused, Storm, Live bool
}

// Census counts the cluster.
func (v *View) Census() Census {
	settings, problems := v.configs.current().Settings()
	v.mu.Lock()
	defer v.mu.Unlock()
	c := Census{
		Nodes: map[Coverage]int{}, BadCluster: len(problems.Errors()),
		Paused: settings.Paused != "" || v.ledgerErr != nil, Storm: v.ledger.Storm, Live: !v.blind(v.Now()),
	}
	for _, n := range v.nodes {
		if n.facts != nil && n.coverage != "" {
			c.Nodes[n.coverage]++
			c.BadNodes += count(n.problem != "")
		}
		if n.facts != nil && len(n.fences) > 0 {
			c.Fences = append(c.Fences, n.fences)
		}
	}
	return c
}

// PolicyState is what a policy's status should say.
type PolicyState struct {
	Policy   *api.FencePolicy
	Problems config.Problems
	Selected int
	// BrokenOn counts the nodes for which it does not compile, and FirstBroken names one.
	BrokenOn    int
	FirstBroken string
	broken      *facts.Node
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
	state := PolicyState{Policy: p}
	selector, err := metav1.LabelSelectorAsSelector(p.Spec.Selector)
	if err != nil {
		return state
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, n := range v.nodes {
		if n.facts == nil || !selector.Matches(labels.Set(n.facts.Labels)) {
			continue
		}
		state.Selected++
		if slices.Contains(n.broken, p.Name) {
			if state.BrokenOn++; state.FirstBroken == "" || n.name < state.FirstBroken {
				state.FirstBroken, state.broken = n.name, n.facts
			}
		}
	}
	return state
}

// Settings returns the cluster's settings, and what is wrong with them.
func (v *View) Settings() (plan.Settings, config.Problems) { return v.configs.current().Settings() }
