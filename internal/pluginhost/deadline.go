package pluginhost

import (
	"context"
	"time"
)

// endIfDue waits for a context whose time is up. A plugin and go-plugin have timers of their own, and on a busy machine
// these can fire before ours, which would make a timeout look like a failure.
func endIfDue(ctx context.Context) {
	// A plugin is told its time in whole milliseconds.
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < time.Millisecond {
		<-ctx.Done()
	}
}
