package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const dryRunWords = "dry run"

// Summary says in a few words what the fence has done.
func Summary(f *situation.OfFence) string {
	status := f.Status
	switch {
	case f.Dry():
		var names []string
		// A dry run skips the `on` of a reboot, which a real one would run.
		ran := func(s *fence.Step) bool { return s != nil && s.State == api.StepSucceeded }
		for _, s := range f.Steps(func(s *fence.Step) bool {
			return fence.BeforeRecovery(s) && (ran(s) || s.State == api.StepSkipped && ran(f.Step(s.Reverses)))
		}) {
			names = append(names, s.Name)
		}
		return dryRunWords + ": would have run " + cmp.Or(strings.Join(names, ", "), "nothing")
	case f.TakesBack() != "":
		return "taking back what the lost fence " + f.TakesBack() + " left on the Node"
	case status.Shares != "":
		return "answered by the fence " + status.Shares + ", which it overlapped"
	case status.ReleasedAt != nil:
		return releaseSummary(f)
	case f.Any(func(s *fence.Step) bool { return s.Effect == api.EffectRelease && s.Changed }):
		return "the release began and did not finish"
	case f.FencesNode() && f.Any(func(s *fence.Step) bool { return s.Effect == api.EffectRelease }):
		return "nothing was released"
	case slices.ContainsFunc(f.Steps(fence.BeforeRecovery), func(s *fence.Step) bool { return fence.Unfinished(s) || f.Blocks(s) }):
		return "some steps have not run"
	}
	return "the steps have run"
}

// releaseSummary says "released" only of a node whose workloads are all gone.
func releaseSummary(f *situation.OfFence) string {
	status, when := f.Status, ""
	if status.LastHeardAt != nil && f.Spec.Triggered {
		when = fmt.Sprintf(" %s after the last heartbeat", status.ReleasedAt.Sub(status.LastHeardAt.Time).Round(100*time.Millisecond))
	}
	if s := f.First(func(s *fence.Step) bool { return s.Effect == api.EffectRelease && s.Outputs["staying"] != "" }); s != nil {
		return fmt.Sprintf("out of service%s, but these pods did not move: %s", when, fence.Clip(string(s.Outputs["staying"])))
	}
	return "released" + when
}

// lastMessage is the message of a fence that has recovered.
func (f Of) lastMessage() string {
	opening := Summary(f.OfFence)
	if f.TakesBack() != "" {
		opening = "the fence " + f.TakesBack() + " was lost"
	} else if f.Status.Outcome == api.OutcomeCancelled {
		opening = "cancelled"
	}
	switch later := f.First(func(s *fence.Step) bool { return s.Stage == api.StageUndo && fence.Unfinished(s) }); {
	case f.Status.Outcome == api.OutcomeNodeDeleted:
		return f.Status.Message
	case f.Dry():
		return opening
	case later != nil && f.Step(later.Reverses).UndoAt != nil:
		return fmt.Sprintf("%s; %s stays until %s", opening, later.Reverses, f.Step(later.Reverses).UndoAt.UTC().Format(time.RFC3339))
	}
	if s := f.First(func(s *fence.Step) bool {
		return s.Stage == api.StageRecovery && s.State == api.StepFailed && len(f.FallbackOf(s)) == 0
	}); s != nil {
		return fence.ClipLong(fmt.Sprintf("%s; the recovery step %s failed, so do that yourself: %s", opening, s.Name, s.Message))
	}
	if s := f.First(f.leftCutOff); s != nil {
		return fmt.Sprintf("%s; %s is still off, because the plan has no on for it: switch it on yourself", opening, s.Name)
	}
	if s := f.First(cutShort); s != nil {
		return fmt.Sprintf("%s; %s had begun and has no undo, so its change may still come; the rest is put back", opening, s.Name)
	}
	if f.Node != nil && slices.ContainsFunc(f.Node.Marks(), func(mark facts.Mark) bool { return mark.Fence != f.Holder() }) {
		return opening + "; all that this fence did is put back"
	}
	return opening + "; everything is put back"
}

// cutShort reports whether a step asked for a change that nothing takes back, and was not seen through.
func cutShort(s *fence.Step) bool {
	return s.Changed && s.Effect == api.EffectDisrupt && s.Undo == "" && s.State != api.StepSucceeded
}

// leftCutOff reports whether a step switched off something that the node can return without, such as a SAN port.
func (f Of) leftCutOff(s *fence.Step) bool {
	return s.Changed && s.Action == "off" && s.Effect == api.EffectDisrupt && s.Undo == "" &&
		!f.Any(func(on *fence.Step) bool {
			return on.Agent == s.Agent && f.SwitchesOn(on) && on.State == api.StepSucceeded
		})
}

// confirmNote says what became of a confirm that has not led to a release.
func (f Of) confirmNote() string {
	c := f.Status.Confirmation
	switch {
	case c == nil || f.Spec.Confirm == nil || f.Status.ReleasedAt != nil || f.Recovering() || f.Ended():
		return ""
	case c.State == api.ConfirmationRefused:
		return "the confirm was refused, because the node was heard from after it"
	case c.State == api.ConfirmationLapsed:
		return "the confirm has lapsed"
	case f.NextRelease() == nil || f.Dry():
		return "the confirm does nothing, because no release is due"
	case !f.Confirmed():
		return fmt.Sprintf("the confirm counts once the node has been silent for %s", f.Settings.LeaseTimeout)
	}
	return ""
}

// GiveUp is the wait of a step that has no tries left.
func GiveUp(f *situation.OfFence, s *fence.Step) *fence.Wait {
	w := &fence.Wait{Kind: fence.HasGivenUp, Reason: api.ReasonStepFailed, Jobs: fence.Watching}
	if f.Spec.Triggered || f.Status.WasSilent {
		w.Recovery = fence.IfTriggerClears
	}
	outlook, advice := "", "mend the cause and "+f.Command("retry")
	switch {
	case s.Resumes && f.Overdue(s):
		advice = "make sure that nobody is at work on the machine and " + f.Command("retry")
	case s.Resumes && !f.Dry() && (!s.Refused || s.AskAgainAt != nil):
		outlook = " It is tried again if the fault clears."
		if until := f.GoesOnUntil(s); !until.IsZero() {
			outlook = " It is tried again if its device answers before " + until.UTC().Format(time.TimeOnly) + " UTC."
		}
	}
	if s.WrongDevice {
		w.Reason = api.ReasonWrongDevice
	}
	if !f.Dry() && !f.Cancelled() && fence.BeforeRecovery(s) && s.Effect != api.EffectRelease && f.NextRelease() != nil && (!s.WrongDevice || f.Silent()) {
		advice = "either " + advice + ", or " + f.ConfirmHint()
	}
	w.Message = fmt.Sprintf("%s gave up: %s.%s To go on, %s", s.Name, strings.TrimSuffix(s.Message, "."), outlook, advice)
	return w
}

// OnHold is the wait of a fence with spec.hold.
func OnHold(f *situation.OfFence) *fence.Wait {
	if f.DeletionTimestamp != nil {
		return &fence.Wait{Reason: api.ReasonAwaitingNode, Jobs: fence.Idle, Recovery: fence.IfWell, NeedsPerson: true, Message: "deleted while on hold; " + f.LeftToPeople()}
	}
	return &fence.Wait{Phase: api.PhaseFenced, Reason: api.ReasonHold, Jobs: fence.Idle, Message: "held as it is by spec.hold; to put everything back, " + f.Command("cancel")}
}

// slowUndo is how long an undo may wait for something before it counts as blocked.
const slowUndo = 5 * time.Minute

// Undoing words a wait of the recovery.
func Undoing(f *situation.OfFence, w *fence.Wait) *fence.Wait {
	s := w.Step
	if w.Kind == fence.AtWork {
		w.Phase = api.PhaseRecovering
	}
	slow := s.State == api.StepRunning && f.Timers.Reached(s.StartedAt.Add(slowUndo))
	if s.Stage == api.StageUndo && w.Kind == fence.AtWork && (fence.Stuck(s) || slow) {
		w.Reason, w.NeedsPerson = api.ReasonUndoBlocked, true
		w.Message = fmt.Sprintf("%s is blocked, and keeps trying: %s. To go on, mend the cause and %s", s.Name, strings.TrimSuffix(lastWord(s), "."), f.Command("retry"))
	}
	return w
}

func lastWord(s *fence.Step) string {
	for _, a := range slices.Backward(s.Attempts) {
		if s.Message == "" && a.Message != "" {
			return a.Message
		}
	}
	return cmp.Or(s.Message, "its agent has said nothing")
}
