package command

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/internal/text"
)

// shortList is how many items a list shows without --all.
const shortList = 10

// sheet is a page of the cluster's status.
type sheet struct {
	console.Page
	now  time.Time
	most int
}

func (c Cluster) print(p console.Page, now time.Time, all bool) {
	s := sheet{p, now, shortList}
	if all {
		s.most = math.MaxInt
	}
	c.Controller.Print(p)
	if c.Guards.Paused != "" {
		p.In(p.Bad).Fieldf("Paused", "%s", c.Guards.Paused)
	}
	if c.Guards.DryRun {
		p.In(p.Warn).Fieldf("Dry run", "dry_run is set, so every fence only probes")
	}
	s.coverage(c.Nodes)
	s.keepers(c.Keepers)
	s.guards(c.Guards)
	s.checks(c)
	s.fences(c.Fences)
	incident.PrintNext(p, c.Next)
}

func row(name string) string { return "  " + console.Pad(name, 14) + " " }

func (s sheet) names(nodes []Coverage) string {
	return text.Some(lists.Map(nodes, func(n Coverage) string { return n.Name }), s.most)
}

// each prints the first items of a list, and counts the rest.
func each[T any](s sheet, items []T, print func(T)) {
	for _, item := range items[:min(len(items), s.most)] {
		print(item)
	}
	if more := len(items) - s.most; more > 0 {
		s.Hang("  ", fmt.Sprintf("and %d more, which --all shows", more))
	}
}

func (s sheet) coverage(nodes []Coverage) {
	covered := func(c coverage.Kind) []Coverage {
		return lists.Only(nodes, func(n Coverage) bool { return n.Coverage == c })
	}
	s.Heading(fmt.Sprintf("Nodes: %d of %d protected", len(covered(coverage.Protected)), len(nodes)))
	for _, kind := range coverage.Kinds {
		if some := covered(kind); len(some) > 0 {
			survey.Ink(s.Page, kind).Hang(row(strings.ReplaceAll(string(kind), "_", " ")), s.names(some))
		}
	}
	if silent := lists.Only(nodes, func(n Coverage) bool { return n.Silent }); len(silent) > 0 {
		s.In(s.Bad).Hang(row("silent"), s.names(silent))
	}
	if unready := lists.Only(nodes, func(n Coverage) bool { return !n.Ready && !n.Silent }); len(unready) > 0 {
		s.In(s.Bad).Hang(row("not Ready"), s.names(unready))
	}
	alone := func(down bool) []Coverage {
		return lists.Only(nodes, func(n Coverage) bool { return n.Exempt != "" && n.down() == down })
	}
	each(s, append(alone(true), alone(false)...), func(n Coverage) {
		if n.down() {
			s.In(s.Bad).Hang(row("left alone"), n.Name+", which is down: "+n.Exempt)
		} else {
			s.In(s.Warn).Hang(row("left alone"), n.Name+": "+n.Exempt)
		}
	})
	// A failed check has its cause under the checks.
	each(s, lists.Only(nodes, func(n Coverage) bool {
		return n.Coverage == coverage.NoQuorum || n.Coverage == coverage.NotArmed || n.Coverage == coverage.MissingSecret && n.LastCheck.Besides(n.Cause) != ""
	}), func(n Coverage) { survey.Ink(s.Page, n.Coverage).Hang(row("cause"), n.Name+": "+n.Cause) })
}

func (s sheet) guards(g Guards) {
	line := func(name string, holding bool, words string) {
		p := s.Page
		if holding {
			p = p.In(p.Warn)
		}
		p.Hang(row(name), words)
	}
	s.Heading("Guards")
	budget := fmt.Sprintf("%d being stopped, of %d allowed at once", len(g.Budget.Stopping), g.Budget.Limit)
	if len(g.Budget.Stopping) > 0 {
		budget += ": " + text.Some(g.Budget.Stopping, s.most)
	}
	if away := g.Budget.Away; len(away) > 0 {
		budget += fmt.Sprintf("; %d stopped while running, and not back yet: %s", len(away), text.Some(away, s.most))
	}
	line("budget", max(len(g.Budget.Stopping), len(g.Budget.Away)) >= g.Budget.Limit, budget)
	storm := fmt.Sprintf("%d of %d nodes silent or not Ready", g.Storm.Unhealthy, g.Storm.Total)
	if known := g.Storm.Explained; known > 0 {
		storm = fmt.Sprintf("%s down for a known reason, and %d of the other %d", text.Count(known, "node"), g.Storm.Unhealthy, g.Storm.Total)
	}
	storm += fmt.Sprintf("; more than %d is a storm", g.Storm.Tolerated)
	if g.Storm.Holding && g.Storm.Unhealthy > g.Storm.Tolerated {
		storm = "BLOCKING harmful steps: " + storm
	} else if g.Storm.Holding {
		storm = "BLOCKING harmful steps for the cool-down: " + storm
	}
	line("storm", g.Storm.Holding, storm)
	for _, q := range g.Quorums {
		line("quorum", false, fmt.Sprintf("%d of %d %s nodes up", q.Up, q.Total, q.Name))
	}
	for _, r := range g.Repairs {
		line("repairs", false, r.Plan+" is at work on "+text.Some(r.Nodes, s.most))
	}
	if g.Flap.Limit == 0 {
		line("flap", false, "no limit")
	} else {
		line("flap", false, fmt.Sprintf("%s per node and plan in %s", text.Count(g.Flap.Limit, "fence"), console.Duration(g.Flap.Window.Or(0))))
	}
}

func (s sheet) checks(c Cluster) {
	schedule := "not scheduled (check_interval is 0)"
	if c.CheckInterval != "" {
		schedule = "every " + console.Duration(c.CheckInterval.Or(0))
	}
	failing := lists.Only(c.Nodes, Coverage.failsCheck)
	if len(failing) > 0 {
		schedule += fmt.Sprintf("; %d failing", len(failing))
	} else if c.CheckInterval != "" {
		schedule += "; none failing"
	}
	s.Heading("Device checks: " + schedule)
	each(s, failing, func(n Coverage) { n.LastCheck.Print(s.Page, row(n.Name), s.now) })
	if passed := lists.Only(c.Nodes, func(n Coverage) bool { return n.LastCheck != nil && n.LastCheck.Passed }); len(passed) > 0 {
		s.Hang(row("passed"), s.names(passed))
	}
	if unsure := lists.Only(c.Nodes, func(n Coverage) bool { return n.LastCheck != nil && len(n.LastCheck.Unverified) > 0 }); len(unsure) > 0 {
		devices := lists.Map(unsure, func(n Coverage) string { return n.Name + " (" + strings.Join(n.LastCheck.Unverified, ", ") + ")" })
		s.In(s.Warn).Hang(row("unverified"), text.Some(devices, s.most)+": nothing confirms that these devices are their nodes' own")
	}
}

func (s sheet) fences(fences []incident.Summary) {
	if len(fences) == 0 {
		s.Heading("Fences under way: none")
		return
	}
	s.Heading(fmt.Sprint("Fences under way: ", len(fences)))
	each(s, fences, func(f incident.Summary) {
		f.Ink(s.Page).Hang(row(f.Node), fmt.Sprintf("%s; began %s ago", f.State(), console.Duration(s.now.Sub(f.CreatedAt))))
		if f.Message != "" {
			s.Hang(row(""), f.Message)
		}
	})
}
