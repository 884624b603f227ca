package vspheretaint

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nodefence/nodefence/agents/internal/vcenter"
)

// A watch catches what happens to the VM between two looks. If it fails, the looks go on alone.
type watch struct {
	life    atomic.Bool
	changed chan struct{}
	ended   chan struct{}
	cancel  context.CancelFunc
}

// startWatch returns once vCenter has sent the first update, so that nothing after the next look is missed.
func startWatch(ctx context.Context, vm *vcenter.VM) *watch {
	w := &watch{changed: make(chan struct{}, 1), ended: make(chan struct{})}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.ended)
		_ = vm.Watch(ctx, func(alive bool) {
			if alive {
				w.life.Store(true)
			}
			select {
			case w.changed <- struct{}{}:
			default:
			}
		})
	}()
	select {
	case <-w.changed:
	case <-w.ended:
	}
	return w
}

// sawLife reports whether the VM was reachable or failing over at any time since it was last asked.
func (w *watch) sawLife() bool { return w.life.Swap(false) }

// wait returns at a change or after the pause, and reports whether the context has lasted.
func (w *watch) wait(ctx context.Context, pause time.Duration) bool {
	select {
	case <-w.changed:
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (w *watch) stop() {
	w.cancel()
	<-w.ended
}
