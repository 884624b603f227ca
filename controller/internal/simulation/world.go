// Package simulation runs the real view, reconciler, core, guards, remediation, config compiler, permit sessions, keepers
// and witnesses in a model of everything around them, on a virtual clock. A seed fixes the cluster, the faults and every interleaving.
//
// The checkers (safety.go, guards.go, progress.go) judge by what the machines, the devices and the API server's
// storage truly did, never by what a controller believed.
package simulation

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/packet"
)

const (
	namespace    = "nodefence-system"
	usualLatency = 3 * time.Millisecond
	// rejectedLogins is counted, as each may bring an account nearer to being locked.
	rejectedLogins = "a login is rejected"
)

var epoch = time.Unix(1_800_000_000, 0)

// world is one cluster and all that happens to it.
type world struct {
	clock
	setup
	store store
	cel   *expr.Evaluator

	machines    []*machine
	byName      map[string]*machine
	controllers []*controller
	leader      *controller
	executors   []*executor
	started     int
	// healthChecks are all that have made a request, oldest first.
	healthChecks []*healthCheck

	// latency is the longest way to the API server, or back.
	latency   time.Duration
	apiBackAt time.Duration
	noImage   bool
	// leaveOneOut has the next shared Job made as if its last attempt had been stored too late.
	leaveOneOut bool
	// noRoomToShare keeps shared Jobs off every node.
	noRoomToShare bool
	// favourite gets every Job that it may run.
	favourite *machine
	traps     []trap
	cued      []cued
	// mends end the faults that are still under way.
	mends []func()

	network
	// asker is the key with which the agent watchdog asks.
	asker *packet.Identity

	history
	writes    map[role]int
	decisions int
	counts    map[string]int
	violation *violation
	tracing   bool
	trace     []string
}

// violation is a broken promise.
type violation struct{ promise, what string }

func (v *violation) String() string { return v.promise + " is broken: " + v.what }

func newWorld(s setup, seed uint64, cel *expr.Evaluator, tracing bool) *world {
	w := &world{
		setup: s.withDefaults(), cel: cel, tracing: tracing, latency: usualLatency,
		byName: map[string]*machine{}, writes: map[role]int{}, counts: map[string]int{},
	}
	w.dice = rand.New(rand.NewPCG(seed, 1))
	w.store = store{w: w, owned: map[types.UID][]view.Object{}}
	w.history = history{incidents: map[types.UID]*incident{}, pausedAt: never}
	w.build()
	w.every(nil, sampleEvery, w.sample)
	w.every(nil, patrolEvery, w.patrol)
	return w
}

func (w *world) time() time.Time    { return epoch.Add(w.now) }
func (w *world) stamp() metav1.Time { return metav1.NewTime(w.time().Truncate(time.Second)) }
func (w *world) apiAnswers() bool   { return w.now >= w.apiBackAt }

func (w *world) whenAPIAnswers(wait time.Duration, do func()) {
	w.after(wait, func() {
		if w.apiAnswers() {
			do()
		} else {
			w.whenAPIAnswers(time.Second, do)
		}
	})
}

// runUntil reports whether the condition came true in time. A broken promise stops the world.
func (w *world) runUntil(patience time.Duration, condition func() bool) bool {
	defer func() {
		if r := recover(); r != nil {
			w.violate("P4", "%s", crash(r))
		}
	}()
	for limit := w.now + patience; w.violation == nil; {
		if condition() {
			return true
		}
		if !w.step(limit) {
			break
		}
	}
	return false
}

func (w *world) run(length time.Duration) { w.runUntil(length, func() bool { return false }) }

// panicked keeps a panic's stack, which is lost on the way out of a coroutine.
type panicked string

func crash(r any) panicked {
	if p, ok := r.(panicked); ok {
		return p
	}
	return panicked(fmt.Sprintf("a panic: %v\n%s", r, debug.Stack()))
}

func (w *world) violate(promise, format string, a ...any) {
	if w.violation == nil {
		w.violation = &violation{promise, fmt.Sprintf(format, a...)}
		w.note("%s", w.violation)
		w.tracing = false
	}
}

func (w *world) note(format string, a ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%8.3fs  ", w.now.Seconds())+fmt.Sprintf(format, a...))
	}
}

// pick returns one of the machines that fit, or nil.
func (w *world) pick(fits func(*machine) bool) *machine {
	from := w.dice.IntN(len(w.machines))
	for i := range w.machines {
		if m := w.machines[(from+i)%len(w.machines)]; fits(m) {
			return m
		}
	}
	return nil
}

func (w *world) processesOn(m *machine) []*process {
	var found []*process
	if m.keeper != nil {
		found = append(found, m.keeper.process)
	}
	for _, c := range w.controllers {
		if c.host == m {
			found = append(found, c.process)
		}
	}
	for _, e := range w.executors {
		if e.host == m {
			found = append(found, e.process)
		}
	}
	return found
}

func (w *world) kill(p *process) { w.end(p, 137) }

// end ends a process. Kubernetes starts a controller again, but not an executor.
func (w *world) end(p *process, code int32) {
	if p.dead {
		return
	}
	if p.dead = true; p.host != nil && p.host.keeper != nil && p.host.keeper.process == p {
		p.host.keeperEnded(code)
	}
	if i := slices.IndexFunc(w.controllers, func(c *controller) bool { return c.process == p }); i >= 0 {
		pod := w.controllers[i].replica
		if w.controllers[i].replaced || p.host != nil && !p.host.works() {
			pod = w.newReplica()
		}
		w.controllers = slices.Delete(w.controllers, i, i+1)
		w.after(w.between(time.Second, 10*time.Second), func() { w.startController(nil, pod, w.between(-w.controllerSkew, w.controllerSkew)) })
	}
	if i := slices.IndexFunc(w.executors, func(e *executor) bool { return e.process == p }); i >= 0 {
		if pod := w.executors[i].pod; pod != nil {
			pod.exited(code)
		}
		w.executors = slices.Delete(w.executors, i, i+1)
	}
}

// changed tells everything that watches the store. old is nil for a new object.
func (w *world) changed(kind view.Kind, old, o view.Object, deleted bool) {
	for _, c := range w.controllers {
		c.deliver(kind, o, deleted)
	}
	switch o := o.(type) {
	case *corev1.Node:
		w.nodeChanged(w.byName[o.Name], o, deleted)
	case *corev1.ConfigMap:
		w.configMapChanged(o)
	case *api.NodeFence:
		w.fenceChanged(o, deleted)
	case *attemptapi.FenceAttempt:
		was, _ := old.(*attemptapi.FenceAttempt)
		w.attemptChanged(was, o, deleted)
	case *keeperapi.Keeper:
		if k := w.byName[o.Name].keeper; k != nil {
			w.rouse(k.thread)
		}
		if was, _ := old.(*keeperapi.Keeper); was != nil && was.Spec.State != o.Spec.State {
			w.note("%s is %s", o.Name, o.Spec.State)
		}
	case *batchv1.Job:
		if old == nil {
			w.runJob(o)
		}
	case *corev1.Pod:
		if deleted {
			w.stopPod(o.Name)
		}
	}
}

func (w *world) attemptChanged(was, a *attemptapi.FenceAttempt, deleted bool) {
	var own *executor
	for _, e := range w.executors {
		if e.attempt != a.Name {
			continue
		}
		if own = e; deleted {
			e.deliver(nil)
		} else {
			e.deliver(a)
		}
	}
	switch m := w.byName[a.Spec.Task.Node.Name]; {
	case was == nil || deleted:
	case was.Spec.Permit == nil && a.Spec.Permit != nil:
		w.note("%s is permitted", a.Name)
		w.cue(atPermit, m, own)
	case !was.Status.Claimed && a.Status.Claimed:
		w.checkClaim(a)
		w.cue(atClaim, m, own)
	case was.Status.Result == nil && a.Status.Result != nil:
		w.recordResult(a)
		w.cue(atResult, m, own)
	}
}
