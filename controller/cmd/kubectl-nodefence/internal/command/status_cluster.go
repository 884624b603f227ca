package command

import (
	"slices"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// Cluster is the output of -o without a node.
type Cluster struct {
	Controller survey.Controller `json:"controller"`
	Nodes      []Coverage        `json:"nodes"`
	Keepers    Keepers           `json:"keepers"`
	Guards     Guards            `json:"guards"`
	// CheckInterval is missing if no checks are scheduled.
	CheckInterval api.Duration `json:"checkInterval,omitempty"`
	// Fences are those under way.
	Fences []incident.Summary `json:"fences"`
	Next   []cluster.Next     `json:"next"`
}

// Coverage says whether one node would be fenced if it died.
type Coverage struct {
	Name     string        `json:"name"`
	Coverage coverage.Kind `json:"coverage"`
	// Cause is what stands in the way, if that is not the config.
	Cause string `json:"cause,omitempty"`
	// Plan is the one that decides the coverage.
	Plan  string `json:"plan,omitempty"`
	Ready bool   `json:"ready"`
	// Silent says that its Lease is stale, which Ready shows only later.
	Silent bool `json:"silent"`
	// Exempt is why that plan's trigger leaves the node alone for now.
	Exempt    string          `json:"exempt,omitempty"`
	LastCheck *incident.Check `json:"lastCheck,omitempty"`
}

// Guards are the limits that span nodes.
type Guards struct {
	// Paused is why the cluster is paused.
	Paused  string   `json:"paused,omitempty"`
	DryRun  bool     `json:"dryRun"`
	Budget  Budget   `json:"budget"`
	Storm   Storm    `json:"storm"`
	Quorums []Quorum `json:"quorums"`
	Repairs []Repair `json:"repairs"`
	Flap    Flap     `json:"flap"`
}

// Budget bounds the nodes that are being stopped at once.
type Budget struct {
	Limit    int      `json:"limit"`
	Stopping []string `json:"stopping"`
	// Away are the nodes that heartbeated when they were stopped, and are not back. They hold up only other such nodes.
	Away []string `json:"away"`
}

// Storm holds harmful steps while more nodes than Tolerated are unhealthy, and for a cool-down after.
type Storm struct {
	Holding   bool `json:"holding"`
	Unhealthy int  `json:"unhealthy"`
	Tolerated int  `json:"tolerated"`
	// Total leaves out the nodes that are down for a known reason.
	Total int `json:"total"`
	// Explained counts those: they are paused, in maintenance or proven off.
	Explained int `json:"explained"`
}

// Quorum is a group of which a majority must stay up. It is listed only while quorum_guard is on.
type Quorum struct {
	Name  facts.Quorum `json:"name"`
	Up    int          `json:"up"`
	Total int          `json:"total"`
}

// Repair is a plan with a maxConcurrent, and the nodes that it holds.
type Repair struct {
	Plan  string   `json:"plan"`
	Nodes []string `json:"nodes"`
}

// Flap bounds the fences of one node and plan. A Limit of 0 is none.
type Flap struct {
	Limit  int          `json:"limit"`
	Window api.Duration `json:"window"`
}

func describeCluster(s *survey.Survey) Cluster {
	c := Cluster{Controller: s.Controller, Nodes: []Coverage{}, Keepers: describeKeepers(s), Guards: describeGuards(s), CheckInterval: api.NewDuration(s.Settings.CheckInterval)}
	var underWay []*api.NodeFence
	for _, name := range s.NodeNames() {
		c.Nodes = append(c.Nodes, describeCoverage(s, s.Nodes[name]))
		underWay = append(underWay, lists.Only(s.Fences[name], incident.UnderWay)...)
	}
	c.Fences = lists.Map(underWay, incident.Summarize)
	c.Next = append([]cluster.Next{}, c.next(s)...)
	return c
}

func describeCoverage(s *survey.Survey, n *facts.Node) Coverage {
	now := s.Coverage(n)
	c := Coverage{Name: n.Name, Coverage: now.Kind, Cause: now.Cause, Plan: now.Plan, Ready: n.Ready, Silent: s.Silent(n), LastCheck: now.LastCheck}
	if c.Coverage == coverage.Exempt {
		c.Exempt = c.Cause
	}
	if why := n.PausedBecause(); why != "" {
		c.Exempt = console.Clean(why)
	}
	return c
}

func describeGuards(s *survey.Survey) Guards {
	settings, health := s.Settings, s.Health
	g := Guards{
		Paused: console.Clean(settings.Paused), DryRun: settings.DryRun, Quorums: []Quorum{}, Repairs: []Repair{},
		Budget: Budget{Limit: health.Budget(settings), Stopping: inOrder(s.Ledger.Stopping()), Away: inOrder(s.Ledger.Away())},
		Storm:  Storm{Holding: s.Ledger.Storm || health.Storming(settings), Unhealthy: health.Unhealthy, Tolerated: health.Tolerated(settings), Total: health.Nodes - health.Explained, Explained: health.Explained},
		Flap:   Flap{Limit: settings.FlapLimit, Window: api.NewDuration(settings.FlapWindow)},
	}
	for _, members := range health.Quorums {
		if settings.QuorumGuard {
			g.Quorums = append(g.Quorums, Quorum{Name: members.Quorum, Up: len(members.Up), Total: members.Total})
		}
	}
	for _, reservation := range s.Ledger.Reservations {
		if i := slices.IndexFunc(g.Repairs, func(r Repair) bool { return r.Plan == reservation.Plan }); i >= 0 {
			g.Repairs[i].Nodes = inOrder(append(g.Repairs[i].Nodes, reservation.Node))
		} else if reservation.Plan != "" {
			g.Repairs = append(g.Repairs, Repair{Plan: reservation.Plan, Nodes: []string{reservation.Node}})
		}
	}
	return g
}

func inOrder(nodes []string) []string {
	return append([]string{}, slices.SortedFunc(slices.Values(nodes), text.Natural)...)
}

// next answers the worst thing that the status shows.
func (c Cluster) next(s *survey.Survey) []cluster.Next {
	if !c.Controller.Running {
		return c.Controller.Next(s.Kube, "status")
	}
	if lift := s.Unpause(nil); len(lift) > 0 {
		return lift
	}
	if i := slices.IndexFunc(c.Fences, func(f incident.Summary) bool { return f.Stalled }); i >= 0 {
		return []cluster.Next{s.Kube.Next("See what a fence waits for", "why", c.Fences[i].Node)}
	}
	// A node that is down, with nothing being done about it, matters more than any that is well.
	for _, n := range c.Nodes {
		node := s.Nodes[n.Name]
		if n.down() && node.EverReady && n.Coverage != coverage.Excluded && !slices.ContainsFunc(c.Fences, func(f incident.Summary) bool { return f.Node == n.Name }) {
			return append([]cluster.Next{s.Kube.Next("See why a node that is down has no fence", "why", n.Name)}, s.Unpause(node)...)
		}
	}
	if len(c.Fences) > 0 {
		return []cluster.Next{s.Kube.Next("Follow a fence", "status", c.Fences[0].Node, "-w")}
	}
	is := func(kind coverage.Kind) func(Coverage) bool {
		return func(n Coverage) bool { return n.Coverage == kind }
	}
	for _, fault := range []func(Coverage) bool{
		is(coverage.Broken), is(coverage.MissingSecret), is(coverage.NotArmed), Coverage.failsCheck, is(coverage.Unprotected), is(coverage.NoQuorum), is(coverage.Paused), is(coverage.Exempt),
	} {
		if i := slices.IndexFunc(c.Nodes, fault); i >= 0 {
			n := s.Nodes[c.Nodes[i].Name]
			return s.Mend(n, s.Coverage(n))
		}
	}
	if c.Keepers.lacking() {
		return []cluster.Next{s.SeeKeepers()}
	}
	return nil
}

func (c Coverage) down() bool { return c.Silent || !c.Ready }

func (c Coverage) failsCheck() bool { return c.LastCheck.Failed() }
