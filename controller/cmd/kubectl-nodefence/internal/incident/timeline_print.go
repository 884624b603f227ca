package incident

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

var eventWords = map[Event]string{
	LastHeard: "last heartbeat", Suspected: "suspected", Requested: "requested", Grace: "grace period and patience", Confirmed: "confirmed off",
	Released: "workloads released", Returned: "node heard from again", Recovering: "recovery began", Ended: "ended",
	Approved: "approved", Retried: "retried", Cancelled: "cancelled", Blocked: "blocked",
}

// PrintHeader writes the timeline's column names.
func PrintHeader(p console.Page) { p.In(p.Faint).Hang(columns("TIME", "AFTER", "TOOK"), "WHAT") }

func columns(at, after, took string) string { return fmt.Sprintf("%-8s  %7s  %6s  ", at, after, took) }

// Print writes the entry, with its time since the first.
func (e Entry) Print(p console.Page, first, now time.Time) {
	took := ""
	if e.Running() {
		took = console.Duration(now.Sub(e.At))
	} else if !e.Until.IsZero() {
		took = console.Duration(e.Until.Sub(e.At))
	}
	switch e.Outcome {
	case string(api.AttemptFailed), string(api.AttemptFatal), string(api.AttemptLost), string(api.ConfirmationRefused):
		p = p.In(p.Bad)
	case string(api.StepSkipped):
		p = p.In(p.Faint)
	case running:
		p = p.In(p.Warn)
	}
	if e.Event == Released {
		p = p.In(p.Good)
	}
	p.Hang(columns(e.At.Local().Format(time.TimeOnly), "+"+console.Duration(e.At.Sub(first)), took), e.Words())
}

// Words says what happened.
func (e Entry) Words() string {
	what := eventWords[e.Event] + e.Step
	if e.Event == Ended {
		what += ": " + e.Outcome
	} else if e.Event == Blocked && e.Running() {
		what = "still " + what
	} else if e.Outcome != "" && e.Outcome != string(api.ConfirmationStanding) {
		what += " " + outcomeWords(e.Outcome)
	}
	if e.Message != "" {
		what += ": " + e.Message
	}
	return what
}

func outcomeWords(outcome string) string {
	switch api.AttemptOutcome(outcome) {
	case api.AttemptFatal:
		return "failed, not to be retried"
	case api.AttemptNotYet:
		return "still waiting"
	}
	return strings.ToLower(outcome)
}
