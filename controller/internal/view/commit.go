package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/facts"
)

// Commit keeps what a decision wants remembered. It returns what is wrong with the node's config, if that is new. It
// keeps nothing, and the node must be decided again, if others have meanwhile taken the place that its Jobs would wait in.
func (v *View) Commit(s Snapshot, d core.Decision) (newProblem string, kept bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	n := v.node(s.Facts.NodeName)
	if d.TakesPlace {
		if armed, probing := v.waitingBeside(n); !d.Needs.Waiting.HasRoom(s.Facts.Settings, armed, probing) {
			return "", false
		}
	}
	v.usePods += count(d.Needs.Uses.Pods) - count(n.needs.Uses.Pods)
	v.useEvents += count(d.Needs.Uses.Events) - count(n.needs.Uses.Events)
	// What arrived during the decision was judged by the old needs, and may have been passed over.
	reads := make([]uint32, len(s.compiled.Reads))
	for i, name := range s.compiled.Reads {
		reads[i] = hashOf(name)
	}
	if d.Needs.Active && !n.needs.Active || d.Needs.Uses != n.needs.Uses || s.methodChanges != v.methodChanges && !slices.Equal(reads, n.reads) {
		v.changed(n.name)
	}
	if d.Needs.Ledger && s.ledgerChanges != v.ledgerChanges {
		v.changed(n.name)
	}
	if d.Needs.Timeout != n.needs.Timeout {
		v.liveness.ForgetLate(n.name, true)
	}
	if n.needs.Active && !d.Needs.Active {
		v.forgetRefusals(n.name)
	}
	n.memory, n.needs, n.reads = d.Memory, d.Needs, reads
	if delete(v.active, n.name); d.Needs.Active {
		v.active[n.name], n.answers = n, cmp.Or(n.answers, &answers{})
	} else {
		n.answers = nil
	}
	problem := cmp.Or(s.compiled.Problems.Errors().Summary(), d.Problem)
	if problem != n.problem {
		n.problem, newProblem = problem, problem
	}
	v.setCoverage(n, s.compiled)
	if n.facts == nil && len(n.fences) == 0 && len(n.attempts) == 0 && len(n.checks) == 0 && n.record == nil {
		v.usePods, v.useEvents = v.usePods-count(n.needs.Uses.Pods), v.useEvents-count(n.needs.Uses.Events)
		delete(v.nodes, n.name)
		delete(v.active, n.name)
	}
	return newProblem, true
}

// Forget drops every timer, because they have not been kept up while another process led.
func (v *View) Forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, n := range v.nodes {
		n.memory = core.Memory{}
	}
}

// A whole fence takes about twenty decisions that write, so only a loop meets these limits.
const (
	writeBurst = 100
	writeEvery = 100 * time.Millisecond
)

// Pace allows one decision about a node to write, or returns when to ask again. Two leaders that see a fence
// differently would otherwise overwrite each other as fast as the API server answers.
func (v *View) Pace(name string) time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	n, now := v.node(name), v.Now()
	if at := n.spentUntil.Add(-writeBurst * writeEvery); at.After(now) {
		return at
	}
	n.spentUntil = facts.Later(n.spentUntil, now).Add(writeEvery)
	return time.Time{}
}
