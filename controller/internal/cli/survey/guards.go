package survey

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/cli/console"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// SeemsAlive reports whether a node is Ready or heartbeats, so that a wrong clock cannot hide a warning.
func (s *Survey) SeemsAlive(n *facts.Node) bool {
	pulse := s.Pulses[n.Name]
	return n.Ready || pulse.Exists && !pulse.Stale(s.Settings.LeaseTimeout)
}

func (s *Survey) healthy(n *facts.Node) bool {
	return n.Ready && !s.Pulses[n.Name].Stale(s.Settings.LeaseTimeout)
}

func (s *Survey) countHealth() guard.Cluster {
	c := guard.Cluster{Nodes: len(s.Nodes), Quorums: []guard.Members{{Quorum: facts.QuorumControlPlane}, {Quorum: facts.QuorumEtcd}}}
	for _, name := range s.Names() {
		n := s.Nodes[name]
		if n.EverReady && !s.healthy(n) {
			c.Unhealthy++
		}
		for i := range c.Quorums {
			if members := &c.Quorums[i]; slices.Contains(n.Quorums(), members.Quorum) {
				if members.Total++; s.healthy(n) {
					members.Up = append(members.Up, name)
				}
			}
		}
	}
	c.Quorums = slices.DeleteFunc(c.Quorums, func(m guard.Members) bool { return m.Total == 0 })
	return c
}

// Hold is a guard that is in the way.
type Hold struct {
	// Reason is the status.reason that a fence would have.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Holds returns what would hold a plan's harmful steps on that node now. The plan may be nil.
func (s *Survey) Holds(n *facts.Node, p *plan.Plan) []Hold {
	holds := []Hold{}
	if s.Settings.Paused != "" {
		holds = append(holds, Hold{api.ReasonPaused, console.Clean(s.Settings.Paused)})
	}
	if note, paused := n.Paused(); paused {
		holds = append(holds, Hold{api.ReasonPaused, console.Clean("the node is paused: " + note)})
	}
	if p == nil || p.Broken != "" {
		return holds
	}
	claim := guard.Claim{
		Slot:    guard.Slot{Owner: guard.Owner{Node: n.Name}, Budget: p.Fences(), Repair: !p.Fences()},
		Guarded: slices.ContainsFunc(p.Steps, Harmful), Budget: guard.Budget(s.Settings, s.Health.Nodes),
	}
	if p.MaxConcurrent > 0 {
		claim.Plan, claim.MaxConcurrent = p.Name, int(p.MaxConcurrent)
	}
	for _, members := range s.Health.Quorums {
		if s.Settings.QuorumGuard && p.Fences() && slices.Contains(n.Quorums(), members.Quorum) {
			claim.Quorums = append(claim.Quorums, members)
		}
	}
	refusal := s.Health.Storm(s.Settings, s.Now)
	if refusal == nil || !claim.Guarded {
		refusal = s.Ledger.Refuses(claim)
	}
	if refusal != nil {
		holds = append(holds, Hold{refusal.Reason, console.Clean(refusal.Message)})
	}
	return holds
}

// Harmful reports whether a step stops or disrupts a node.
func Harmful(s api.PlannedStep) bool {
	return s.Effect == api.EffectStop || s.Effect == api.EffectDisrupt
}
