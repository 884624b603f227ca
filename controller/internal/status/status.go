// Package status words a fence for people: its phase, conditions and sentences. It comes last, and no rule reads it back.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Of words one fence.
type Of struct {
	*situation.OfFence
	wait fence.Wait
}

// Write sets the fields that people read, given what the fence waits for.
func Write(f *situation.OfFence, w *fence.Wait) { Of{f, *w}.display() }

const sameWait timers.Kind = "the fence waits for the same thing"

func (f Of) display() {
	status, w := &f.Status, f.wait
	status.Phase, status.Step, status.Attempt = f.phase(), "", ""
	status.Type = f.Type()
	if s := w.Step; s != nil {
		status.Step, status.Attempt = s.Name, tries(s)
	}
	switch {
	case w.Reason != "":
		status.Reason, status.Message = w.Reason, w.Message
		if note := f.confirmNote(); note != "" {
			status.Message = note + "; " + status.Message
		}
		if f.Dry() && status.Plan != nil && !f.Spec.Check && !strings.HasPrefix(status.Message, dryRunWords) {
			status.Message = dryRunWords + ": " + status.Message
		}
		if status.Message != f.Stored.Status.Message {
			status.Message = fence.ClipLong(status.Message)
		}
	case f.Ended() && f.Recovering():
		status.Reason, status.Message = string(status.Outcome), f.lastMessage()
	case f.Ended():
		status.Reason = string(status.Outcome)
	}
	f.noteWait()
	f.setCondition(api.ConditionSucceeded, f.succeeded())
	f.setCondition(api.ConditionStalled, conditionStatus(f.stalled()))
}

// longWait is how long a wait with no end of its own may last before it counts as stalled.
const longWait = 10 * time.Minute

func (f Of) stalled() bool {
	w, was := f.wait, f.Stored.Status
	switch {
	case w.NeedsPerson || w.Kind != fence.AtWork || w.Phase == api.PhaseHeld:
		return true
	case f.Dry() || slices.Contains([]string{"", api.ReasonGrace, api.ReasonPatience, api.ReasonDelay, api.ReasonHold}, w.Reason):
		return false
	}
	limit := longWait
	if w.Step != nil {
		limit = max(limit, w.Step.Timeout.Or(0))
	} else if w.Reason == api.ReasonAwaitingNode {
		limit += f.Status.Plan.Recover.For.Or(0)
	}
	// A new leader takes the last one's word, or each change of leader would clear the alert.
	return f.Timers.Lasted(sameWait.Of(string(f.UID)+string(f.Status.Phase)+w.Reason+f.Status.Step), limit) ||
		was.Phase == f.Status.Phase && was.Reason == f.Status.Reason && was.Step == f.Status.Step && meta.IsStatusConditionTrue(was.Conditions, api.ConditionStalled)
}

func (f Of) phase() api.Phase {
	switch outcome := f.Status.Outcome; {
	case outcome == api.OutcomeRecovered:
		return api.PhaseRecovered
	case outcome == api.OutcomeCheckPassed || outcome == api.OutcomeCheckFailed:
		return api.PhaseChecked
	case f.Ended():
		return api.PhaseCancelled
	case f.Spec.Check:
		return api.PhaseChecking
	case f.Cancelled() && !f.Recovering():
		return api.PhaseCancelled
	case f.wait.Phase != "":
		return f.wait.Phase
	case f.wait.Kind == fence.IsBlocked:
		return api.PhaseHeld
	case f.wait.Kind == fence.HasGivenUp:
		return api.PhaseGaveUp
	case f.Recovering():
		return api.PhaseRecovering
	case !f.Started():
		return api.PhaseSuspected
	case f.Finished():
		return api.PhaseFenced
	}
	return api.PhaseFencing
}

func tries(s *fence.Step) string {
	if s.Stage == api.StageUndo {
		return fmt.Sprint(s.Failures + 1)
	}
	count := s.Failures
	if s.State != api.StepFailed {
		count++
	}
	return fmt.Sprintf("%d/%d", min(count, s.Retries+1), s.Retries+1)
}

func (f Of) succeeded() metav1.ConditionStatus {
	was := meta.IsStatusConditionTrue(f.Status.Conditions, api.ConditionSucceeded)
	switch outcome := f.Status.Outcome; {
	case was || outcome == api.OutcomeRecovered || outcome == api.OutcomeCheckPassed:
		return metav1.ConditionTrue
	case f.Ended() || f.Cancelled():
		return metav1.ConditionFalse
	case f.Spec.Check || f.Recovering():
		return metav1.ConditionUnknown
	case f.GaveUp():
		return metav1.ConditionFalse
	case f.Finished() || f.wait.Reason == api.ReasonHold:
		return metav1.ConditionTrue
	}
	return metav1.ConditionUnknown
}

func conditionStatus(is bool) metav1.ConditionStatus {
	if is {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

func (f Of) setCondition(kind string, status metav1.ConditionStatus) {
	meta.SetStatusCondition(&f.Status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: cmp.Or(f.Status.Reason, api.ReasonStarting), ObservedGeneration: f.Generation,
		LastTransitionTime: metav1.NewTime(f.Now.Truncate(time.Second)),
	})
}
