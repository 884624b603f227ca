package incident

import (
	"cmp"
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

// Timeline lists what has happened, oldest first. Entries of the same moment keep the order in which they are added.
func Timeline(f *api.NodeFence) []Entry {
	status, t := f.Status, timeline{}
	t.addStart(f)
	for _, w := range status.Waits {
		t.add(&w.Since, Entry{Event: Blocked, Message: w.Message}.until(w.Until))
	}
	if c := status.Confirmation; c != nil {
		t.add(&c.SeenAt, Entry{Event: Confirmed, Outcome: string(c.State), Message: "by " + c.By})
	}
	for _, i := range f.Spec.Interventions {
		if event := interventionEvents[i.Verb]; event != "" {
			t.add(new(metav1.NewMicroTime(i.At.Time)), Entry{Event: event, Message: strings.TrimSpace(i.Step + " by " + cmp.Or(i.By, "someone"))})
		}
	}
	t.add(status.ReleasedAt, Entry{Event: Released, Message: "proof: " + string(status.Proof)})
	t.add(status.ReturnedAt, Entry{Event: Returned})
	t.add(status.RecoveringAt, Entry{Event: Recovering})
	for _, s := range status.Steps {
		t.addStep(s)
	}
	t.add(status.EndedAt, Entry{Event: Ended, Outcome: string(status.Outcome)})
	slices.SortStableFunc(t, func(a, b Entry) int { return a.At.Compare(b.At) })
	return t
}

type timeline []Entry

// add leaves out what has not happened.
func (t *timeline) add(at *metav1.MicroTime, e Entry) {
	if at != nil {
		e.At, e.Step, e.Job, e.Message = at.UTC(), console.Clean(e.Step), console.Clean(e.Job), console.Clean(e.Message)
		*t = append(*t, e)
	}
}

func (t *timeline) addStart(f *api.NodeFence) {
	status := f.Status
	if !f.Spec.Triggered {
		t.add(status.SuspectedAt, Entry{Event: Requested, Message: f.Spec.Reason})
		return
	}
	t.add(status.LastHeardAt, Entry{Event: LastHeard})
	t.add(status.SuspectedAt, Entry{Event: Suspected, Message: f.Spec.Reason})
	if status.StartedAt != nil || status.Phase == api.PhaseSuspected {
		t.add(status.SuspectedAt, Entry{Event: Grace}.until(status.StartedAt))
	}
}

// addStep adds each attempt, and the step's own end unless the last attempt tells of that.
func (t *timeline) addStep(s api.StepStatus) {
	told := false
	for _, a := range s.Attempts {
		t.add(&a.StartedAt, Entry{Event: StepRun, Step: s.Name, Job: a.Job, Until: timeOf(a.FinishedAt), Outcome: cmp.Or(string(a.Outcome), running), Message: a.Message})
		told = a.Outcome == api.AttemptSucceeded && s.State == api.StepSucceeded || s.State == api.StepFailed && a.Message == s.Message
	}
	if !told {
		t.add(s.FinishedAt, Entry{Event: StepRun, Step: s.Name, Outcome: string(s.State), Message: s.Message})
	}
}

// until ends a wait then, or leaves it running.
func (e Entry) until(end *metav1.MicroTime) Entry {
	if e.Until = timeOf(end); end == nil {
		e.Outcome = running
	}
	return e
}

// Running reports whether the entry is still to end.
func (e Entry) Running() bool { return e.Outcome == running }
