package survey

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

// SeemsAlive reports whether a node is Ready or heartbeats, so that a wrong clock cannot hide a warning.
func (s *Survey) SeemsAlive(n *facts.Node) bool {
	liveness := s.Leases[n.Name]
	return n.Ready || liveness.Exists && !liveness.Stale(s.Settings.LeaseTimeout)
}

// Silent reports whether a node's Lease is stale, by this machine's clock.
func (s *Survey) Silent(n *facts.Node) bool { return s.Leases[n.Name].Stale(s.Settings.LeaseTimeout) }

// Heartbeats reports whether a node is heard from, by this machine's clock.
func (s *Survey) Heartbeats(n *facts.Node) bool {
	return s.SeemsAlive(n) && !s.Silent(n)
}

func (s *Survey) countHealth() guard.Cluster {
	return guard.Count(slices.Values(lists.Map(slices.Collect(maps.Values(s.Nodes)), s.healthOf)), s.Settings)
}

func (s *Survey) healthOf(n *facts.Node) guard.Health {
	return guard.NewHealth(n, s.Leases[n.Name], n.UnreadySince(), s.Fences[n.Name], s.Settings, s.Now)
}

// Facts returns what the controller would decide a node on, as far as the survey has read it.
func (s *Survey) Facts(n *facts.Node) situation.Facts {
	return situation.Facts{
		NodeName: n.Name, Node: n, Settings: s.Settings, Fences: s.Fences[n.Name], FailedAt: s.healthOf(n).FailedAt,
		Leases: map[string]facts.Liveness{facts.KubeletLeases: s.Leases[n.Name]}, Keeper: s.Hearing(n), Record: s.Records.ByNode[n.Name],
	}
}

// Situation answers the controller's questions about those facts.
func (s *Survey) Situation(known situation.Facts) *situation.OfNode {
	return situation.New(known, s.World(), nil, s.Now)
}

// Blocker is something that is in a fence's way.
type Blocker struct {
	// Reason is the status.reason that a fence would have.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// KeepsOff says that the fence would get as far as switching the machine on again.
	KeepsOff bool `json:"-"`
}

// Blockers returns what would block a fence that was posted on that node now. The plan may be nil.
func (s *Survey) Blockers(n *facts.Node, p *plan.Plan, spec api.NodeFenceSpec) []Blocker {
	in, blockers := core.Facts{Facts: s.Facts(n), Cluster: s.Health, Ledger: s.Ledger}, []Blocker{}
	in.Cluster.Reach = s.Health.StormReach(0, s.Settings)
	for _, w := range core.Predict(in, s.World(), p, spec, s.mayInfer, s.Now) {
		// The controller's advice is to approve a fence, and there is none yet.
		if w.Reason == api.ReasonFlap {
			w.Message = fmt.Sprintf("flap limit: this plan fenced the node %s within %s, so another needs approval",
				text.Count(s.Settings.FlapLimit, "time"), console.Duration(s.Settings.FlapWindow))
		}
		blockers = append(blockers, Blocker{w.Reason, console.Clean(w.Message), w.Step != nil && fence.Planned(p).SwitchesOn(w.Step)})
	}
	return blockers
}

// mayInfer reports whether a step's parameters let its agent give inferred proof.
func (s *Survey) mayInfer(step *fence.Step) bool {
	agent, err := s.Compiler.Catalog().Lookup(step.Agent)
	if err != nil {
		return false
	}
	values := params.Resolve(agent.Spec, step.Source, nil, s.Inventory).Values
	if incident.ByWatchdog(s.Compiler, step.PlannedStep) {
		accepts, _ := text.ParseBool(values[keeperapi.AcceptInferredParam].Text)
		return accepts
	}
	trusts, _ := text.ParseBool(values["trust_exit_code"].Text)
	return trusts || fence.Watches(step) && values["evidence"].Text != "host-down"
}

// World answers the controller's rules from the survey.
func (s *Survey) World() situation.World { return world{s.CEL, s.Compiler} }

type world struct {
	*expr.Evaluator
	*config.Compiler
}

// Revision matters only to a fence that has begun.
func (world) Revision(api.ParamSource) string { return "" }
