package command

import (
	"fmt"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/internal/text"
)

func (a Answer) print(p console.Page, now time.Time) {
	p.In(p.Bold).Textf("%s", a.Summary)
	if a.Verdict != NoSuchNode {
		p.Blank()
		survey.PrintNode(p, a.Ready, a.Lease, a.Coverage, a.LastCheck.Besides(a.Cause))
		if len(a.StuckPods) > 0 {
			p.In(p.Bad).Fieldf("Stuck pods", "%s", text.Some(a.StuckPods, shortList))
		}
		a.Keeper.Print(p)
		a.Controller.Print(p)
	}
	if a.LastCheck != nil {
		a.LastCheck.Print(p, console.Label("Check"), now)
	}
	for _, blocker := range a.Blockers {
		p.In(p.Warn).Fieldf("Guard", "%s", blocker.Message)
	}
	for _, f := range a.Fences {
		p.Blank()
		f.PrintFields(p, now)
	}
	for _, plan := range a.Plans {
		p.Blank()
		plan.print(p, a.Cause)
	}
	if len(a.Problems) > 0 {
		p.Blank()
	}
	for _, problem := range a.Problems {
		if problem.Severity == config.Error {
			p.In(p.Bad).Fieldf("Error", "%s", problem)
		} else {
			p.In(p.Warn).Fieldf("Warning", "%s", problem)
		}
	}
	for _, note := range a.Notes {
		p.Blank()
		p.In(p.Faint).Textf("%s", note)
	}
	incident.PrintNext(p, a.Next)
}

// print leaves out the cause of the coverage, which has been told.
func (plan Plan) print(p console.Page, cause string) {
	name := plan.Kind + " " + plan.Name
	if plan.Priority != 0 {
		name += fmt.Sprint(", priority ", plan.Priority)
	}
	switch {
	case plan.Broken:
		p.In(p.Bad).Fieldf("Plan", "%s, which is broken", name)
		return
	case plan.DryRun:
		name += ", as a dry run"
	case !plan.Releases:
		name += ", which releases no workloads"
	}
	p.Fieldf("Plan", "%s", name)
	t := plan.Trigger
	if t == nil {
		p.Fieldf("Trigger", "none, so it runs only on request")
		return
	}
	p.Fieldf("Trigger", "%s, for %s", t.When, t.For)
	if t.Patience != nil {
		p.Fieldf("Patience", "%s", t.Patience)
	}
	if len(t.Operands) != 1 || t.Value == ValueError {
		value := string(t.Value)
		if t.Error != "" {
			value += ": " + t.Error
		}
		p.Fieldf("Value", "%s", value)
	}
	for _, operand := range t.Operands {
		if len(t.Operands) > 1 {
			p.Hang(console.Label("")+"- ", operand.String())
		} else if t.Value != ValueError {
			p.Fieldf("Value", "%s", operand)
		}
	}
	if t.Lease != nil {
		p.Fieldf("Daemon", "%s", t.Lease)
	}
	if t.Exempt != "" && t.Exempt != cause {
		p.In(p.Warn).Fieldf("Exempt", "%s", t.Exempt)
	}
}
