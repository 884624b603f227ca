package permit

import (
	"errors"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/text"
)

// work runs a claimed attempt to its result.
func (s *Session) work(now time.Time) Move {
	spec, status := s.seen.Spec, s.seen.Status
	s.reading = nil
	switch {
	case s.result != nil:
		s.expiredAt = time.Time{}
		return s.write(now, func(st *attemptapi.Status) { st.Result, st.Progress = s.result, "" })
	case s.call == Probe, s.call == Run && s.dismissed():
		return s.interrupt()
	case s.call == NoCall && now.Before(s.runAt) && spec.Permit != nil && !s.dismissed():
		return s.report(now).wakeBy(s.runAt)
	case s.call == Run && !s.wantsAct:
		return s.report(now)
	}
	// The agent is to be called, or asks to make a change. Either needs a valid permit.
	switch err := s.permitted(now); {
	case errors.Is(err, ErrWait):
		move := s.renew(now) // which sets expiredAt
		return move.wakeBy(s.expiredAt.Add(renewPatience))
	case err != nil && s.call == NoCall:
		s.conclude(attemptapi.Report{Outcome: api.AttemptAborted, Message: err.Error()})
		return s.work(now)
	case err != nil:
		return Move{}
	}
	s.expiredAt = time.Time{}
	if s.call == NoCall {
		return s.run(now)
	}
	if !status.Acted {
		return s.write(now, func(st *attemptapi.Status) { st.Acted = true })
	}
	return Move{}
}

func (s *Session) run(now time.Time) Move {
	if s.runs == 0 {
		s.firstRun = now
	}
	s.call, s.interrupted, s.runs = Run, false, s.runs+1
	return Move{Start: Run}
}

func (m Move) wakeBy(at time.Time) Move {
	m.Wake = facts.Sooner(m.Wake, at)
	return m
}

func (s *Session) report(now time.Time) Move {
	switch at := s.lastSent.Add(progressEvery); {
	case s.progress == s.seen.Status.Progress:
		return Move{}
	case now.Before(at):
		return Move{Wake: at}
	}
	return s.write(now, func(st *attemptapi.Status) { st.Progress = s.progress })
}

func (s *Session) permitted(now time.Time) error {
	switch {
	case s.over() != "" || s.dismissed() || s.seen.Spec.Permit == nil:
		return errRevoked
	case s.left(now) > 0:
		return nil
	case !s.expiredAt.IsZero() && now.Sub(s.expiredAt) >= renewPatience:
		return errNoRenewal
	}
	return ErrWait
}

// Proceed answers an agent that is about to make a change, with how long it may go on. The first yes comes only
// after the attempt says Acted, so whatever happens next, the controller knows what to put back.
func (s *Session) Proceed(now time.Time) (time.Duration, error) {
	if s.call != Run || s.seen != nil && (s.seen.Spec.Task.DryRun || s.seen.Spec.Task.Effect == api.EffectObserve) {
		return 0, errReadOnly
	}
	err := s.refusal
	if err == nil {
		err = s.permitted(now)
	}
	if err == nil && !s.seen.Status.Acted {
		err = ErrWait
	}
	if s.wantsAct = errors.Is(err, ErrWait); s.wantsAct {
		return 0, err
	}
	if s.refusal = err; err != nil {
		return 0, err
	}
	s.expiredAt = time.Time{}
	return s.left(now), nil
}

// ChecksNode reports whether the Node and its Lease must be read live, and passed to CheckNode, before each Proceed.
func (s *Session) ChecksNode() bool {
	return s.seen != nil && s.seen.Spec.Task.Effect == api.EffectRelease
}

// CheckNode refuses every further change of a release if the node is not as it was when the proof was taken.
func (s *Session) CheckNode(nodeUID string, heartbeat facts.Heartbeat) {
	switch {
	case s.seen == nil || s.claim == nil:
	case nodeUID != s.seen.Spec.Task.Node.UID:
		s.refusal = errors.New("the Node was deleted")
	case heartbeat.After(facts.Heartbeat(s.claim.Heartbeat)):
		s.refusal = errors.New("the node has been heard from since the proof")
	}
}

// Input returns what the call that is about to start is told.
func (s *Session) Input(now time.Time) (outputs map[string]api.Value, waited time.Duration) {
	if s.call == Probe {
		return s.seen.Spec.Outputs, 0
	}
	return s.claim.Outputs, s.claim.Waited.Or(0) + now.Sub(s.firstRun)
}

// Progress takes the running agent's latest word.
func (s *Session) Progress(message string) {
	if s.call == Run {
		s.progress = message
	}
}

// Finished takes the outcome of the call that was under way.
func (s *Session) Finished(r attemptapi.Report, now time.Time) {
	call := s.call
	if s.wantsAct && s.refusal == nil && !s.interrupted && !s.expiredAt.IsZero() {
		s.refusal = errNoRenewal // its time went on waiting for the controller, which costs no retry
	}
	s.call, s.wantsAct = NoCall, false
	switch {
	case s.seen == nil:
	case call == Run:
		s.ran(r, now)
	case !s.interrupted:
		r.Asked = s.asked
		s.reading = &r
	}
}

func (s *Session) ran(r attemptapi.Report, now time.Time) {
	task := s.seen.Spec.Task
	s.changed = s.changed || r.Changed
	switch {
	case r.Outcome == api.AttemptSucceeded && task.Proves && !task.DryRun && r.Observed != attemptapi.Stopped:
		r.Outcome, r.Message = api.AttemptFailed, fmt.Sprintf("the machine does not read off: %s", text.Cut(r.Message, 900))
	case r.Outcome == api.AttemptNotYet && task.DryRun:
		r.Outcome = api.AttemptSucceeded // the device answers, which is all that a probe can show
	case r.Outcome == api.AttemptSucceeded:
	case s.refusal != nil:
		r.Outcome, r.Message = api.AttemptAborted, s.refusal.Error()
	case s.interrupted:
		r.Outcome, r.Message = api.AttemptAborted, errRevoked.Error()
	case r.Outcome == api.AttemptNotYet && task.Effect != api.EffectRelease && now.Sub(s.born) < Shift:
		s.progress, s.runAt = r.Message, now.Add(time.Duration(min(s.runs, 5))*time.Second)
		return
	}
	s.conclude(r)
}

func (s *Session) conclude(r attemptapi.Report) {
	r.Asked, r.Changed = s.claim.Issued, s.changed
	s.result = &r
}
