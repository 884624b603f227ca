package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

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
