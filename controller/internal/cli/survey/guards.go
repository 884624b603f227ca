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

func (s *Survey) countHealth() guard.Cluster {
	return guard.Count(func(yield func(*facts.Node, facts.Pulse) bool) {
		for name, n := range s.Nodes {
			if !yield(n, s.Pulses[name]) {
				return
			}
		}
	}, s.Settings)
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
	claim := s.Health.Claim(guard.Slot{Owner: guard.Owner{Node: n.Name}, Budget: p.Fences(), Repair: !p.Fences()}, n, s.Settings)
	claim.Guarded = slices.ContainsFunc(p.Steps, plan.Harmful)
	if p.MaxConcurrent > 0 {
		claim.Plan, claim.MaxConcurrent = p.Name, int(p.MaxConcurrent)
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
