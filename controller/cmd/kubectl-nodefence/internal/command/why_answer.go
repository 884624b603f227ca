package command

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lint"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/released"
	"github.com/nodefence/nodefence/internal/text"
)

// Answer is the output of -o.
type Answer struct {
	Node     string        `json:"node"`
	Verdict  Verdict       `json:"verdict"`
	Summary  string        `json:"summary"`
	Coverage coverage.Kind `json:"coverage,omitempty"`
	// Cause is what stands in the way of that coverage, if it is not the config.
	Cause      string            `json:"cause,omitempty"`
	Ready      bool              `json:"ready"`
	Lease      survey.Lease      `json:"lease"`
	Keeper     *survey.Keeper    `json:"keeper,omitempty"`
	Controller survey.Controller `json:"controller"`
	// StuckPods are those of a node that is down which could run elsewhere.
	StuckPods []string `json:"stuckPods,omitempty"`
	// Plans are best first.
	Plans []Plan `json:"plans"`
	// Blockers are what would block a fence that began now.
	Blockers []survey.Blocker `json:"holds"`
	// Fences are those under way, or else the last that ended.
	Fences    []incident.Summary `json:"fences"`
	LastCheck *incident.Check    `json:"lastCheck,omitempty"`
	Problems  config.Problems    `json:"problems"`
	Notes     []string           `json:"notes"`
	Next      []cluster.Next     `json:"next"`
}

// Plan is one of the node's plans.
type Plan struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Priority int32  `json:"priority"`
	Releases bool   `json:"releases"`
	DryRun   bool   `json:"dryRun"`
	Broken   bool   `json:"broken"`
	// Trigger is missing from a plan that is broken, or runs only on request.
	Trigger *Trigger `json:"trigger,omitempty"`
}

// inquiry is the work behind an Answer.
type inquiry struct {
	Answer
	s        *survey.Survey
	node     *facts.Node
	compiled config.Compiled
	covered  survey.Coverage
	underWay []*api.NodeFence
	// misplaced are the node's objects in other namespaces.
	misplaced config.Problems
	// firing is the plan for which the controller would post a fence now.
	firing *plan.Plan
}

func ask(ctx context.Context, s *survey.Survey, name string) (Answer, error) {
	fences := s.Fences[name]
	q := &inquiry{s: s, node: s.Nodes[name], underWay: lists.Only(fences, incident.UnderWay), Answer: Answer{
		Node: name, Lease: survey.LeaseOf(s.Leases[name], s.Settings.LeaseTimeout), Controller: s.Controller,
		Fences: lists.Map(incident.Current(fences), incident.Summarize),
		Plans:  []Plan{}, Blockers: []survey.Blocker{}, Problems: config.Problems{}, Notes: []string{},
	}}
	if q.node != nil {
		if err := q.examine(ctx); err != nil {
			return Answer{}, err
		}
	}
	for _, explains := range explanations {
		if explains(q) {
			break
		}
	}
	return q.Answer, nil
}

func (q *inquiry) examine(ctx context.Context) error {
	s := q.s
	if err := s.ReadExtras(ctx, s.Client); err != nil {
		return err
	}
	q.compiled = s.Compiler.ForNode(q.node)
	q.Ready, q.Keeper = q.node.Ready, s.Keeper(q.node)
	q.covered = s.Coverage(q.node)
	q.Coverage, q.Cause, q.LastCheck = q.covered.Kind, q.covered.Cause, q.covered.LastCheck
	known, err := q.readFacts(ctx)
	if err != nil {
		return err
	}
	problems := slices.Clone(q.compiled.Problems)
	for _, p := range q.compiled.Plans {
		q.Plans = append(q.Plans, Plan{
			Kind: p.Kind, Name: p.Name, Priority: p.Priority, Releases: p.Releases(), DryRun: p.DryRun || s.Settings.DryRun,
			Broken: p.Broken != "", Trigger: q.judge(p, known),
		})
		problems = append(problems, lint.Check(s.Inventory, s.Compiler, s.CEL, p, q.Node)...)
	}
	q.firing, q.misplaced = q.wouldPost(known), s.WrongNamespaces(false)
	for _, p := range append(problems, q.misplaced...) {
		if p.Message = console.Clean(p.Message); !slices.Contains(q.Problems, p) {
			q.Problems = append(q.Problems, p)
		}
	}
	if len(q.underWay) == 0 {
		best := q.firing
		if best == nil {
			best, _ = s.Choose(q.node, api.NodeFenceSpec{})
		}
		q.Blockers = s.Blockers(q.node, best, api.NodeFenceSpec{Triggered: best != nil && best.Trigger != nil})
	} else if f := q.foremost(); f.Status.Phase == api.PhaseSuspected && !fence.Of(f).Dry() {
		// It meets the guards only once its wait is over.
		p, _ := s.Choose(q.node, f.Spec)
		q.Blockers = s.Blockers(q.node, p, f.Spec)
	}
	q.addNotes()
	q.findStuckPods(ctx)
	return nil
}

func (q *inquiry) findStuckPods(ctx context.Context) {
	if q.Ready && !q.Lease.Stale && !q.Keeper.Silent {
		return
	}
	var pods corev1.PodList
	err := q.s.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": q.Node})
	if err != nil {
		q.note("Its pods cannot be listed, so those that are stuck are not shown: %v", err)
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; released.Moves(pod) {
			q.StuckPods = append(q.StuckPods, console.Clean(released.Of(pod).String()))
		}
	}
	slices.SortFunc(q.StuckPods, text.Natural)
}

func (q *inquiry) addNotes() {
	for _, name := range q.compiled.Hidden {
		q.note("The ConfigMap %s%s hides the FencePolicy %s.", config.NodeConfigPrefix, q.Node, name)
	}
	if (len(q.Plans) == 0 || q.Coverage == coverage.Broken) && !q.s.SeesAllNamespaces {
		q.note("You may not list ConfigMaps in other namespaces, so a config in the wrong one would not be found.")
	}
	if q.foretold() {
		q.note("A silent keeper starts a fence before its trigger is true. Unless the machine reads off, nothing is done before the Lease is stale.")
	} else if q.Ready && q.Lease.Stale && slices.ContainsFunc(q.compiled.Plans, q.waitsForNotReady) {
		q.note("Kubernetes marks a silent node not Ready only after most of a minute. A trigger that reads lease.stale does not wait for that.")
	}
	// A wrong clock can mislead only while the controller has not spoken, and the Lease and the Node disagree.
	inDoubt := len(q.underWay) == 0 && (q.firing != nil || q.Lease.Stale == q.Ready)
	if inDoubt && q.Lease.Exists && slices.ContainsFunc(q.Plans, func(p Plan) bool { return p.Trigger != nil }) {
		q.note("%s", survey.ClockNote)
	}
}

// foretold reports whether a fence rests on a keeper's silence, as no trigger is true yet.
func (q *inquiry) foretold() bool {
	suspected := len(q.underWay) > 0 && q.foremost().Status.Reason == api.ReasonGrace && q.Keeper.Heard
	return (suspected || q.Keeper.Silent && (q.firing != nil || len(q.underWay) > 0)) && q.trigger(func(t *Trigger) bool { return t.Value != ValueFalse }) == nil
}

func (q *inquiry) waitsForNotReady(p *plan.Plan) bool {
	return p.Trigger != nil && slices.Equal(q.s.CEL.Reads(string(p.Trigger.When)), []string{"node.ready"})
}

func (q *inquiry) note(format string, a ...any) {
	q.Notes = append(q.Notes, console.Clean(fmt.Sprintf(format, a...)))
}
