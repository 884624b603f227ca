package incident

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Summary is a fence in the output of -o.
type Summary struct {
	Name string `json:"name"`
	Node string `json:"node"`
	Plan string `json:"plan,omitempty"`
	// Triggered is false for a fence that was asked for.
	Triggered bool `json:"triggered"`
	DryRun    bool `json:"dryRun"`
	// TakesBack names the lost fence whose marks on the Node this one takes back.
	TakesBack string `json:"takesBack,omitempty"`
	// Phase is empty until a controller has taken the fence up.
	Phase   api.Phase `json:"phase,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Step    string    `json:"step,omitempty"`
	Attempt string    `json:"attempt,omitempty"`
	// LastError is what a device last said of a failure, if its step has not succeeded since.
	LastError *DeviceError     `json:"lastError,omitempty"`
	Proof     api.ProofKind    `json:"proof,omitempty"`
	Stalled   bool             `json:"stalled"`
	Outcome   api.FenceOutcome `json:"outcome,omitempty"`
	CreatedAt time.Time        `json:"createdAt"`
	EndedAt   time.Time        `json:"endedAt,omitzero"`
}

// Summarize sums a fence up.
func Summarize(f *api.NodeFence) Summary {
	s := f.Status
	return Summary{
		Name: f.Name, Node: f.Spec.NodeName, Plan: console.Clean(PlanName(f)), Triggered: f.Spec.Triggered, DryRun: fence.Of(f).Dry(), TakesBack: console.Clean(fence.Of(f).TakesBack()),
		Phase: s.Phase, Reason: console.Clean(s.Reason), Message: console.Clean(s.Message), Step: console.Clean(s.Step),
		Attempt: console.Clean(s.Attempt), Proof: s.Proof, Stalled: fence.Of(f).Stalled(), Outcome: s.Outcome,
		LastError: lastError(f), CreatedAt: f.CreationTimestamp.UTC(), EndedAt: timeOf(s.EndedAt),
	}
}

func timeOf(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// State gives, for example, "Held (Budget) at power".
func (s Summary) State() string {
	state := cmp.Or(string(s.Phase), "Not taken up yet")
	if s.TakesBack != "" && s.Outcome == api.OutcomeCancelled && !s.Stalled {
		return "Marks taken back"
	} else if s.TakesBack != "" && s.Phase == api.PhaseCancelled {
		state = "Taking back marks"
	}
	if s.Reason != "" && s.Reason != state {
		state += " (" + s.Reason + ")"
	}
	if s.Step != "" {
		state += " at " + s.Step
	}
	if s.Reason == api.ReasonRetrying {
		state += ", attempt " + s.Attempt
	}
	return state
}

// Ink colours a page by how the fence stands.
func (s Summary) Ink(p console.Page) console.Page {
	switch {
	case s.Phase == api.PhaseGaveUp:
		return p.In(p.Bad)
	case s.Stalled:
		return p.In(p.Warn)
	case s.Outcome == api.OutcomeRecovered:
		return p.In(p.Good)
	}
	return p
}

// Print writes the state after lead, and the message below it.
func (s Summary) Print(p console.Page, lead string) {
	s.Ink(p).Hang(lead, s.State())
	if s.Message != "" {
		p.Hang(console.Pad("", min(len(lead), 24)), s.Message)
	}
}

// PrintFields writes the fence as two fields.
func (s Summary) PrintFields(p console.Page, now time.Time) {
	s.PrintName(p, now)
	s.Print(p, console.Label("State"))
	if e := s.LastError; e != nil && !strings.Contains(s.Message, strings.TrimSuffix(e.Message, ".")) {
		p.In(p.Bad).Fieldf("Last error", "%s: %s", e.Step, e.Message)
	}
}

// PrintName writes the first of them.
func (s Summary) PrintName(p console.Page, now time.Time) {
	origin, when := "requested", fmt.Sprintf("%s ago", console.Duration(now.Sub(s.CreatedAt)))
	if s.Triggered {
		origin = "triggered"
	} else if s.TakesBack != "" {
		origin = "posted for lost marks"
	}
	if s.Plan != "" && s.TakesBack == "" {
		when += ", plan " + s.Plan
	}
	label := "Fence"
	if s.Outcome != "" {
		label = "Last fence"
	}
	p.Fieldf(label, "%s, %s %s", s.Name, origin, when)
}
