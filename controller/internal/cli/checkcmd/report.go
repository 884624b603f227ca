package checkcmd

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/cli/console"
	"github.com/nodefence/nodefence/controller/internal/cli/incident"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// Report is the output of -o.
type Report struct {
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"`
	Skipped int    `json:"skipped"`
	Nodes   []Node `json:"nodes"`
}

// Result is how a check ended.
type Result string

// The results.
const (
	Passed  Result = "passed"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

// Node is one node's check.
type Node struct {
	Name    string `json:"name"`
	Result  Result `json:"result"`
	Message string `json:"message"`
	// Fence is the NodeFence that ran it.
	Fence   string   `json:"fence,omitempty"`
	Devices []Device `json:"devices"`
}

// Device is what one step's device said.
type Device struct {
	Step    string `json:"step"`
	Agent   string `json:"agent"`
	Result  Result `json:"result"`
	Message string `json:"message"`
}

var stepResults = map[api.StepState]Result{api.StepSucceeded: Passed, api.StepFailed: Failed, api.StepSkipped: Skipped}

func resultOf(f *api.NodeFence) Node {
	n := Node{Name: f.Spec.NodeName, Result: Failed, Message: console.Clean(f.Status.Message), Fence: f.Name, Devices: []Device{}}
	if f.Status.Outcome == api.OutcomeCheckPassed {
		n.Result = Passed
	}
	for _, s := range f.Status.Steps {
		if result, over := stepResults[s.State]; over {
			n.Devices = append(n.Devices, Device{console.Clean(s.Name), console.Clean(s.Agent), result, console.Clean(s.Message)})
		}
	}
	return n
}

func (r *round) record(n Node) {
	r.report.Nodes = append(r.report.Nodes, n)
	p := r.live.Log()
	ink := p.Good
	switch n.Result {
	case Skipped:
		r.report.Skipped++
		return
	case Passed:
		r.report.Passed++
	case Failed:
		r.report.Failed, ink = r.report.Failed+1, p.Bad
	}
	count, headline := "", n.Name+" "+string(n.Result)
	if total := r.total - r.report.Skipped; total > 1 {
		count = fmt.Sprintf("[%*d/%d] ", len(fmt.Sprint(total)), r.report.Passed+r.report.Failed, total)
	}
	if !slices.ContainsFunc(n.Devices, func(d Device) bool { return d.Result == Failed }) {
		headline += ": " + n.Message
	}
	p.In(ink).Hang(count, headline)
	for _, d := range n.Devices {
		if r.named || n.Result == Failed {
			p.Hang(console.Pad("", len(count)+2), fmt.Sprintf("%s (%s) %s: %s", d.Step, d.Agent, d.Result, d.Message))
		}
	}
}

func (r *round) printProgress(p console.Page) {
	p.Textf("%d of %d done, %d failed, %d being checked", r.report.Passed+r.report.Failed, r.total-r.report.Skipped, r.report.Failed, len(r.posted))
	if len(r.posted) > 0 {
		oldest := r.posted[0]
		p.In(p.Faint).Textf("%s, for %s: %s", oldest.fence.Spec.NodeName, console.Duration(time.Since(oldest.at)), oldest.fence.Status.Message)
	}
}

func (r *round) printSummary() {
	p, names := r.live.Log(), map[Result][]string{}
	for _, n := range r.report.Nodes {
		names[n.Result] = append(names[n.Result], n.Name)
	}
	if r.report.Passed+r.report.Failed > 0 {
		p.Blank()
	}
	if skipped := names[Skipped]; len(skipped) > 0 {
		p.Textf("Skipped, having no device to check: %s.", text.Some(skipped, 10))
	}
	p.Textf("%d passed, %d failed, %d skipped. Nothing was changed.", r.report.Passed, r.report.Failed, r.report.Skipped)
	if i := slices.IndexFunc(r.report.Nodes, func(n Node) bool { return n.Result == Failed }); i >= 0 {
		n := r.report.Nodes[i]
		next := incident.Next{Purpose: "See what its devices were given", Command: r.s.Kube.Command("plan", n.Name)}
		if r.policy != "" {
			next.Command = r.s.Kube.Command("plan", n.Name, "--policy", r.policy)
		}
		if len(n.Devices) == 0 {
			next = incident.Next{Purpose: "See what is in the way", Command: r.s.Kube.Command("why", n.Name)}
		}
		incident.PrintNext(p, []incident.Next{next})
	}
}
