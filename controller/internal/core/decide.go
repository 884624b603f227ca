// Package core decides what happens to a node, as one pure function. It reads no clock and calls no API, which is what
// lets the simulation run it through crashes and stale caches.
//
// To follow a hung node to its release, read on from here: post.go posts its fence, states.go moves that on, gates.go
// stands before each step, and run.go permits it.
package core

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/attempts"
	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/history"
	"github.com/nodefence/nodefence/controller/internal/progress"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/status"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Facts are what one decision rests on.
type Facts struct {
	situation.Facts
	// Cluster may be empty for a node that has no fence.
	Cluster guard.Cluster
	Ledger  guard.Ledger
}

// Memory is what one decision leaves for the node's next. Losing it makes each wait start again, and never shortens one.
type Memory struct {
	timers  timers.Started
	offs    map[types.UID]offCount
	waiting attempts.Waiting
	// leftAlone is since when a true trigger has spared the node, until a fence has that on record.
	leftAlone *api.Wait
}

// Decide says what to write for one node, and when to ask again.
func Decide(in Facts, world situation.World, memory Memory, now time.Time) Decision {
	d := newDecision(in, world, memory, now)
	if record, changed := history.Checks(d.OfNode); changed {
		d.Checks, d.out.Checks = record, &record
	}
	for _, f := range d.fences {
		f.jobs.Absorb()
	}
	if d.out.Ledger = d.ledger.Freed(d.OfNode); !d.out.Ledger.Empty() {
		d.ledger, _ = d.ledger.Apply(d.out.Ledger)
	}
	d.post()
	for _, f := range d.fences {
		if f.Managed() {
			w := cmp.Or(f.advance(), &fence.Wait{})
			f.jobs.Sync(w)
			status.Write(f.OfFence, w)
			d.keepJobsOff(f)
		}
	}
	for _, f := range d.fences {
		d.record(f)
	}
	d.jobs.Discard()
	if history.RecordSurplus(d.OfNode) {
		d.out.DeleteRecord = d.Record
	} else {
		d.out.Record = history.Record(d.OfNode)
	}
	for _, f := range history.Surplus(d.OfNode, d.out.Checks == nil) {
		d.out.Fences = append(d.out.Fences, FenceWrite{Op: Delete, Fence: f, Was: f})
	}
	return d.conclude(in)
}

// decision is one run of Decide.
type decision struct {
	*situation.OfNode
	cluster guard.Cluster
	ledger  guard.Ledger
	before  Memory
	fences  []*incident
	jobs    *attempts.OfNode
	out     Decision
}

// incident is one fence in a decision. Its own questions and those of evidence change nothing; progress and jobs do.
type incident struct {
	*situation.OfFence
	evidence evidence.Of
	progress progress.Of
	jobs     *attempts.Of
	node     *decision
}

func newDecision(in Facts, world situation.World, memory Memory, now time.Time) *decision {
	n := situation.New(in.Facts, world, memory.timers, now)
	d := &decision{OfNode: n, cluster: in.Cluster, ledger: in.Ledger, before: memory, jobs: &attempts.OfNode{OfNode: n, Was: memory.waiting}}
	for _, f := range n.Working {
		d.fences, d.out.Needs.Active = append(d.fences, d.incident(f)), d.out.Needs.Active || f.Active()
	}
	return d
}

func (d *decision) incident(f *situation.OfFence) *incident {
	return &incident{OfFence: f, evidence: evidence.Of{OfFence: f}, progress: progress.New(f), jobs: d.jobs.For(f), node: d}
}

// keepJobsOff tells the view of a node that is about to be stopped, or has been.
func (d *decision) keepJobsOff(f *incident) {
	if needs := &d.out.Needs; f.FencesNode() && f.TakesBack() == "" && !f.Dry() && !f.Ended() && !f.Recovering() && !f.Returned() {
		needs.Doomed, needs.Down = true, needs.Down || f.Status.StoppedHeartbeat != ""
	}
}

// conclude gathers the Jobs' writes, and what the next decision depends on.
func (d *decision) conclude(in Facts) Decision {
	out, t := &d.out, d.Timers
	out.Jobs, out.TakesPlace = d.jobs.Out, d.jobs.TakesPlace
	t.AwaitSilences(out.Needs.Active)
	d.deferStatusWrite(in)
	out.Wake, out.Needs.Uses, out.Needs.Timeout, out.Needs.Waiting = t.Wake, t.Uses, t.Timeout, d.jobs.Waiting
	out.Memory.timers, out.Memory.waiting = t.Kept, d.jobs.Waiting
	return *out
}
