// Package timers keeps a node's clocks from one decision to the next, and works out when to decide again. Asking a
// Timers is the one effect that a question may have.
package timers

import (
	"time"

	"github.com/nodefence/nodefence/controller/internal/facts"
)

const (
	// Poll is how often a wait that depends on other nodes is decided again.
	Poll = time.Second
	// Forewarning is how long before Timeout runs out a node must be decided again.
	Forewarning = 500 * time.Millisecond
)

// Kind says what a timer measures.
type Kind string

// Of names the timer of that kind for one fence, Job or trigger.
func (k Kind) Of(name string) Key { return Key{k, name} }

// Key names a timer.
type Key struct {
	kind Kind
	name string
}

// Started holds when each timer began. It is a cache: losing it makes each wait start again, and never shortens one.
type Started map[Key]time.Time

// Timers serves one decision. A timer that the decision does not ask for is dropped, which is how "without a break" is
// measured.
type Timers struct {
	// Kept is for the next decision, and Wake is when that is due if nothing changes, or zero for never.
	Kept Started
	Wake time.Time
	// Uses is what the decision's expressions read, and Timeout the shortest silence of any Lease that matters to it.
	Uses    facts.Uses
	Timeout time.Duration

	now      time.Time
	before   Started
	silences []silence
}

// silence is one that would change the decision.
type silence struct {
	of     facts.Liveness
	length time.Duration
}

// New carries on from what the last decision kept.
func New(before Started, now time.Time, leaseTimeout time.Duration) *Timers {
	return &Timers{before: before, now: now, Timeout: leaseTimeout}
}

// Running returns the start of a timer that the last decision kept. It does not keep it.
func (t *Timers) Running(key Key) (time.Time, bool) {
	start, ok := t.before[key]
	return start, ok
}

// Since starts or keeps a timer, and returns its start.
func (t *Timers) Since(key Key) time.Time {
	if _, kept := t.Kept[key]; !kept {
		if t.Restart(key); !t.before[key].IsZero() {
			t.Kept[key] = t.before[key]
		}
	}
	return t.Kept[key]
}

// Restart starts a timer now.
func (t *Timers) Restart(key Key) {
	if t.Kept == nil {
		t.Kept = Started{}
	}
	t.Kept[key] = t.now
}

// Stop drops a timer that this decision has asked for.
func (t *Timers) Stop(key Key) { delete(t.Kept, key) }

// Lasted keeps a timer, and reports whether it has run that long.
func (t *Timers) Lasted(key Key, length time.Duration) bool {
	return t.Reached(t.Since(key).Add(length))
}

// Reached reports whether the time has come, and otherwise asks to be woken then.
func (t *Timers) Reached(at time.Time) bool {
	if !t.now.Before(at) {
		return true
	}
	t.Wake = facts.Sooner(t.Wake, at)
	return false
}

// WakeIn asks for another decision after that long.
func (t *Timers) WakeIn(wait time.Duration) { t.Reached(t.now.Add(wait)) }

// SilentFor reports whether a Lease has been silent that long.
func (t *Timers) SilentFor(l facts.Liveness, length time.Duration) bool {
	if l.Silence < length {
		t.silences = append(t.silences, silence{l, length})
	}
	return l.Silence >= length
}

// AwaitSilences asks to be woken when those that were asked about will have passed. An idle node that heartbeats needs
// no waking, because the view calls again shortly before a silence matters.
func (t *Timers) AwaitSilences(active bool) {
	for _, s := range t.silences {
		if active || s.of.Exists && s.of.Silence >= t.Timeout-Forewarning {
			t.WakeIn(s.length - s.of.Silence)
		}
	}
}
