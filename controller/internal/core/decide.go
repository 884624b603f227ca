// Package core holds every rule of fencing, as one pure function. It reads no clock and calls no API, which is what
// lets the simulation run it through crashes and stale caches.
//
// A decision goes: absorb what the Jobs reported (absorb.go), post a fence if a trigger holds (post.go), move each
// fence on (advance.go) past its gates (gates.go), bring its Jobs into line (jobs.go), and tidy up (tidy.go).
package core

import (
	"crypto/sha256"
	"encoding/base32"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Decide says what to write for one node, and when to ask again.
func Decide(in Facts, world World, memory Memory, now time.Time) Decision {
	d := &decision{Facts: in, world: world, before: memory, now: now}
	d.out.Needs.Timeout = in.Settings.LeaseTimeout
	for _, stored := range in.Fences {
		d.fences = append(d.fences, d.load(stored))
	}
	for _, f := range d.fences {
		f.absorb()
	}
	d.freeLedger()
	d.post()
	for _, f := range d.fences {
		if f.managed() {
			f.advance()
			f.syncJobs()
			f.display()
		}
	}
	for _, f := range d.fences {
		d.record(f)
	}
	d.discardAttempts()
	d.pruneHistory()
	d.awaitTimeouts()
	d.spareWrite()
	d.out.Memory.waiting = d.out.Needs.Waiting
	return d.out
}

// decision is one run of Decide.
type decision struct {
	Facts
	world    World
	before   Memory
	now      time.Time
	fences   []*fence
	timeouts []timeout
	out      Decision
}

func (d *decision) record(f *fence) {
	finalized := slices.Contains(f.Finalizers, api.Finalizer)
	write := FenceWrite{Op: SetStatus, Fence: f.NodeFence, Was: f.stored}
	switch {
	case !same(&f.Status, &f.stored.Status):
	case f.closed() && finalized:
		write.Op, write.Fence = SetFinalizers, f.stored.DeepCopy()
		write.Fence.Finalizers = slices.DeleteFunc(write.Fence.Finalizers, func(name string) bool { return name == api.Finalizer })
	case !f.closed() && !finalized && f.DeletionTimestamp == nil:
		write.Op, write.Fence = SetFinalizers, f.stored.DeepCopy()
		write.Fence.Finalizers = append(write.Fence.Finalizers, api.Finalizer)
	default:
		return
	}
	d.out.Fences = append(d.out.Fences, write)
}

// briefStep is how long a step may run before its fence says so.
const briefStep = 250 * time.Millisecond

// spareWrite puts off a status that only follows a step which has just been permitted. Most are over in a moment, and
// writing that one has begun would hold up the next.
func (d *decision) spareWrite() {
	out := d.out
	if len(out.Fences) != 1 || out.Fences[0].Op != SetStatus || out.Grave {
		return
	}
	if out.Fences = nil; out.Writes() {
		return
	}
	f := d.owner(string(d.out.Fences[0].Fence.UID))
	if f.any(func(s *step) bool {
		a := f.attemptOf(s)
		return a != nil && a.Status.Claimed && a.Status.Result == nil && a.Spec.Permit != nil &&
			a.Spec.Permit.Issued.Controller == d.Controller && !d.reached(time.UnixMicro(a.Spec.Permit.Issued.Micros).Add(briefStep))
	}) {
		d.out.Fences = nil
	}
}

// same reports whether the API server would store two values alike. The first comparison is much the quicker.
func same[T any](a, b *T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

func (d *decision) kubelet() facts.Pulse { return d.Leases[facts.KubeletLeases] }

// silent reports whether the node has given no sign of life for the lease timeout.
func (d *decision) silent() bool { return d.silentFor(d.kubelet(), d.Settings.LeaseTimeout) }

func (d *decision) silentFor(p facts.Pulse, length time.Duration) bool {
	if p.Silence >= length {
		return true
	}
	d.timeouts = append(d.timeouts, timeout{p, length})
	return false
}

// timeout is a silence that would change the decision.
type timeout struct {
	pulse  facts.Pulse
	length time.Duration
}

// awaitTimeouts sets no timer for a node that heartbeats, because the view calls again shortly before one matters.
func (d *decision) awaitTimeouts() {
	for _, t := range d.timeouts {
		if d.out.Needs.Active || t.pulse.Exists && t.pulse.Silence >= d.out.Needs.Timeout-Forewarning {
			d.wakeIn(t.length - t.pulse.Silence)
		}
	}
}

// Forewarning is how long before Needs.Timeout runs out a node must be decided again.
const Forewarning = 500 * time.Millisecond

func (d *decision) stampNow() *metav1.MicroTime { return microTime(d.now) }

func microTime(t time.Time) *metav1.MicroTime {
	return &metav1.MicroTime{Time: time.UnixMicro(t.UnixMicro())}
}

// digest returns a short lower-case word that depends on every part.
func digest(length int, parts ...string) string {
	joined := make([]byte, 0, 1024)
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	sum := sha256.Sum256(joined[:max(0, len(joined)-1)])
	return lowerHex.EncodeToString(sum[:10])[:length]
}

var lowerHex = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")
