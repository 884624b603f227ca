package view

import (
	"cmp"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

func (v *View) setCoverage(n *node, c config.Compiled) {
	var broken []string
	for _, p := range c.Plans {
		if p.Broken != "" && p.Kind == plan.KindPolicy {
			broken = append(broken, p.Name)
		}
	}
	now := coverage.OfConfig(c.Plans, c.Excluded != "", v.configs.settings())
	if !slices.Equal(broken, n.broken) || now.Kind != n.coverage.Kind || now.Plan != n.coverage.Plan {
		v.changes++
	}
	n.broken, n.coverage = broken, now
}

// covering returns the function that judges a node's coverage now.
func (v *View) covering(s plan.Settings) func(*node) (coverage.Kind, string) {
	if v.ledgerErr != nil {
		s.Paused = cmp.Or(s.Paused, v.ledgerErr.Error())
	}
	cluster := v.count(s, v.Now())
	return func(n *node) (coverage.Kind, string) {
		return n.coverage.Now(n.facts, n.record, n.checks, n.fences, cluster, s)
	}
}

// Census is the state of the whole cluster, for metrics.
type Census struct {
	Nodes map[coverage.Kind]int
	// BadNodes counts the nodes with a config error, and BadCluster the errors of the cluster's config.
	BadNodes, BadCluster int
	// Keepers counts the Ready nodes by whether their keepers are heard. It is nil if this controller is no witness.
	Keepers map[keeperapi.Hearing]int
	// FailingChecks counts the nodes whose last check by some plan failed.
	FailingChecks int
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
		Nodes: map[coverage.Kind]int{}, BadCluster: len(problems.Errors()),
		Paused: settings.Paused != "" || v.ledgerErr != nil, Storm: v.ledger.Storm, Live: !v.liveness.Blind(v.Now()),
	}
	if v.options.Witness != nil {
		c.Keepers = map[keeperapi.Hearing]int{keeperapi.Heard: 0, keeperapi.Silent: 0, keeperapi.Unknown: 0}
	}
	coverageOf := v.covering(settings)
	for _, n := range v.nodes {
		if n.facts != nil && n.facts.Ready && n.record != nil && c.Keepers != nil {
			c.Keepers[n.keeper.Hearing()]++
		}
		if n.facts != nil && n.coverage.Kind != "" {
			kind, _ := coverageOf(n)
			c.Nodes[kind]++
			c.FailingChecks += count(slices.ContainsFunc(n.checks, func(r checks.Result) bool { return r.Failure != "" }))
			c.BadNodes += count(n.problem != "")
		}
		if n.facts != nil && len(n.fences) > 0 {
			c.Fences = append(c.Fences, n.fences)
		}
	}
	return c
}
