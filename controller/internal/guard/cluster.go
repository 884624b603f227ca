package guard

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
)

// Cluster is a count of all nodes' health.
type Cluster struct {
	Nodes int
	// Unhealthy nodes are silent or not Ready. One that is still joining is not counted.
	Unhealthy int
	// Doubtful nodes are not unhealthy yet, but are late, or have not been heard since the view became live.
	Doubtful int
	Quorums  []Members
	// LastStorm is when this process last counted a storm. It covers the moment before the ledger says so.
	LastStorm time.Time
}

// Members is the state of one quorum.
type Members struct {
	Quorum facts.Quorum
	Total  int
	// Up names the members that are Ready and heartbeating.
	Up []string
}

// Count judges each node by its kubelet's pulse.
func Count(nodes iter.Seq2[*facts.Node, facts.Pulse], s plan.Settings) Cluster {
	var c Cluster
	for n, p := range nodes {
		c.Nodes++
		unhealthy := !n.Ready || p.Stale(s.LeaseTimeout)
		doubtful := !unhealthy && p.Late(s.LeaseTimeout)
		switch {
		case !n.EverReady:
		case unhealthy:
			c.Unhealthy++
		case doubtful:
			c.Doubtful++
		}
		if n.ControlPlane {
			c.addMember(n, !unhealthy && !doubtful)
		}
	}
	for _, members := range c.Quorums {
		slices.Sort(members.Up)
	}
	slices.SortFunc(c.Quorums, func(a, b Members) int { return cmp.Compare(a.Quorum, b.Quorum) })
	return c
}

func (c *Cluster) addMember(n *facts.Node, up bool) {
	for _, q := range n.Quorums() {
		i := slices.IndexFunc(c.Quorums, func(m Members) bool { return m.Quorum == q })
		if i < 0 {
			i, c.Quorums = len(c.Quorums), append(c.Quorums, Members{Quorum: q})
		}
		if c.Quorums[i].Total++; up {
			c.Quorums[i].Up = append(c.Quorums[i].Up, n.Name)
		}
	}
}

// Budget returns how many nodes may be being stopped at once.
func (c Cluster) Budget(s plan.Settings) int { return max(1, s.Budget.Of(c.Nodes)) }

// Claim returns a claim on a slot for that node, with the limits that the cluster's size and quorums set.
func (c Cluster) Claim(slot Slot, n *facts.Node, s plan.Settings) Claim {
	claim := Claim{Slot: slot, Budget: c.Budget(s)}
	for _, members := range c.Quorums {
		if slot.Budget && s.QuorumGuard && slices.Contains(n.Quorums(), members.Quorum) {
			claim.Quorums = append(claim.Quorums, members)
		}
	}
	return claim
}
