package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/attempts"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
)

// Snapshot is all that one decision needs.
type Snapshot struct {
	Facts  core.Facts
	World  situation.World
	Memory core.Memory
	Now    time.Time
	// Ages is when a pod could become stuck with no change to any object, or zero.
	Ages time.Time

	compiled                                    config.Compiled
	methodChanges, ledgerChanges, configChanges uint64
	answers                                     *answers
}

// Snapshot gathers the facts about one node.
func (v *View) Snapshot(name string) Snapshot {
	compiler := v.configs.current()
	settings, _ := compiler.Settings()
	s := v.gather(name, settings)
	memo := cmp.Or(s.answers, &answers{})
	if from := (basis{compiler, s.Facts.Node, s.configChanges}); memo.basis != from {
		if *memo = (answers{basis: from}); from.node != nil {
			memo.compiled = compiler.ForNode(from.node)
		}
	}
	s.World = world{Evaluator: v.options.CEL, Compiler: compiler, view: v, answers: memo}
	s.compiled, s.Facts.Plans = memo.compiled, memo.compiled.Plans
	return s
}

// KeepAttemptsAndLedger puts those back to what they were in an older snapshot.
func (s *Snapshot) KeepAttemptsAndLedger(old Snapshot) {
	s.Facts.Attempts, s.Facts.Ledger, s.ledgerChanges = old.Facts.Attempts, old.Facts.Ledger, old.ledgerChanges
}

func (v *View) gather(name string, settings plan.Settings) Snapshot {
	v.mu.Lock()
	defer v.mu.Unlock()
	n, now := v.node(name), v.Now()
	s := Snapshot{Memory: n.memory, Now: now, methodChanges: v.methodChanges, ledgerChanges: v.ledgerChanges, configChanges: v.configChanges, answers: n.answers}
	s.Facts = core.Facts{Ledger: v.ledger, Facts: situation.Facts{
		NodeName: name, Node: n.facts, Blind: v.liveness.Blind(now), Settings: settings, Controller: v.options.Controller,
		Nodes: len(v.nodes), Checks: n.checks, RefusedLogins: v.refusedLogins,
		Fences: n.fences, Attempts: maps.Clone(n.attempts),
		Watched: facts.Uses{Pods: v.tables[Pods].synced && v.tables[PodEvents].synced, Events: v.tables[NodeEvents].synced},
	}}
	f := &s.Facts
	f.ClusterPauseRanOutAt = v.pauseRanOutAt
	if v.ledgerErr != nil {
		f.Settings.Paused = cmp.Or(f.Settings.Paused, v.ledgerErr.Error())
	}
	f.Heartbeat, f.Leases = v.liveness.All(name, &n.reports, now)
	f.Keeper, f.Record, f.Witnessing, f.OwnUUID = v.hearing(n, settings, now), n.record, v.options.Witness != nil, v.uuids[uuidOf(n.facts)] == 1
	if v.noteHearing(n, f.Keeper); n.facts != nil {
		f.FailedAt, f.Events = v.health(n, settings, now).FailedAt, v.eventsOf(n)
		f.Pods, s.Ages = v.podsOf(n, settings.StuckGrace, now)
	}
	if len(n.fences) > 0 {
		v.gatherForFences(n, f, now)
	}
	return s
}

func (v *View) gatherForFences(n *node, f *core.Facts, now time.Time) {
	f.Cluster, f.Jobs = v.count(f.Settings, now), make(map[string]situation.Job, len(n.attempts))
	add := func(name string) {
		var known situation.Job
		j := v.jobs[name]
		if a := n.attempts[name]; a != nil {
			j = cmp.Or(v.jobs[jobs.NameOf(a)], j)
		}
		if j != nil {
			known = j.facts()
			// An attempt can be stored too late for the Job that it names.
			known.Ended = known.Ended || len(j.sharers) > 0 && !slices.Contains(j.sharers, name)
		}
		known.Quiet = now.Sub(facts.Later(v.keepalives[name], v.liveness.LiveSince))
		f.Jobs[name] = known
	}
	for name := range n.attempts {
		add(name)
	}
	for _, fence := range n.fences {
		for i := range fence.Status.Steps {
			for _, open := range fence.Status.Steps[i].Open {
				if n.attempts[open.Name] == nil {
					add(open.Name)
				}
			}
		}
	}
	f.RunningJobs, f.SharedAt = v.runningJobs, v.sharedAt
	f.Armed, f.Probing = v.waitingBeside(n)
}

func (v *View) waitingBeside(n *node) (armed, probing int) {
	for _, other := range v.active {
		armed += count(other != n && other.needs.Waiting != attempts.NotWaiting)
		probing += count(other != n && other.needs.Waiting == attempts.Probing)
	}
	return armed, probing
}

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

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// answers holds a node's plans and the values of its conditions while a fence is at work, because that asks the same of
// the same facts many times a second. It needs no lock, as a node is never decided twice at once.
type answers struct {
	basis
	compiled config.Compiled
	known    map[question]bool
}

// basis is what the answers were worked out from.
type basis struct {
	compiler      *config.Compiler
	node          *facts.Node
	configChanges uint64
}

type question struct {
	source string
	lease  facts.Lease
	keeper facts.Keeper
}

func (w world) Bool(source string, v facts.Vars) (bool, error) {
	if v.Node != w.answers.node || v.Steps != nil || len(v.Events)+len(v.Pods) > 0 {
		return w.Evaluator.Bool(source, v)
	}
	q := question{source, v.Lease, v.Keeper}
	if holds, ok := w.answers.known[q]; ok {
		return holds, nil
	}
	holds, err := w.Evaluator.Bool(source, v)
	if err != nil {
		return false, err
	}
	if w.answers.known == nil {
		w.answers.known = map[question]bool{}
	}
	w.answers.known[q] = holds
	return holds, nil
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
