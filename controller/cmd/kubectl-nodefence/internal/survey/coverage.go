package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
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
	c.Cause = console.Clean(c.Cause)
	return c
}

// Checks returns the last check of a node by each plan that it still has, without the errors that are known to have passed.
func (s *Survey) Checks(n *facts.Node, plans []*plan.Plan) checks.Node {
	record := checks.Get(s.ConfigMap(checks.ConfigMapOf(n.Name)), n.Name)
	var results checks.Node
	for _, p := range plans {
		r := record.Of(n.UID, p.Name)
		own := lists.Only(s.Fences[n.Name], func(f *api.NodeFence) bool { return f.Status.NodeUID == n.UID && incident.PlanName(f) == p.Name })
		// The record follows a moment after the end of a check.
		if f := lists.Last(own, hasResult); f != nil && f.Status.EndedAt.After(r.At) {
			if r = (checks.Result{Plan: p.Name, NodeUID: n.UID, At: f.Status.EndedAt.UTC()}); f.Status.Outcome == api.OutcomeCheckFailed {
				r.Failure, r.MissingSecret = f.Status.Message, fence.Of(f).Any(func(s *fence.Step) bool { return s.MissingSecret })
			} else {
				r.Unverified = checks.Unverified(f.Status.Steps)
			}
		}
		switch r = coverage.LastWord(n.UID, p.Name, r, s.Fences[n.Name]); {
		case r.At.IsZero():
			continue
		case r.Passed(), r.Fence != "" && !r.MissingSecret:
		case r.MissingSecret && s.SeesSecrets() && p.Broken == "" && s.lackedSecret(n, p) == "":
			r.MissingSecret, r.Failure = false, "its Secret is there now, but has not been checked yet"
		case slices.ContainsFunc(own, func(f *api.NodeFence) bool { return usedEveryDeviceAfter(f, r) }):
			r.MissingSecret, r.Failure = false, "a fence has used its devices since, but they have not been checked again"
		}
		results = append(results, r)
	}
	return results
}

func hasResult(f *api.NodeFence) bool {
	return f.Status.EndedAt != nil && (f.Status.Outcome == api.OutcomeCheckPassed || f.Status.Outcome == api.OutcomeCheckFailed)
}

func usedEveryDeviceAfter(f *api.NodeFence, r checks.Result) bool {
	used := func(s *fence.Step) bool {
		return s.State == api.StepSucceeded && s.FinishedAt != nil && s.FinishedAt.After(r.At)
	}
	return !fence.Of(f).Dry() && f.Status.ReleasedAt != nil && !fence.Of(f).Any(func(s *fence.Step) bool { return fence.Checkable(s) && !used(s) })
}

// lastCheck prefers a failure to a pass, and then the plan that decides the coverage.
func lastCheck(results checks.Node, plans []*plan.Plan, covering string) *incident.Check {
	if len(results) == 0 {
		return nil
	}
	shown := results[0]
	for _, r := range results[1:] {
		if r.Passed() == shown.Passed() && r.Plan == covering || !r.Passed() && shown.Passed() {
			shown = r
		}
	}
	c := &incident.Check{Passed: shown.Passed(), At: shown.At.UTC(), Fence: shown.Fence, Message: console.Clean(shown.Failure)}
	if c.Passed {
		c.Message, c.Unverified = "every device answered", lists.Map(shown.Unverified, console.Clean)
	}
	if slices.ContainsFunc(plans, func(p *plan.Plan) bool { return p.Name == shown.Plan && p.Kind == plan.KindPolicy }) {
		c.Policy = console.Clean(shown.Plan)
	}
	return c
}

// lackedSecret says which Secret a fence or a check by that plan would fail for, or returns "".
func (s *Survey) lackedSecret(n *facts.Node, p *plan.Plan) string {
	for _, step := range fence.Planned(p).Steps(fence.BeforeRecovery) {
		agent, err := s.Compiler.Catalog().Lookup(step.Agent)
		if err != nil || step.Optional && !fence.Checkable(step) {
			continue
		}
		if lacked := s.LackedSecrets(step.PlannedStep, agent); len(lacked) > 0 && !s.neverRuns(n, step) {
			return fmt.Sprintf("%s: the Secret %s is missing or empty: create it in the namespace %s", step.Name, strings.Join(lacked, " or "), s.Namespace)
		}
	}
	return ""
}

func (s *Survey) neverRuns(n *facts.Node, step *fence.Step) bool {
	if step.When == "" || !s.CEL.Lasting(string(step.When)) {
		return false
	}
	runs, err := s.CEL.Bool(string(step.When), facts.Vars{Node: n})
	return err == nil && !runs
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
