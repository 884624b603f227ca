package vspheretaint

import (
	"time"
)

// unwatched is how much later than poll a look may come, and still continue the looks before it. It covers the pause
// between two calls.
const unwatched = 15 * time.Second

// An outage is one spell for which both gates hold. A difference in any field means that there was a break.
type outage struct {
	nodeUID, vm, host string
	notReadyFrom      int64
	// hostLost keeps the time for which the host still answered out of the grace.
	hostLost bool
}

// A timer measures how long this process has seen an outage last. It is never saved: time that nobody watched does
// not count.
type timer struct {
	outage      outage
	first, last time.Time
}

// see records a look, and returns how long the outage has held.
func (t *timer) see(o outage, now time.Time, poll time.Duration) time.Duration {
	if t.first.IsZero() || t.outage != o || now.Sub(t.last) > poll+unwatched {
		t.outage, t.first = o, now
	}
	t.last = now
	return now.Sub(t.first)
}

func (t *timer) reset() { *t = timer{} }
