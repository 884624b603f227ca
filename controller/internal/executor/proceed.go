package executor

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// nodeCheckFresh is how old a release's reading of its Node may be when its write is allowed, from when it was asked for.
	nodeCheckFresh = time.Second
	// mostStale is how many readings may come too late before the agent is told so.
	mostStale = 10
	// siblings is how long a reading waits for the other asks of one wave of deletes.
	siblings = 2 * time.Millisecond
)

type answer struct {
	until time.Time
	err   error
}

// proceed returns the function that answers an agent just before each change.
func (e *executor) proceed(checksNode bool) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		var read time.Time
		for stale := 0; stale < mostStale; {
			if checksNode {
				var err error
				if read, err = e.nodeCheck.run(func() error { return e.checkNode(ctx) }); err != nil {
					return 0, err
				}
			}
			a := e.ask(ctx)
			switch left := time.Until(a.until); {
			case a.err != nil:
				return 0, a.err
			case checksNode && time.Since(read) >= nodeCheckFresh:
				// The read was slow, or the ask waited for a new permit. The node may have come back meanwhile.
				stale++
			case left >= time.Millisecond:
				return left, nil
			}
		}
		return 0, fmt.Errorf("the API server is too slow: a release must read the Node and its Lease within %s before each write, "+
			"and the last of %d tries took %s", nodeCheckFresh, mostStale, time.Since(read).Round(100*time.Millisecond))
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

func (e *executor) checkNode(ctx context.Context) error {
	uid, heartbeat, err := e.server.node(ctx, e.agent.task.Node.Name)
	if err != nil {
		return err
	}
	return e.do(ctx, func() { e.session.CheckNode(uid, heartbeat) })
}

// merged lets callers that wait together share one run, which always begins after each of them asked.
type merged struct {
	running sync.Mutex

	mu   sync.Mutex
	next *sharedRun
}

type sharedRun struct {
	began time.Time
	err   error
}

// run returns when the run began.
func (m *merged) run(f func() error) (time.Time, error) {
	m.mu.Lock()
	if m.next == nil {
		m.next = &sharedRun{}
	}
	own := m.next
	m.mu.Unlock()

	m.running.Lock()
	defer m.running.Unlock()
	if own.began.IsZero() {
		time.Sleep(siblings)
		m.mu.Lock()
		m.next = nil
		m.mu.Unlock()
		own.began = time.Now()
		own.err = f()
	}
	return own.began, own.err
}
