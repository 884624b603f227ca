// Package coverage says whether a node would be fenced if it died now, and if not, why.
package coverage

import (
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// Kind is the answer in a word.
type Kind string

// The kinds of coverage.
const (
	Protected   Kind = "protected"
	Unprotected Kind = "unprotected"
	// DryRun: its plan would only probe.
	DryRun Kind = "dry_run"
	// Broken: a config that does not compile is in the way.
	Broken Kind = "broken"
	// Excluded: the cluster's roles leave it out.
	Excluded Kind = "excluded"
	// MissingSecret: its last check failed, or its fence gave up, for want of a Secret.
	MissingSecret Kind = "missing_secret"
	// CheckFailed: the same, for another cause.
	CheckFailed Kind = "check_failed"
	// NotArmed: its plan uses its watchdog, which would not reset it.
	NotArmed Kind = "not_armed"
	// Manual: its fence would wait for a person to switch it off.
	Manual Kind = "manual"
	// NoQuorum: its quorum is so small that the guard can never let it be switched off.
	NoQuorum Kind = "no_quorum"
	// Paused: it is, or the cluster is.
	Paused Kind = "paused"
	// Exempt: its trigger leaves it alone, as it is joining or in maintenance.
	Exempt Kind = "exempt"
)

// Kinds lists them all.
var Kinds = []Kind{Protected, Unprotected, DryRun, Broken, Excluded, MissingSecret, CheckFailed, NotArmed, Manual, NoQuorum, Paused, Exempt}

// Config is what a node's config alone says. It is small, so that it can be kept for every node.
type Config struct {
	Kind Kind
	// Plan is the best one that has a trigger and releases workloads, or that is broken.
	Plan                string
	trigger             *api.Trigger
	stops, arms, manual bool
	// answering names every plan that has a trigger and fences, as any of them may be the one that fires.
	answering []string
}

// OfConfig judges a node's plans, best first. excluded says that the cluster's roles leave the node out.
func OfConfig(plans []*plan.Plan, excluded bool, s plan.Settings) Config {
	p := plan.Covering(plans)
	switch {
	case excluded:
		return Config{Kind: Excluded}
	case p == nil:
		return Config{Kind: Unprotected}
	case p.Broken != "":
		return Config{Kind: Broken, Plan: p.Name}
	case p.DryRun || s.DryRun:
		return Config{Kind: DryRun, Plan: p.Name}
	}
	c := Config{Kind: Protected, Plan: p.Name, trigger: p.Trigger, stops: p.Stops(), arms: p.Arm != nil, manual: p.Manual}
	for _, other := range plans {
		if other.FencesUnasked() {
			c.answering = append(c.answering, other.Name)
		}
	}
	return c
}

// Now adds the state of the node and of the cluster. It also returns what stands in the way, if that is not the config.
func (c Config) Now(n *facts.Node, record *keeperapi.Keeper, results checks.Node, fences []*api.NodeFence, cluster guard.Cluster, s plan.Settings) (Kind, string) {
	if c.Kind != Protected {
		return c.Kind, ""
	}
	check := c.failure(n, results, fences)
	small := slices.IndexFunc(cluster.Quorums, func(m guard.Members) bool { return !m.CanSpareOne() && slices.Contains(n.Quorums(), m.Quorum) })
	switch exempt := plan.Exempt(n, c.trigger, true); {
	case s.Paused != "":
		return Paused, s.Paused
	case n.PausedBecause() != "":
		return Paused, n.PausedBecause()
	case exempt != "":
		return Exempt, exempt
	// A step's `when` may spare this node the watchdog.
	case c.arms && !record.ArmedIn(n.BootID()) && (record == nil || record.Status.Arm != nil || n.MayReboot()):
		return NotArmed, "its watchdog is not armed: " + record.WhyNotArmed(n.BootID())
	case check.MissingSecret:
		return MissingSecret, check.Failure
	case check.Failure != "":
		return CheckFailed, check.Failure
	case c.manual:
		return Manual, "its fence waits for a person to switch the machine off, and confirm that"
	case c.stops && s.QuorumGuard && small >= 0:
		m := cluster.Quorums[small]
		return NoQuorum, fmt.Sprintf("the quorum guard never switches off one of only %d %s nodes: add members up to three, or set quorum_guard=false", m.Total, m.Quorum)
	}
	return Protected, ""
}

// failure returns the first of the plans' last words on their devices that is bad.
func (c Config) failure(n *facts.Node, results checks.Node, fences []*api.NodeFence) checks.Result {
	for _, f := range fences {
		if r := gaveUp(fence.Of(f)); r.Failure != "" {
			return r
		}
	}
	for _, name := range c.answering {
		if r := LastWord(n.UID, name, results.Of(n.UID, name), fences); r.Failure != "" {
			return r
		}
	}
	return checks.Result{}
}
