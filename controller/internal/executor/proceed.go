package executor

import (
	"context"
	"sync"
	"time"
)

// pinsFresh is how old the reading of a release's pins may be when its write is allowed.
const pinsFresh = time.Second

type answer struct {
	until time.Time
	err   error
}

// proceed returns the function that answers an agent just before each change.
func (e *executor) proceed(pinned bool) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		for {
			if pinned {
				if err := e.pins.run(func() error { return e.readPins(ctx) }); err != nil {
					return 0, err
				}
			}
			read := time.Now()
			a := e.ask(ctx)
			// The ask may have waited for a new permit, and the node may have come back meanwhile.
			if left := time.Until(a.until); a.err != nil || left >= time.Millisecond && (!pinned || time.Since(read) < pinsFresh) {
				return left, a.err
			}
		}
	}
}

func (e *executor) ask(ctx context.Context) answer {
	reply := make(chan answer, 1)
	if err := e.do(ctx, func() { e.asks = append(e.asks, reply) }); err != nil {
		return answer{err: err}
	}
	select {
	case a := <-reply:
		return a
	case <-ctx.Done():
		return answer{err: ctx.Err()}
	}
}

func (e *executor) readPins(ctx context.Context) error {
	uid, heartbeat, err := e.server.pins(ctx, e.agent.task.Node.Name)
	if err != nil {
		return err
	}
	return e.do(ctx, func() { e.session.Pin(uid, heartbeat) })
}

// merged lets callers that wait together share one run, which always begins after each of them asked.
type merged struct {
	running sync.Mutex

	mu   sync.Mutex
	next *sharedRun
}

type sharedRun struct {
	done bool
	err  error
}

func (m *merged) run(f func() error) error {
	m.mu.Lock()
	if m.next == nil {
		m.next = &sharedRun{}
	}
	own := m.next
	m.mu.Unlock()

	m.running.Lock()
	defer m.running.Unlock()
	if !own.done {
		m.mu.Lock()
		m.next = nil
		m.mu.Unlock()
		own.err, own.done = f(), true
	}
	return own.err
}
