package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Event names a line of a timeline.
type Event string

// The events, in their usual order.
const (
	LastHeard  Event = "LastHeard"
	Suspected  Event = "Suspected"
	Requested  Event = "Requested"
	Grace      Event = "Grace"
	Blocked    Event = "Blocked"
	StepRun    Event = "Step"
	Confirmed  Event = "Confirmed"
	Released   Event = "Released"
	Returned   Event = "Returned"
	Recovering Event = "Recovering"
	Ended      Event = "Ended"
	Approved   Event = "Approved"
	Retried    Event = "Retried"
	Cancelled  Event = "Cancelled"
)

var eventWords = map[Event]string{
	LastHeard: "last heartbeat", Suspected: "suspected", Requested: "requested", Grace: "grace period", Confirmed: "confirmed off",
	Released: "workloads released", Returned: "node heard from again", Recovering: "recovery began", Ended: "ended",
	Approved: "approved", Retried: "retried", Cancelled: "cancelled", Blocked: "blocked",
}

// A confirm has its entry from the status, which also says whether it counted.
var interventionEvents = map[api.Verb]Event{api.VerbApprove: Approved, api.VerbRetry: Retried, api.VerbCancel: Cancelled}

const running = string(api.StepRunning)

// Entry is a line of a timeline. Its times are the controller's or, for what a person did, the API server's.
type Entry struct {
	Event Event     `json:"event"`
	At    time.Time `json:"at"`
	// Until is set for what took time, once it is over.
	Until time.Time `json:"until,omitzero"`
	Step  string    `json:"step,omitempty"`
	// Job ran the attempt, and has its log.
	Job string `json:"job,omitempty"`
	// Outcome is an attempt's outcome, a step's state or the fence's outcome, or Running.
	Outcome string `json:"outcome,omitempty"`
	Message string `json:"message,omitempty"`
}

// Timeline lists what has happened, oldest first.
func Timeline(f *api.NodeFence) []Entry {
	status, entries := f.Status, []Entry{}
	add := func(at *metav1.MicroTime, e Entry) {
		if at != nil {
			e.At, e.Step, e.Job, e.Message = at.UTC(), console.Clean(e.Step), console.Clean(e.Job), console.Clean(e.Message)
			entries = append(entries, e)
		}
	}
	if f.Spec.Triggered {
		add(status.LastHeardAt, Entry{Event: LastHeard})
		add(status.SuspectedAt, Entry{Event: Suspected, Message: f.Spec.Reason})
		grace := Entry{Event: Grace, Until: timeOf(status.StartedAt)}
		if status.StartedAt == nil {
			grace.Outcome = running
		}
		if status.StartedAt != nil || status.Phase == api.PhaseSuspected {
			add(status.SuspectedAt, grace)
		}
	} else {
		add(status.SuspectedAt, Entry{Event: Requested, Message: f.Spec.Reason})
	}
	for _, w := range status.Waits {
		e := Entry{Event: Blocked, Until: timeOf(w.Until), Message: w.Message}
		if w.Until == nil {
			e.Outcome = running
		}
		add(&w.Since, e)
	}
	if c := status.Confirmation; c != nil {
		add(&c.SeenAt, Entry{Event: Confirmed, Outcome: string(c.State), Message: "by " + c.By})
	}
	for _, i := range f.Spec.Interventions {
		if event := interventionEvents[i.Verb]; event != "" {
			add(new(metav1.NewMicroTime(i.At.Time)), Entry{Event: event, Message: strings.TrimSpace(i.Step + " by " + cmp.Or(i.By, "someone"))})
		}
	}
	add(status.ReleasedAt, Entry{Event: Released, Message: "proof: " + string(status.Proof)})
	add(status.ReturnedAt, Entry{Event: Returned})
	add(status.RecoveringAt, Entry{Event: Recovering})
	for _, s := range status.Steps {
		told := false
		for _, a := range s.Attempts {
			e := Entry{Event: StepRun, Step: s.Name, Job: a.Job, Until: timeOf(a.FinishedAt), Outcome: string(a.Outcome), Message: a.Message}
			if a.Outcome == "" {
				e.Outcome = running
			}
			add(&a.StartedAt, e)
			told = a.Outcome == api.AttemptSucceeded && s.State == api.StepSucceeded || s.State == api.StepFailed && a.Message == s.Message
		}
		if !told {
			add(s.FinishedAt, Entry{Event: StepRun, Step: s.Name, Outcome: string(s.State), Message: s.Message})
		}
	}
	add(status.EndedAt, Entry{Event: Ended, Outcome: string(status.Outcome)})
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

// Running reports whether the entry is still to end.
func (e Entry) Running() bool { return e.Outcome == running }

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
