package attempts

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/permit"
	"github.com/nodefence/nodefence/controller/internal/progress"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	// lostAfter is how long an executor may go without a keepalive.
	lostAfter = 3 * permit.KeepaliveEvery
	// lastWords is how long to wait for the result of a Job that was dismissed, or whose pod has ended.
	lastWords    = 5 * time.Second
	keptAttempts = 8
)

// Absorb brings what the executors have reported into the fence's status.
func (f *Of) Absorb() {
	if !f.Managed() {
		return
	}
	for _, s := range f.Steps(func(s *fence.Step) bool { return len(s.Open) > 0 }) {
		for i := range s.Open {
			if job, a := &s.Open[i], f.Attempts[s.Open[i].Name]; a != nil {
				f.absorbAttempt(s, job, a)
			} else if job.Permitted {
				f.absorbVanished(s, job)
			}
		}
	}
	f.progress.ForgetVoidProof()
	f.progress.ListUndos()
}

func (f *Of) absorbAttempt(s *fence.Step, job *notes.OpenJob, a *attemptapi.FenceAttempt) {
	status := a.Status
	job.Dismissed = job.Dismissed || a.Spec.Dismissed
	if status.Claimed && !job.Permitted {
		return // the cached fence is older than the attempt
	}
	s.Changed = s.Changed || status.Acted || status.Result != nil && status.Result.Changed && !f.Dry()
	if s.Changed && status.Acted && s.Effect == api.EffectRelease && s.Agent != situation.PlainRelease.Agent && a.Spec.Task.Agent == situation.PlainRelease.Agent {
		situation.MakePlain(s)
	}
	if status.Claimed && !job.Recorded {
		f.begin(s, job)
		if status.Acted && s.Effect == api.EffectStop && s.Stage == api.StageFence && (!f.HoldsOff(s) || f.Status.ReleasedAt == nil) {
			// A heartbeat from before this off is no return. Taken for one, it would let a second fence switch the
			// machine off again as it boots.
			f.Status.StoppedHeartbeat, f.Status.ReturnedAt = "", nil
		}
		if status.Result != nil {
			f.absorbResult(s, job, status.Result, status.Acted)
			// While two Nodes have one UUID, the device may be the other's.
			if f.Spec.Check && f.OwnUUID {
				s.SeenOn = evidence.Sighting(a.Spec.Task.Revision, status.Result)
			}
		} else if status.Progress != "" && fence.Unfinished(s) {
			s.Message = status.Progress
		}
	}
	if r := status.Reading; r != nil && s.Proves && !job.Dismissed {
		keepOutputs(s, r)
	}
	if !job.Dismissed || status.Claimed && !job.Recorded {
		if why := f.whyLost(a); why != "" {
			f.absorbLoss(s, job, a, why)
		}
	}
	if job.Permitted && !job.Settled {
		f.settle(s, job, a)
	}
}

// begin notes that an attempt has been claimed.
func (f *Of) begin(s *fence.Step, job *notes.OpenJob) {
	if slices.ContainsFunc(s.Attempts, func(a api.Attempt) bool { return a.Job == job.Name }) {
		return
	}
	s.Attempts = append(s.Attempts[max(0, len(s.Attempts)-keptAttempts+1):], api.Attempt{Job: job.Name, StartedAt: *f.permittedAt(job)})
	s.StartedAt = cmp.Or(s.StartedAt, f.permittedAt(job))
	if fence.Unfinished(s) {
		s.State, s.Message, s.RetryAt = api.StepRunning, "", nil
	}
}

// permittedAt dates the start of an attempt, which may be over by the time that it is noted.
func (f *Of) permittedAt(job *notes.OpenJob) *metav1.MicroTime {
	if a := f.Attempts[job.Name]; a != nil && a.Spec.Permit != nil && a.Spec.Permit.Issued.Controller == f.Controller {
		return situation.MicroTime(time.UnixMicro(a.Spec.Permit.Issued.Micros))
	}
	return f.StampNow()
}

// close notes an attempt's outcome, and reports whether its step is still waiting for one.
func (f *Of) close(s *fence.Step, job *notes.OpenJob, outcome api.AttemptOutcome, message string) bool {
	f.begin(s, job)
	job.Recorded = true
	a := &s.Attempts[slices.IndexFunc(s.Attempts, func(a api.Attempt) bool { return a.Job == job.Name })]
	a.FinishedAt, a.Outcome, a.Message = f.StampNow(), outcome, fence.Clip(message)
	if !fence.Unfinished(s) {
		return false
	}
	s.State, s.Message = api.StepPending, a.Message
	return true
}

// keepOutputs lets an agent tell its later calls, which may be in other Jobs, what it has learnt of its device.
func keepOutputs(s *fence.Step, r *attemptapi.Report) {
	if len(r.Outputs) > 0 {
		s.Outputs = r.Outputs
	}
}

func (f *Of) absorbResult(s *fence.Step, job *notes.OpenJob, r *attemptapi.Report, acted bool) {
	// A prover stays to be asked again.
	job.Dismissed = job.Dismissed || r.Outcome != api.AttemptSucceeded || !s.Proves
	keepOutputs(s, r)
	if !f.close(s, job, r.Outcome, r.Message) {
		return
	}
	f.progress.NoteAnswer(s, r)
	switch {
	case r.Outcome == api.AttemptSucceeded:
		f.progress.Succeed(s, r)
	case r.Outcome == api.AttemptNotYet || r.Outcome == api.AttemptAborted:
		s.RetryAt = situation.MicroTime(f.Now.Add(timers.Poll))
		if r.Outcome == api.AttemptNotYet && s.Effect == api.EffectRelease {
			f.progress.VoidProof(s, r.Message)
		}
	case r.Outcome == api.AttemptFatal && (r.Unsent || s.Proves || f.SwitchesPower(s)):
		f.progress.Fail(s, r.Message, progress.Refused)
	case r.Outcome == api.AttemptFatal:
		f.progress.Fail(s, r.Message, progress.Final)
	case acted:
		f.progress.Fail(s, r.Message, progress.Ignored)
	default:
		f.progress.Fail(s, r.Message, progress.Unanswered)
	}
}

// whyLost returns why an executor will not be heard from again, or "".
func (f *Of) whyLost(a *attemptapi.FenceAttempt) string {
	job := f.Jobs[a.Name]
	switch {
	case f.Blind:
		f.Timers.WakeIn(timers.Poll)
	case job.Unfit && (job.Node != f.Spec.NodeName || f.Silent()):
		return "its node, " + job.Node + ", is down"
	case job.Outdated:
		return "no node would take it, and one would take a new Job"
	case job.Ended && f.Timers.Lasted(jobEnded.Of(a.Name), timers.Poll):
		return cmp.Or(job.Problem, "its pod ended without a result")
	case a.Status.Executor != "" && f.Timers.Reached(f.Now.Add(lostAfter-job.Quiet)):
		return "its executor stopped answering"
	}
	return ""
}

// absorbLoss gives a Job up. One that was never claimed costs no retry.
func (f *Of) absorbLoss(s *fence.Step, job *notes.OpenJob, a *attemptapi.FenceAttempt, why string) {
	job.Dismissed = true
	message := "the Job " + job.Name + " was lost: " + why
	switch {
	case a.Status.Claimed && !job.Recorded:
		// The dismissal is version-checked, so only it shows that the cache is not just late with the result.
		if a.Spec.Dismissed && f.close(s, job, api.AttemptLost, message) {
			f.progress.Fail(s, message, progress.Unanswered)
		}
	case fence.Unfinished(s) && f.Jobs[job.Name].Problem != "" && f.Jobs[job.Name].Ended:
		// A pod that fails as it starts would otherwise be replaced in a tight loop.
		s.Message, s.RetryAt = fence.Clip(message), situation.MicroTime(f.Now.Add(min(time.Duration(s.Jobs)*timers.Poll, progress.LongestBackoff)))
	}
}

// absorbVanished deals with a permitted attempt that someone deleted. It may have acted, so it is taken to have.
func (f *Of) absorbVanished(s *fence.Step, job *notes.OpenJob) {
	wanted := !job.Dismissed
	job.Dismissed = true
	if job.Settled {
		return
	}
	// Except a power-off: that guess could switch on a machine which someone else switched off. A watchdog's `on`
	// only lifts this fence's bar, and Metal3's its hold.
	s.Changed = s.Changed || f.Changes(s) && (s.Effect != api.EffectStop || f.Resets(s) || f.HoldsOff(s))
	if message := "the FenceAttempt " + job.Name + " was deleted"; !job.Recorded && f.close(s, job, api.AttemptLost, message) && wanted {
		f.progress.Fail(s, message, progress.Unanswered)
	}
	job.Settled = f.lapsed(s, job)
}

// settle works out whether a permitted Job can still have an effect.
func (f *Of) settle(s *fence.Step, job *notes.OpenJob, a *attemptapi.FenceAttempt) {
	switch r := a.Status.Result; {
	case r != nil:
		// A command to a device that was sent and not seen to work may yet work.
		pending := a.Status.Acted && r.Outcome != api.AttemptSucceeded && (s.Effect == api.EffectStop || s.Action == "off" || f.SwitchesOn(s))
		job.Settled = !pending || f.Timers.Lasted(jobAnswered.Of(job.Name), f.Settings.CommandMargin)
	case !a.Spec.Dismissed:
	case !a.Status.Claimed:
		job.Recorded, job.Settled = true, true
	default:
		if !job.Recorded && f.Timers.Lasted(jobDismissed.Of(job.Name), lastWords) {
			f.close(s, job, api.AttemptLost, "the Job "+job.Name+" was told to stop, and did not answer")
		}
		job.Settled = f.lapsed(s, job) && job.Recorded
	}
}

func (f *Of) lapsed(s *fence.Step, job *notes.OpenJob) bool {
	return f.Timers.Lasted(jobDismissed.Of(job.Name), permit.Lifetime+f.Settings.CommandMargin) || !f.Changes(s)
}
