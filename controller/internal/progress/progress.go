// Package progress keeps the books of a fence's steps: which have succeeded, failed or given up, and which go on again.
package progress

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// Of changes one fence's steps.
type Of struct {
	*situation.OfFence
	evidence evidence.Of
}

// New returns the progress of a fence.
func New(f *situation.OfFence) Of { return Of{f, evidence.Of{OfFence: f}} }

// Freeze copies a plan into the fence's status.
func (f Of) Freeze(p *plan.Plan) {
	f.Status.Plan = p.DeepCopy()
	f.Status.Plan.DryRun = f.WouldBeDry(p)
	f.Status.ObservedRetry = f.Spec.Retry
	if heard := facts.Later(f.Kubelet().HeardAt, f.Keeper.HeardAt); !heard.IsZero() {
		f.Status.LastHeardAt = situation.MicroTime(heard)
	}
	for _, planned := range p.Steps {
		if s := (fence.Step{PlannedStep: *planned.DeepCopy(), State: api.StepPending}); !f.Spec.Check || fence.Checkable(&s) {
			// Whoever asks for a hold must not be told that the machine stays off while Metal3 may switch it on.
			s.Optional = s.Optional && (!f.Spec.Hold || !f.HoldsOff(&s))
			f.Status.Steps = append(f.Status.Steps, s)
		}
	}
	if f.Spec.Check {
		f.Status.Checked = f.CheckedRevision()
	}
}

// CheckedRevision changes with anything that a check's Jobs are given.
func (f Of) CheckedRevision() string {
	var parts []string
	for _, s := range f.Steps(func(s *fence.Step) bool { return !f.RuledOut(s) }) {
		t, _ := f.Task(s)
		parts = append(parts, s.Name, t.Revision)
	}
	return situation.Digest(12, parts...)
}

// Finish ends a step.
func (f Of) Finish(s *fence.Step, state api.StepState, message string) {
	s.State, s.Message, s.FinishedAt, s.RetryAt = state, fence.Clip(message), f.StampNow(), nil
}

// Succeed ends a step with its agent's success, unless that is not to be believed.
func (f Of) Succeed(s *fence.Step, r *attemptapi.Report) {
	f.Finish(s, api.StepSucceeded, r.Message)
	s.Refused, s.Refusals, s.AskAgainAt, s.Revision, s.Until = false, 0, nil, "", nil
	if f.Spec.Check {
		f.judgeCheck(s, r)
	} else if fence.Proves(s) && r.Observed == attemptapi.Stopped && f.evidence.Distrusts(s) {
		f.WrongDevice(s, evidence.Distrusted)
	}
	if f.Dry() {
		return
	}
	if after := r.UndoAfter.Or(0); after > 0 {
		s.UndoAt = situation.MicroTime(f.Now.Add(after))
	}
	if s.Effect == api.EffectRelease {
		f.Status.ReleasedAt = cmp.Or(f.Status.ReleasedAt, f.StampNow())
		for _, passed := range f.StepsBefore(s) {
			if fence.Unfinished(passed) {
				f.Finish(passed, api.StepSkipped, "not needed: the workloads were released first")
			}
		}
	}
}

// judgeCheck says whether the device is known to be this node's, and fails one whose "off" could not be proof.
func (f Of) judgeCheck(s *fence.Step, r *attemptapi.Report) {
	if s.Unverified = !r.Verified && s.Agent != plan.ManualAgent; r.Verified {
		s.Message = fence.Clip(s.Message + "; its identity matches the node's")
	} else if s.Unverified {
		s.Message = fence.Clip(s.Message + "; its identity was not verified")
	}
	switch took := r.Took.Or(0); {
	case f.Node == nil:
	case r.Observed == attemptapi.Stopped && f.evidence.Distrusts(s):
		f.WrongDevice(s, evidence.Distrusted)
	case f.Unasked() && f.evidence.CutAnother(s):
		f.WrongDevice(s, f.evidence.CutAnotherHint())
	case fence.Proves(s) && took >= f.Settings.ProofLifetime:
		f.Fail(s, fmt.Sprintf("a reading took %s, so it would be too old to be proof: make the device answer sooner, or raise proof_lifetime from %s, "+
			"though not above the time that the machine takes to boot", took.Round(time.Second), f.Settings.ProofLifetime), Final)
	case r.Observed == attemptapi.Stopped && !f.Unreachable():
		s.OffAt = string(f.Heartbeat)
	}
}

// VoidProof starts the proof again, because the release looked for itself and did not like what it saw.
func (f Of) VoidProof(release *fence.Step, why string) {
	for _, s := range evidence.Provers(f.evidence.ProofSet(release)) {
		if s.State == api.StepSucceeded && s.Effect == api.EffectObserve {
			f.Reopen(s, why)
		} else if job := fence.CurrentJob(s); job != nil {
			job.Dismissed = true
		}
	}
}

// Reopen takes back a step's success, because what it proved no longer holds.
func (f Of) Reopen(s *fence.Step, why string) {
	failures := s.Failures
	f.Restart(s)
	s.Failures, s.Message = failures, fence.Clip(why)
}

// WrongDevice gives a step up for its fallback, and believes its device no more.
func (f Of) WrongDevice(s *fence.Step, why string) {
	f.Fail(s, why, Final)
	s.Refused, s.WrongDevice = true, true
	for _, b := range f.FallbackOf(s) {
		f.Restart(b)
	}
}

// ForgetVoidProof stops showing a proof that was taken back before any release could rest on it.
func (f Of) ForgetVoidProof() {
	used := f.Any(func(s *fence.Step) bool {
		return s.Effect == api.EffectRelease && (s.Changed || s.State == api.StepSucceeded || fence.Unsettled(s))
	})
	reopened := f.Any(func(s *fence.Step) bool { return fence.Proves(s) && fence.Unfinished(s) && len(s.Attempts) > 0 })
	if reopened && !used && f.Status.Proof != api.ProofConfirmed {
		f.Status.Proof, f.Status.Proofs = "", nil
	}
}

// ListUndos adds an undo for each step that has changed something.
func (f Of) ListUndos() {
	for _, s := range f.Steps(func(s *fence.Step) bool { return s.Changed || s.Reverses != "" }) {
		undo := s.PlannedStep
		switch {
		case s.Changed && s.Undo != "" && (fence.BeforeRecovery(s) || s.UndoAt != nil):
			undo.Action, undo.Reverses = s.Undo, s.Name
		case f.Recovering() && fence.BeforeRecovery(s) && s.Reverses != "" && s.State != api.StepSucceeded && f.Step(s.Reverses).Changed:
			// The `on` of a reboot that never ran.
		default:
			continue
		}
		f.ListUndo(undo)
	}
}

// ListUndo adds a step that runs this action, unless what it reverses has one.
func (f Of) ListUndo(undo api.PlannedStep) {
	if f.Any(func(u *fence.Step) bool { return u.Stage == api.StageUndo && u.Reverses == undo.Reverses }) {
		return
	}
	name := "undo/" + undo.Reverses
	f.Status.Steps = append(f.Status.Steps, fence.Step{State: api.StepPending, PlannedStep: api.PlannedStep{
		Name: name[:min(len(name), 253)], Stage: api.StageUndo, Agent: undo.Agent, Action: undo.Action, Effect: api.EffectRestore,
		Reverses: undo.Reverses, Retries: f.Settings.Retries, Timeout: undo.Timeout, Source: undo.Source,
	}})
}
