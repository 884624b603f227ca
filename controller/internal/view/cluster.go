package view

import (
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
)

// count returns the cluster's health. A recent count is reused unless a node has changed.
func (v *View) count(s plan.Settings, now time.Time) guard.Cluster {
	if now.Sub(v.counted) < TickEvery/2 {
		return v.cluster
	}
	c := guard.Count(func(yield func(guard.Health) bool) {
		for _, n := range v.nodes {
			if n.facts != nil && !yield(v.health(n, s, now)) {
				return
			}
		}
	}, s)
	c.LastStorm, c.Reach = v.cluster.LastStorm, v.cluster.Reach
	if c.Storming(s) {
		c.LastStorm, c.Reach = now, facts.Later(c.Reach, c.StormReach(0, s))
	}
	if now.Sub(v.liveness.LiveSince) < s.LeaseTimeout+s.StormCooldown {
		c.Reach = time.Time{} // the ledger may mark a later storm, which this process did not see
	}
	v.cluster, v.counted = c, now
	return c
}

func (v *View) health(n *node, s plan.Settings, now time.Time) guard.Health {
	h := guard.NewHealth(n.facts, v.kubelet(n, now), n.unreadyAt, n.fences, s, now)
	h.KeeperSilent = n.keeper.Silent
	return h
}

// countBeforeReturn takes a last count before a silent node is heard from. A relapse into a storm that falls between two
// ticks would otherwise not restart the cool-down.
func (v *View) countBeforeReturn(node string) {
	if now := v.Now(); v.ledger.Storm && v.liveness.KubeletLate(node) && now.Sub(v.cluster.LastStorm) > TickEvery {
		v.counted = time.Time{}
		v.count(v.configs.settings(), now)
	}
}

func (v *View) stormChange(s plan.Settings, now time.Time) *bool {
	if v.liveness.Blind(now) || v.ledgerErr != nil {
		return nil
	}
	return v.count(s, now).StormChange(v.ledger, s, v.liveness.LiveSince, now)
}

// StormChange returns what the ledger's storm mark should become, or nil if it is right.
func (v *View) StormChange() *bool {
	settings := v.configs.settings()
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.stormChange(settings, v.Now())
}

// Health, unlike Snapshot, may be called while the node is being decided.
func (v *View) Health(name string) situation.Health {
	h := situation.Health{Settings: v.configs.settings()}
	v.mu.Lock()
	defer v.mu.Unlock()
	now := v.Now()
	h.Blind = v.liveness.Blind(now)
	if n := v.nodes[name]; n != nil && !h.Blind {
		h.Node, h.Kubelet, h.Fences = n.facts, v.kubelet(n, now), slices.Clone(n.fences)
	}
	return h
}
