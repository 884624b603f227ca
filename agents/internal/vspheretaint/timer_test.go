package vspheretaint

import (
	"testing"
	"time"
)

func TestTimeThatNobodyWatchedDoesNotCount(t *testing.T) {
	const poll = 2 * time.Second
	var timer timer
	now := time.Now()
	for _, look := range []struct{ after, held time.Duration }{
		{0, 0},
		{poll, poll},
		{poll + unwatched, 2*poll + unwatched},
		{poll + unwatched + time.Millisecond, 0},
		{poll, poll},
	} {
		now = now.Add(look.after)
		if held := timer.see(outage{vm: "vm-1"}, now, poll); held != look.held {
			t.Errorf("after a pause of %s: held for %s, want %s", look.after, held, look.held)
		}
	}
}
