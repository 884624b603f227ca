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

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
