package manager

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/reconcile"
)

// work decides about the next node in the queue, and reports whether there may be more.
func (m *manager) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) bool {
	name, closed := queue.Get()
	if closed {
		return false
	}
	defer queue.Done(name)
	if ctx.Err() != nil {
		return true
	}
	wake, err := m.decide(ctx, name)
	if err == nil {
		queue.Forget(name)
	} else {
		queue.AddRateLimited(name)
		if !errors.Is(err, reconcile.ErrBehind) && ctx.Err() == nil {
			m.options.Log.Error("will try again", "node", name, "error", err)
		}
	}
	if !wake.IsZero() {
		queue.AddAfter(name, wake.Sub(m.view.Now()))
	}
	return true
}

// decide keeps a status that someone has edited into nonsense from stopping the fencing of every other node.
func (m *manager) decide(ctx context.Context, name string) (wake time.Time, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this node cannot be decided; if a NodeFence's status was edited, take that back: %v\n%s", cause, debug.Stack())
		}
	}()
	return m.reconciler.Node(ctx, name)
}

// keepPolicies updates the policies' status, and reports a broken cluster config.
func (m *manager) keepPolicies(ctx context.Context) {
	var done uint64
	var reported string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		changes := m.view.Changes()
		if changes == done {
			return
		}
		_, problems := m.view.Settings()
		if problem := problems.Errors().Summary(); problem != reported {
			if reported = problem; problem != "" {
				m.observer.ClusterProblem(m.options.Jobs.Namespace, config.ClusterConfigName, problem)
			}
		}
		if err := m.reconciler.Policies(ctx); err == nil {
			done = changes
		} else if !errors.Is(err, reconcile.ErrBehind) && ctx.Err() == nil {
			m.options.Log.Error("will try again to update the policies' status", "error", err)
		}
	}, 500*time.Millisecond)
}
