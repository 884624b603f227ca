package pluginhost

import (
	"context"
	"errors"
	"testing"
	"time"
)

// starved is a context whose timer fires well after its deadline, as on a busy machine.
type starved struct {
	context.Context
	due time.Time
}

func (s starved) Deadline() (time.Time, bool) { return s.due, true }

func withLateTimer(t *testing.T, timeout time.Duration) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout+time.Second)
	t.Cleanup(cancel)
	return starved{ctx, time.Now().Add(timeout)}
}

func TestAStartThatRanOutOfTimeIsNotCalledACrash(t *testing.T) {
	t.Parallel()
	const timeout = 100 * time.Millisecond
	_, err := Launch(withLateTimer(t, timeout), Options{Command: shell("sleep 600"), StartTimeout: timeout})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestACallThatRanOutOfTimeReturnsWithItsContextEnded(t *testing.T) {
	t.Parallel()
	p := launch(t, nil)
	ctx := withLateTimer(t, 100*time.Millisecond)
	if _, err := p.Run(ctx, do("wait")); err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("got %v, and the context says %v; want a timeout", err, ctx.Err())
	}
}
