package survey

import (
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
)

// Coverage says whether a node would be fenced now.
type Coverage struct {
	Kind coverage.Kind
	// Plan is the one that decides it, and Cause what stands in the way, if that is not the config.
	Plan, Cause string
	LastCheck   *incident.Check
}

// Coverage judges a node as the controller does. Once the Secrets have been read, it does not wait for a check to miss one.
func (s *Survey) Coverage(n *facts.Node) Coverage {
	compiled := s.Compiler.ForNode(n)
	results, judged := s.Checks(n, compiled.Plans), coverage.OfConfig(compiled.Plans, compiled.Excluded != "", s.Settings)
	c := Coverage{Plan: judged.Plan, LastCheck: lastCheck(results, compiled.Plans, judged.Plan)}
	if judged.Kind == coverage.Protected {
		if lack := s.lackedSecret(n, plan.Covering(compiled.Plans)); lack != "" {
			results = results.With(checks.Result{Plan: judged.Plan, NodeUID: n.UID, At: s.Now, MissingSecret: true, Failure: lack}, nil)
		}
	}
	c.Kind, c.Cause = judged.Now(n, s.Records.ByNode[n.Name], results, s.Fences[n.Name], s.Health, s.Settings)
	if c.Kind == coverage.NotArmed {
		c.Cause = s.WhyNotArmed(n)
	}
	if c.Kind == coverage.Protected && !s.Controller.Running {
		c.Kind, c.Cause = coverage.Unprotected, "no controller is running"
	}
	c.Cause = console.Clean(c.Cause)
	return c
}

// Mend returns the commands that lead to a node's being protected, or to a check that passes.
func (s *Survey) Mend(n *facts.Node, c Coverage) []cluster.Next {
	switch c.Kind {
	case coverage.Paused:
		return s.Unpause(n)
	case coverage.Exempt:
		return []cluster.Next{s.seeMaintenance(n)}
	case coverage.MissingSecret:
		return []cluster.Next{s.Kube.Next("See which Secret each step reads", "plan", n.Name), s.Kube.Next("Once the Secret is there, check it again", "check", n.Name)}
	case coverage.NotArmed:
		return []cluster.Next{s.SeeKeepers(), s.Kube.Next("Once the cause is mended, see that it is armed", "check", n.Name)}
	case coverage.NoQuorum:
		return []cluster.Next{s.Kube.NextEdit("Add members up to three, or else set quorum_guard=false", config.ClusterConfigName)}
	case coverage.Broken, coverage.Unprotected:
		if !c.LastCheck.Failed() {
			return []cluster.Next{s.Kube.Next("See why it is not protected", "why", n.Name)}
		}
	}
	if !c.LastCheck.Failed() {
		return nil
	}
	which := []string{n.Name}
	if c.LastCheck.Policy != "" {
		which = append(which, "--policy", c.LastCheck.Policy)
	}
	return []cluster.Next{
		s.Kube.Next("See what its devices were given", append([]string{"plan"}, which...)...),
		s.Kube.Next("Once that is mended, check it again", append([]string{"check"}, which...)...),
	}
}

func (s *Survey) seeMaintenance(n *facts.Node) cluster.Next {
	purpose := "See which label or condition marks the maintenance"
	if !n.InMaintenance {
		purpose = "See why it has never been Ready"
	}
	return s.Kube.NextKubectl(purpose, "describe", "node", n.Name)
}

var coverageWords = map[coverage.Kind]string{
	coverage.Protected:     "protected",
	coverage.Unprotected:   "unprotected: no plan with a trigger releases its workloads",
	coverage.DryRun:        "dry run: its plan would only probe",
	coverage.Broken:        "broken: its config has an error",
	coverage.Excluded:      "excluded by the cluster's roles",
	coverage.MissingSecret: "missing Secret",
	coverage.CheckFailed:   "check failed",
	coverage.NotArmed:      "not armed: its plan uses its watchdog",
	coverage.Manual:        "manual",
	coverage.NoQuorum:      "no quorum",
	coverage.Paused:        "paused",
	coverage.Exempt:        "exempt",
}

// PrintNode writes a node's health and coverage.
func PrintNode(p console.Page, ready bool, lease Lease, kind coverage.Kind, cause string) {
	health, shown := "Ready", p
	switch {
	case lease.Stale && ready:
		health = "silent, though still marked Ready"
	case lease.Stale:
		health = "silent, and not Ready"
	case !ready:
		health = "not Ready"
	}
	if !ready || lease.Stale {
		shown = p.In(p.Bad)
	}
	shown.Fieldf("Node", "%s; %s", health, lease)
	words := coverageWords[kind]
	// The field Watchdog says why a node is not armed.
	if cause != "" && kind != coverage.NotArmed {
		if kind == coverage.Unprotected {
			words = string(kind)
		}
		words += ": " + cause
		if kind == coverage.Paused {
			words = cause // which says so itself
		}
	}
	Ink(p, kind).Fieldf("Coverage", "%s", words)
}

// Ink colours a page by a coverage.
func Ink(p console.Page, kind coverage.Kind) console.Page {
	switch kind {
	case coverage.Protected:
		return p.In(p.Good)
	case coverage.Broken, coverage.MissingSecret, coverage.CheckFailed, coverage.NotArmed:
		return p.In(p.Bad)
	}
	return p.In(p.Warn)
}
