package simulation

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/reconcile"
	"github.com/nodefence/nodefence/controller/internal/view"
	"github.com/nodefence/nodefence/controller/internal/witness"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// The timings of the election, as in package manager.
const (
	leaseDuration = 8 * time.Second
	renewDeadline = 6 * time.Second
	retryPeriod   = 1500 * time.Millisecond
)

// controller stands in for package manager: watches, election and work queue, around the real View and Reconciler.
type controller struct {
	client
	view       *view.View
	reconciler *reconcile.Reconciler
	watches    [view.Pods]watch

	// replica and witness are nil without keepers. heard holds when each keeper's last packet arrived.
	replica  *replica
	replaced bool
	witness  *witness.Witness
	address  netip.AddrPort
	heard    map[*machine]time.Duration

	leading   bool
	renewedAt time.Duration
	// usurpsUntil has it lead whoever holds the Lease.
	usurpsUntil time.Duration

	queue       []*item
	items       map[string]*item
	dispatching bool
}

// watch delivers one kind's changes in order.
type watch struct {
	// lag delays each change, and last is when the latest one arrives.
	lag, last time.Duration
	// A broken watch delivers nothing until it has listed again, which it does no sooner than mendsAt.
	broken  bool
	mendsAt time.Duration
	lists   int
}

// item is a key of the work queue.
type item struct {
	name           string
	dirty, running bool
	wakeAt         time.Duration
	failures       int
	// runs counts the runs since round began.
	runs  int
	round time.Duration
}

func (w *world) startController(host *machine, pod *replica, skew time.Duration) *controller {
	w.started++
	c := &controller{items: map[string]*item{}, replica: pod}
	c.client = client{w: w, role: aController, process: &process{name: fmt.Sprint("controller-", w.started), host: host}}
	now := func() time.Time { return w.time().Add(skew) }
	if pod != nil {
		c.startWitness(now)
	}
	c.view = view.New(view.Options{Controller: c.name, CEL: w.cel, Changed: c.enqueue, Now: now, Witness: c.witness})
	c.reconciler = &reconcile.Reconciler{
		API: c.client, View: c.view, Observer: unobserved{}, Jobs: jobs.Options{Namespace: namespace, ExecutorImage: "executor", ClusterLabsImage: "clusterlabs"},
		LedgerTurns: &turns{clock: &w.clock}, ShareJobsAfter: w.shareAfter,
	}
	c.addItem(view.Cluster)
	for _, m := range w.machines {
		c.addItem(m.name)
	}
	for kind := range c.watches {
		c.watches[kind].broken = true
	}
	w.controllers = append(w.controllers, c)
	w.every(c.process, view.TickEvery, c.tick)
	w.every(c.process, retryPeriod, c.campaign)
	w.every(c.process, answerEvery, (&remediator{controller: c, answering: map[*healthCheck]bool{}}).answerAll)
	return c
}

type unobserved struct{}

func (unobserved) FenceChanged(_, _ *api.NodeFence)  {}
func (unobserved) ConfigProblem(*facts.Node, string) {}

func (c *controller) addItem(name string) {
	c.items[name] = &item{name: name, wakeAt: never}
	c.queue = append(c.queue, c.items[name])
}

func (c *controller) tick() {
	for kind := range view.Pods {
		if watch := &c.watches[kind]; watch.broken && c.w.now >= watch.mendsAt && c.connected() {
			watch.broken, watch.last = false, 0
			watch.lists++
			c.view.Listed(kind, c.w.store.list(kind), strconv.FormatUint(c.w.store.version, 10))
		}
	}
	c.view.Tick()
}

func (c *controller) deliver(kind view.Kind, o view.Object, deleted bool) {
	watch := &c.watches[kind]
	if watch.broken {
		return
	}
	lists := watch.lists
	watch.last = max(watch.last, c.w.now+watch.lag+c.w.between(0, usualLatency))
	if c.w.rivalsLedAt > 0 && c.w.now-c.w.rivalsLedAt < roundEvery {
		c.w.rivalsUntil = max(c.w.rivalsUntil, watch.last+roundEvery)
	}
	c.w.schedule(c.process, watch.last-c.w.now, func() {
		if lists != watch.lists {
			return
		}
		if watch.broken = watch.broken || !c.connected(); !watch.broken {
			c.view.Watched(kind, o, deleted)
		}
	})
}

func (c *controller) campaign() {
	w := c.w
	if c.connected() && c.view.Synced() && (w.leader == c || w.leader == nil || w.now-w.leader.renewedAt > leaseDuration) {
		w.leader, c.renewedAt = c, w.now
		w.store.put(&coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: facts.LeaderLease},
			Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: w.time()}},
		})
	}
	leads := c.renewedAt > 0 && w.now-c.renewedAt < renewDeadline || w.now < c.usurpsUntil && c.view.Synced()
	if leads && slices.ContainsFunc(w.controllers, func(other *controller) bool { return other != c && other.leading }) {
		w.rivalsLedAt, w.rivalsUntil = w.now, max(w.rivalsUntil, w.now+2*roundEvery)
	}
	if leads == c.leading {
		return
	}
	if c.leading = leads; !leads {
		w.note("%s no longer leads", c.name)
		return
	}
	w.note("%s leads", c.name)
	c.view.Forget()
	for _, name := range c.view.Names() {
		c.enqueue(name)
	}
}

// enqueue rolls no dice, and dispatch goes in a fixed order, because the View calls in the order of its maps.
func (c *controller) enqueue(name string) {
	if it := c.items[name]; it != nil && c.leading {
		if it.dirty = true; !c.dispatching {
			c.dispatching = true
			c.w.schedule(c.process, 0, c.dispatch)
		}
	}
}

func (c *controller) dispatch() {
	c.dispatching = false
	for _, it := range c.queue {
		if it.dirty && !it.running && c.leading {
			it.dirty, it.running = false, true
			c.w.spawn(c.process, func() { c.work(it) })
		}
	}
}

func (c *controller) work(it *item) {
	c.w.checkPace(it)
	c.w.decisions++
	wake, err := c.reconciler.Node(context.Background(), it.name)
	if it.failures++; err == nil {
		it.failures = 0
	} else {
		c.enqueueAfter(it, min(time.Millisecond<<min(it.failures, 12), 2*time.Second))
	}
	if !wake.IsZero() {
		c.enqueueAfter(it, wake.Sub(c.view.Now()))
	}
	if it.running = false; it.dirty {
		c.enqueue(it.name)
	}
}

// enqueueAfter keeps only the earliest time, as client-go's queue does.
func (c *controller) enqueueAfter(it *item, wait time.Duration) {
	at := c.w.now + max(wait, 0)
	if at >= it.wakeAt {
		return
	}
	it.wakeAt = at
	c.w.schedule(c.process, wait, func() {
		if it.wakeAt == at {
			it.wakeAt = never
			c.enqueue(it.name)
		}
	})
}
