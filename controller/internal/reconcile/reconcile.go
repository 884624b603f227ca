// Package reconcile gathers the facts about a node, has the core decide, and makes the writes. It holds no rule.
package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// API is the API server, with no cache. Each call fills its object in from the reply.
type API interface {
	Get(context.Context, view.Object) error
	Create(context.Context, view.Object) error
	Update(context.Context, view.Object) error
	UpdateStatus(context.Context, view.Object) error
	// Delete deletes in the background, and only the object with that UID if it has one.
	Delete(context.Context, view.Object) error
	// Together makes calls that do not depend on each other, and joins their errors.
	Together(calls ...func() error) error
}

// Observer is told what has happened, for events, metrics and logs.
type Observer interface {
	FenceChanged(was, now *api.NodeFence)
	ConfigProblem(node *facts.Node, problem string)
}

// Reconciler may work on different nodes at once, but not on one node twice.
type Reconciler struct {
	API      API
	View     *view.View
	Observer Observer
	Jobs     jobs.Options
	// ShareJobsAfter is how many Jobs of one agent in a burst run alone, before the rest are shared.
	// With 0, none is shared.
	ShareJobsAfter int
	// LedgerTurns is where writers of the ledger queue. It is for callers whose threads are not goroutines; nil is a mutex.
	LedgerTurns sync.Locker

	ledger   ledgerQueue
	gatherer gatherer
}

// Node decides about one node, or about view.Cluster, and acts. It returns when to do so again, or zero for never.
// The View asks for another run after each write.
func (r *Reconciler) Node(ctx context.Context, name string) (time.Time, error) {
	if name == view.Cluster {
		return time.Time{}, r.changeLedger(ctx, guard.Change{Storm: r.View.StormChange()})
	}
	s := r.View.Snapshot(name)
	d := core.Decide(s.Facts, s.World, s.Memory, s.Now)
	if !d.Empty() {
		if at := r.View.Pace(name); !at.IsZero() {
			d = core.Decision{Wake: at, Memory: d.Memory, Needs: d.Needs, TakesPlace: d.TakesPlace, Problem: d.Problem}
		}
	}
	var err error
	if !d.Empty() && !d.SafeOnCache(s.Facts) {
		var fresh view.Snapshot
		if fresh, err = r.refresh(ctx, s); err == nil {
			took := d.TakesPlace
			s, d = fresh, core.Decide(fresh.Facts, fresh.World, d.Memory, fresh.Now)
			d.TakesPlace = d.TakesPlace || took
		}
	}
	problem, kept := r.View.Commit(s, d)
	if !kept {
		return time.Time{}, ErrBehind
	}
	if problem != "" {
		r.Observer.ConfigProblem(s.Facts.Node, problem)
	}
	if err == nil {
		err = r.write(ctx, name, d)
	}
	if now := r.View.Now(); len(d.Jobs.Launches) > 0 && r.gatherer.waits(now) {
		d.Wake = facts.Sooner(d.Wake, now.Add(lookAgain))
	}
	return facts.Sooner(d.Wake, s.Ages), err
}

// ErrBehind means that the cache was behind the API server, and has caught up. It only calls for another run.
var ErrBehind = errors.New("the cache was behind")
