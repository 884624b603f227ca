package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/internal/text"
)

// Check names one rule. More may be added.
type Check string

const (
	// Works holds that each action succeeds, and reports truly what it changed and saw.
	Works Check = "works"
	// ReadOnly holds that Check, and an action with the effect Observe, change nothing.
	ReadOnly Check = "read-only"
	// Idempotent holds that a second Run succeeds, changes nothing and does not call Proceed.
	Idempotent Check = "idempotent"
	// Refusal holds that Run changes nothing, and fails, when Proceed refuses.
	Refusal Check = "refusal"
	// Cancellation holds that a call which waits for the device returns within three seconds of its context's end.
	Cancellation Check = "cancellation"
	// Unreachable holds that a device which does not answer gives an error, and is never Stopped.
	Unreachable Check = "unreachable"
	// Secrets holds that no secret parameter shows in a message, an error, an output or what a plugin prints.
	Secrets Check = "secrets"
	// Undo holds that an action's undo, or "on" after "off", puts back what was there.
	Undo Check = "undo"
)

var checks = []Check{Works, ReadOnly, Idempotent, Refusal, Cancellation, Unreachable, Secrets, Undo}

// Status is how a check came out.
type Status string

const (
	// NotApplicable means that the agent has nothing for the rule to apply to, such as no undo.
	NotApplicable Status = "not-applicable"
	// Passed means that the agent kept the rule.
	Passed Status = "passed"
	// NotRun means that some of the check could not be run. The details say what it needs.
	NotRun Status = "not-run"
	// Failed means that the agent broke the rule.
	Failed Status = "failed"
)

// byWeight orders the statuses: a check has the weightiest that any part of it had.
var byWeight = []Status{NotApplicable, Passed, NotRun, Failed}

// Finding is one check's outcome.
type Finding struct {
	Check  Check  `json:"check"`
	Status Status `json:"status"`
	// Details say what went wrong, what is missing, or what a pass leaves out. They hold no secret.
	Details []string `json:"details,omitempty"`
}

func (f Finding) String() string {
	return strings.Join(append([]string{fmt.Sprintf("%s: %s", f.Check, f.Status)}, f.Details...), "\n  ")
}

type findings struct {
	redactor text.Redactor
	byCheck  map[Check]Finding
}

func (f *findings) pass(c Check) { f.add(c, Passed, "") }

func (f *findings) fail(c Check, format string, a ...any) {
	f.add(c, Failed, fmt.Sprintf(format, a...))
}

func (f *findings) notRun(why string, checks ...Check) {
	for _, c := range checks {
		f.add(c, NotRun, why)
	}
}

func (f *findings) add(c Check, status Status, detail string) {
	found := f.byCheck[c]
	switch heavier := slices.Index(byWeight, status) - slices.Index(byWeight, found.Status); {
	case heavier < 0:
		return
	case heavier > 0:
		found = Finding{Check: c, Status: status}
	}
	if detail = f.clean(detail); detail != "" && !slices.Contains(found.Details, detail) {
		found.Details = append(found.Details, detail)
	}
	f.byCheck[c] = found
}

func (f *findings) clean(s string) string { return text.Line(f.redactor.Apply(s), 1024) }

func (f *findings) all() []Finding {
	all := make([]Finding, len(checks))
	for i, c := range checks {
		f.add(c, NotApplicable, "")
		all[i] = f.byCheck[c]
	}
	return all
}

func (f *findings) failures() []Finding {
	return slices.DeleteFunc(f.all(), func(found Finding) bool { return found.Status != Failed })
}
