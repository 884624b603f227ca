package core

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// notice takes in what has happened to an open fence, which may end it, or put an undo before all else.
func (f *incident) notice() *fence.Wait {
	f.noticeTrigger()
	f.noticePatience()
	f.noticePeople()
	f.noticeWatchdog()
	f.noticeReturn()
	f.noticeConfirm()
	f.noticeMetal3()
	if outcome, why := f.needless(); outcome != "" {
		return f.end(outcome, why)
	}
	if w := f.undoWhatIsDue(); w != nil || f.Cancelled() {
		return w
	}
	f.share()
	f.noticeReadings()
	f.skipToRelease()
	if f.NextRelease() != nil && f.Confirmed() {
		f.start()
	}
	return nil
}

func (f *incident) noticeTrigger() {
	if v := f.TriggerValue(); v.Clear && (f.Started() || f.Cancelled()) {
		f.Status.Interrupted = true
	}
	if !f.Spec.Triggered && f.Kubelet().Exists && f.Silent() {
		f.Status.WasSilent = true
	}
}

// noticePatience keeps what the patience rests on.
func (f *incident) noticePatience() {
	if !f.Spec.Triggered {
		return
	}
	if f.evidence.ShutdownAnnounced() {
		f.Status.ShutdownReport = f.Heartbeat.Report()
	}
	f.evidence.KeepUnreadyTimers()
}

// noticePeople notes when a person last had a say. Whoever lifts a hold or edits the fence expects it to go on.
func (f *incident) noticePeople() {
	status := &f.Status
	attended := f.PausedBecause() != "" || f.Node.InMaintenance || slices.ContainsFunc(f.node.fences, (*incident).Holding)
	edited := slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.ObservedGeneration != f.Generation })
	if edited || status.Attended && !attended && !f.PauseRanOut() {
		status.AttendedAt = f.After(0)
	}
	status.Attended = attended
}

// markStopped notes the heartbeat after which any other means that the node is back.
func (f *incident) markStopped() {
	f.Status.StoppedHeartbeat, f.Status.ReturnedAt = string(f.Heartbeat), nil
}

// noticeReturn ends the stop-and-release for good once a node that was taken to be off is heard from.
func (f *incident) noticeReturn() {
	stopped := facts.Heartbeat(f.Status.StoppedHeartbeat)
	if stopped == "" || f.Returned() || !f.Heartbeat.After(stopped) {
		return
	}
	if f.Any(func(s *fence.Step) bool { return s.Effect == api.EffectStop && fence.InFlight(s) }) {
		return // an off may be about to end this return
	}
	f.Status.ReturnedAt = f.StampNow()
	passed := f.Steps(f.barredBy)
	if release := f.NextRelease(); release != nil && (release.ReachedAt != nil || len(passed) > 0) {
		passed = append(append(f.StepsBefore(release), release), f.FallbackOf(release)...)
	}
	// A step that has failed blocks only once its fallback is skipped.
	for _, s := range slices.Backward(passed) {
		if fence.Unfinished(s) || f.Blocks(s) {
			f.progress.Finish(s, api.StepSkipped, "the node came back first")
		}
	}
}

// ConfirmLifetime is how long a person's word stands as proof.
const ConfirmLifetime = 10 * time.Minute

func (f *incident) noticeConfirm() {
	given, seen := f.Spec.Confirm, f.Status.Confirmation
	if given == nil {
		if seen != nil && seen.State == api.ConfirmationStanding && f.NextRelease() != nil {
			f.Status.Confirmation = nil // taken back
		}
		return
	}
	if seen == nil || seen.By != given.By || !seen.At.Equal(&given.At) {
		seen = &api.Confirmation{Confirm: *given, State: api.ConfirmationStanding, SeenAt: *f.StampNow()}
		f.Status.Confirmation, f.Status.ConfirmedHeartbeat = seen, string(f.Heartbeat)
		if release := f.NextRelease(); release != nil && release.State != api.StepRunning {
			f.progress.Restart(release)
		}
	}
	if seen.State != api.ConfirmationStanding || f.NextRelease() == nil {
		return
	}
	from := seen.SeenAt.Time
	if seen.At.Time.Before(from) {
		from = seen.At.Time
	}
	switch {
	// spec.confirm.at is in whole seconds.
	case f.Heartbeat.After(facts.Heartbeat(f.Status.ConfirmedHeartbeat)) || facts.Later(f.Kubelet().HeardAt, f.Keeper.HeardAt).After(from.Add(time.Second)):
		seen.State = api.ConfirmationRefused
	case f.Timers.Reached(from.Add(ConfirmLifetime)):
		seen.State = api.ConfirmationLapsed
	case f.Keeper.Heard:
		f.Timers.WakeIn(timers.Poll) // a keeper's heartbeats bring no decision
	}
}

// needless returns how a fence that has changed nothing should end now, and why; or "".
func (f *incident) needless() (api.FenceOutcome, string) {
	switch without := f.canEndWithoutNode(); {
	case without && f.Cancelled():
		return api.OutcomeCancelled, "cancelled; nothing was changed"
	case without:
		return api.OutcomeNotNeeded, "its plan is gone, and nothing was changed"
	case !f.Spec.Triggered || f.Cancelled():
		return "", ""
	}
	switch current, v := f.CurrentPlan(), f.TriggerValue(); {
	case f.Dry() && current != nil && current.Broken == "" && !f.WouldBeDry(current):
		return api.OutcomeNotNeeded, "the dry run was switched off"
	case f.Ran() || f.Stopped() || !f.FencesNode() && f.Any(fence.InFlight):
		// A repair's first change can clear its trigger before the news of that change is here.
	case v.Clear:
		return api.OutcomeNotNeeded, "the trigger cleared, and nothing was changed"
	case v.Exempt != "":
		return api.OutcomeNotNeeded, v.Exempt + ", and nothing was changed"
	case !f.Started() && !f.matchesConfig():
		return api.OutcomeNotNeeded, "its config changed before it began"
	}
	return "", ""
}

// canEndWithoutNode reports whether a fence that has nothing to put back need not wait for its node, which would hold up an
// uninstall. A cancel spares the node from every plan, even one that is about to be applied again, so it lasts until
// the fence is deleted too and no trigger is left.
func (f *incident) canEndWithoutNode() bool {
	switch {
	case !f.Dry() && (f.Ran() || f.Stopped()):
		return false
	case !f.Spec.Triggered:
		return f.Cancelled()
	case !f.Cancelled():
		return f.Dry() && f.CurrentPlan() == nil
	}
	return f.DeletionTimestamp != nil && !slices.ContainsFunc(f.Plans, func(p *plan.Plan) bool { return p.Trigger != nil || p.Broken != "" })
}

func (f *incident) matchesConfig() bool {
	p := f.CurrentPlan()
	if p == nil {
		return false
	}
	outline := p.PlanStatus
	outline.DryRun = f.WouldBeDry(p)
	return same(&outline, f.Status.Plan) && slices.EqualFunc(p.Steps, f.Status.Steps, func(now api.PlannedStep, frozen fence.Step) bool {
		now.Source = frozen.Source
		return same(&now, &frozen.PlannedStep)
	})
}
