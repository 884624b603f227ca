// Package deadline lets an agent stop waiting in time to say what it waited for.
package deadline

import (
	"context"
	"time"
)

const margin = 2 * time.Second

// Early returns a context that ends a little before ctx does.
func Early(ctx context.Context) (context.Context, context.CancelFunc) {
	end, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, end.Add(-min(margin, time.Until(end)/4)))
}

// Late returns a context that ends some time after ctx does, with ctx's error as its cause.
func Late(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, func() { cancel(ctx.Err()) }) })
	return late, func() {
		stop()
		cancel(nil)
	}
}

// Sleep waits for the duration, and reports whether the context lasted that long.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Passed reports whether the context has ended or is due to. A connection can notice a deadline before its context does.
func Passed(ctx context.Context) bool {
	end, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(end)
}
