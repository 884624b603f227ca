package manager

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/workqueue"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/reconcile"
	"github.com/nodefence/nodefence/controller/internal/remediation/mhc"
	"github.com/nodefence/nodefence/controller/internal/remediation/nhc"
	"github.com/nodefence/nodefence/controller/internal/remediation/requests"
)

const (
	// The election is brisk, as the leader may be on the dead node. Two leaders at once are safe.
	leaseDuration = 8 * time.Second
	renewDeadline = 6 * time.Second
	retryPeriod   = 1500 * time.Millisecond
	workers       = 32
)

// campaign leads whenever it can. Losing the lead does not end the process, which would lose every node's silence.
func (m *manager) campaign(ctx context.Context) error {
	brisk := rest.CopyConfig(m.options.Config)
	brisk.Timeout = renewDeadline / 2
	leases, err := typedcoordinationv1.NewForConfig(brisk)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta: metav1.ObjectMeta{Namespace: m.options.Jobs.Namespace, Name: facts.LeaderLease},
				Client:    leases, LockConfig: resourcelock.ResourceLockConfig{Identity: m.identity},
			},
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: m.lead, OnStoppedLeading: func() {}},
		})
	}
	return nil
}

func (m *manager) lead(ctx context.Context) {
	m.leading.Lock()
	defer m.leading.Unlock()
	m.options.Log.Info("leading")
	defer m.options.Log.Info("no longer leading")
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](2*time.Millisecond, 2*time.Second))
	m.view.Forget()
	m.queue.Store(&queue)
	for _, name := range m.view.Names() {
		queue.Add(name)
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for m.work(ctx, queue) {
			}
		})
	}
	running.Go(func() { m.keepPolicies(ctx) })
	running.Go(func() { m.tell(ctx) })
	cluster := requests.Cluster{Config: m.options.Config, Client: m.client, Log: m.options.Log, Health: m.view.Health}
	running.Go(func() { nhc.Run(ctx, cluster, m.options.Jobs.Namespace) })
	if m.options.ClusterAPI.Cluster != "" {
		running.Go(func() { mhc.Run(ctx, cluster, m.options.ClusterAPI) })
	}
	m.keepWatches(ctx)
	m.queue.Store(nil)
	queue.ShutDown()
	running.Wait()
}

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
