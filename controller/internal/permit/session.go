// Package permit is the executor's side of permit, claim and result, as a state machine with no clock and no client.
// The executor and the simulation both drive it.
package permit

import (
	"errors"
	"maps"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	// Lifetime is the longest that a permit lasts, from when the keepalive that it answers was sent.
	Lifetime = 15 * time.Second
	// KeepaliveEvery is how often an executor shows that it lives.
	KeepaliveEvery = 5 * time.Second
	// Shift is how long an executor starts new calls for. Its Job's deadline comes well after.
	Shift = 30 * time.Minute

	progressEvery = time.Second
	// claimWithin is how long an agent may read before its attempt is claimed, and shows as running.
	claimWithin = time.Second
	// renewPatience is how long an executor waits for a new permit before it gives the attempt up.
	renewPatience = time.Minute
)

// Session is one executor's part in one attempt. It is not safe for concurrent use.
type Session struct {
	id      string
	born    time.Time
	startup time.Duration
	// customAgent says that the agent is not ours, and so might make a change without asking.
	customAgent bool
	// seen is the newest version of the attempt, or nil once that is deleted.
	seen *attemptapi.FenceAttempt
	quit bool

	keepalive int64
	// sent holds when recent keepalives were sent, on this process's own clock.
	sent     map[int64]time.Time
	lastSent time.Time

	call        Call
	interrupted bool
	asked       attemptapi.Stamp
	answered    *attemptapi.Stamp
	reading     *attemptapi.Report

	claim    *attemptapi.Permit
	runs     int
	runAt    time.Time
	firstRun time.Time
	// expiredAt is since when a valid permit has been lacked, and wantsAct says that the agent asks to make a change.
	expiredAt time.Time
	wantsAct  bool
	refusal   error
	changed   bool
	progress  string
	result    *attemptapi.Report
}

// Call is a call of the agent.
type Call int

// The calls.
const (
	NoCall Call = iota
	Probe
	Run
)

// Move is what the executor should do next. At most one of Write, Start, Interrupt and Exit is set.
type Move struct {
	// Write is the attempt with its new status, to write with a version check. Whatever comes of that, pass the
	// attempt as it then stands to Saw.
	Write *attemptapi.FenceAttempt
	// Start is a call to begin. Pass its outcome to Finished.
	Start Call
	// Interrupt cancels the call that is under way.
	Interrupt bool
	// Exit is why there is nothing more to do.
	Exit string
	// Wake is when to ask again if nothing happens.
	Wake time.Time
}

// NewSession begins a session. id is unique to the process, and startup is how long its plugin took to start.
func NewSession(id string, a *attemptapi.FenceAttempt, startup time.Duration, now time.Time) *Session {
	return &Session{id: id, born: now, startup: startup, customAgent: a.Spec.Task.Runner.Family == attemptapi.Custom, seen: a, sent: map[int64]time.Time{}}
}

// Saw takes a version of the attempt, or nil if it is gone. Versions may arrive out of order.
func (s *Session) Saw(a *attemptapi.FenceAttempt) {
	switch {
	case s.seen == nil:
	case a == nil || a.UID != s.seen.UID:
		s.seen = nil
	case a.Generation >= s.seen.Generation && a.Status.Keepalive >= s.seen.Status.Keepalive:
		s.seen = a
	}
}

// Quit winds the session up as if it had been dismissed, because its pod is being stopped.
func (s *Session) Quit() { s.quit = true }

func (s *Session) dismissed() bool { return s.quit || s.seen.Spec.Dismissed }

// Next returns the next move.
func (s *Session) Next(now time.Time) Move {
	if over := s.over(); over != "" {
		return s.leave(over)
	}
	status := s.seen.Status
	if status.Executor == "" {
		return s.write(now, func(st *attemptapi.Status) { st.Executor, st.StartupMillis = s.id, s.startup.Milliseconds() })
	}
	var move Move
	switch {
	case status.Result != nil:
		move = s.linger(now)
	case status.Claimed:
		move = s.work(now)
	default:
		move = s.standBy(now)
	}
	if move.Write != nil || move.Start != NoCall || move.Interrupt || move.Exit != "" {
		return move
	}
	keepaliveAt := s.lastSent.Add(KeepaliveEvery)
	if !now.Before(keepaliveAt) {
		return s.write(now, func(*attemptapi.Status) {})
	}
	return move.wakeBy(keepaliveAt)
}

// over returns why this process may do nothing more, not even report, or "".
func (s *Session) over() string {
	switch a := s.seen; {
	case a == nil:
		return "the attempt was deleted"
	case a.Status.Executor != "" && a.Status.Executor != s.id:
		return "another executor has the attempt"
	case s.dismissed() && (!a.Status.Claimed || a.Status.Result != nil):
		return "the attempt was dismissed"
	}
	return ""
}

func (s *Session) leave(why string) Move {
	if s.call != NoCall {
		return s.interrupt()
	}
	return Move{Exit: why}
}

func (s *Session) interrupt() Move {
	first := !s.interrupted
	s.interrupted = true
	return Move{Interrupt: first}
}

// write sends a new keepalive with every change. A number is never used twice, so each has one time.
func (s *Session) write(now time.Time, change func(*attemptapi.Status)) Move {
	maps.DeleteFunc(s.sent, func(_ int64, at time.Time) bool { return now.Sub(at) > Lifetime })
	s.keepalive++
	s.sent[s.keepalive], s.lastSent = now, now
	a := s.seen.DeepCopy()
	a.Status.Keepalive, a.Status.Renew = s.keepalive, !s.expiredAt.IsZero()
	change(&a.Status)
	return Move{Write: a}
}

// standBy answers probes until a permit comes, and claims that.
func (s *Session) standBy(now time.Time) Move {
	if s.seen.Spec.Permit == nil {
		s.expiredAt = time.Time{}
		return s.probe(now)
	}
	if s.left(now) <= 0 {
		return s.renew(now)
	}
	s.expiredAt = time.Time{}
	return s.takePermit(now)
}

// takePermit claims the attempt. Our own agents change nothing before they ask, so one may begin at once, and the claim
// goes in one write with its first change or its result. A custom agent is not called until the claim is won.
func (s *Session) takePermit(now time.Time) Move {
	if s.runs == 0 {
		if s.claim = s.seen.Spec.Permit; s.call == NoCall && !s.customAgent {
			return s.run(now)
		}
	}
	if due := s.firstRun.Add(claimWithin); s.call == Run && !s.wantsAct && now.Before(due) {
		return Move{Wake: due}
	}
	s.reading = nil
	return s.write(now, func(st *attemptapi.Status) {
		st.Claimed, st.Reading, st.Acted, st.Result = true, nil, s.wantsAct, s.result
	})
}

// linger keeps a prover at hand, so that its proof can be renewed without another Job.
func (s *Session) linger(now time.Time) Move {
	if task := s.seen.Spec.Task; !task.Proves || task.DryRun || s.seen.Status.Result.Outcome != api.AttemptSucceeded {
		return Move{Exit: "the result is written"}
	}
	return s.probe(now)
}

func (s *Session) probe(now time.Time) Move {
	asked, written := s.seen.Spec.Probe, s.seen.Status.Reading
	switch {
	case s.call != NoCall:
	case s.reading != nil && (written == nil || written.Asked != s.reading.Asked):
		return s.write(now, func(st *attemptapi.Status) { st.Reading = s.reading })
	case now.Sub(s.born) > Shift:
		return Move{Exit: "its shift is over"}
	case asked != nil && (s.answered == nil || *s.answered != *asked):
		s.call, s.interrupted, s.asked, s.answered = Probe, false, *asked, asked
		return Move{Start: Probe}
	}
	return Move{}
}

// left is how long the permit still lasts.
func (s *Session) left(now time.Time) time.Duration {
	p := s.seen.Spec.Permit
	if p == nil || s.dismissed() {
		return 0
	}
	sent, ok := s.sent[p.Keepalive]
	if !ok {
		return 0
	}
	return min(p.Lifetime.Or(0), Lifetime) - now.Sub(sent)
}

// renew asks for a permit that answers a new keepalive.
func (s *Session) renew(now time.Time) Move {
	if s.expiredAt.IsZero() {
		s.expiredAt = now
	}
	if st := s.seen.Status; !st.Renew || s.seen.Spec.Permit.Keepalive >= st.Keepalive {
		return s.write(now, func(*attemptapi.Status) {})
	}
	return Move{}
}

var (
	// ErrWait means that the answer depends on a write or on the controller: ask again after the next move.
	ErrWait      = errors.New("waiting for a permit")
	errRevoked   = errors.New("the permit was withdrawn")
	errNoRenewal = errors.New("the permit ran out, and the controller gave no other")
	errReadOnly  = errors.New("this call may not change anything")
)
