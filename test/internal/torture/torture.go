// Package torture fails a lab's nodes under StatefulSet writers, while it kills and freezes nodefence's processes,
// loses their packets and restarts the API server. The seed fixes the faults and their order; how real processes
// interleave is not repeatable.
package torture

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/internal/torture/judge"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
)

const (
	leaseTimeout  = 5 * time.Second
	replicas      = 3
	keeperTimeout = 3 * time.Second
	// permitLifetime is the promise, so it is stated here and not taken from the code on trial.
	permitLifetime = 15 * time.Second
	commandMargin  = 2 * time.Second
	proofLifetime  = 10 * time.Second
	// The promises assume that a machine takes longer to boot than proof stays fresh.
	bootDelay = proofLifetime + time.Second
	// resetWithin is how long after its last grant the profile standard may reset a machine: a grant and three timeouts.
	resetWithin = 14 * time.Second
)

// Up to half of the nodes are down at once, each of them many times an hour, and a killed executor costs a retry.
// Without patience, a brief fault races with its off. Checks run, as an early release needs one in each boot.
var settings = []string{
	"lease_timeout=" + leaseTimeout.String(), "command_margin=" + commandMargin.String(), "proof_lifetime=" + proofLifetime.String(),
	"grace_timeout=1s", "recover_timeout=1s", "retry_backoff=200ms", "look_interval=2s", "giveup_retries=10",
	"max_concurrent=25%", "storm_threshold=60%", "storm_cooldown=5s", "flap_limit=0", "history_limit=1000",
	"patience_silent=0", "patience_not_ready=0",
}

// Options describe a run.
type Options struct {
	Seed uint64
	// Lanes is how many of the Rounds run at once.
	Rounds, Lanes int
	// Blind puts a loop that force-deletes the pods of nodes that are not Ready in nodefence's place.
	Blind bool
	// Dir receives the lab's logs. Binaries is as in lab.Options.
	Dir, Binaries string
	Log           *slog.Logger
}

type run struct {
	Options
	lab   *lab.Lab
	lanes []*lane

	// apart keeps an outage of the API server from one of the network. Together they reset every armed node, by design.
	apart sync.Mutex

	mu     sync.Mutex
	report Report
	// atRest are Nodes as they were read between fences.
	atRest []*corev1.Node
	// records are their keepers'.
	records []*keeperapi.Keeper
}

// Run plays the rounds in a lab of its own. An error means that the lab failed, and says nothing of nodefence.
func Run(ctx context.Context, o Options) (Report, error) {
	start := time.Now()
	l, err := lab.Start(ctx, lab.Options{
		ControlPlane: controlplane.Options{Dir: o.Dir, SpareCPU: true},
		Binaries:     o.Binaries, NoController: o.Blind, NodeDefaults: lab.NodeOptions{BootDelay: bootDelay},
		Watchdog: !o.Blind, Replicas: replicas, KeeperSelector: map[string]string{keeperLabel: ""},
	})
	if err != nil {
		return Report{}, err
	}
	defer l.Stop()
	r := &run{Options: o, lab: l, report: Report{Dealt: map[Blow]int{}}}
	if err := r.setUp(ctx); err != nil {
		return Report{}, err
	}
	if err := r.underFire(ctx, r.playAll); err != nil {
		return Report{}, err
	}
	err = r.conclude(ctx)
	r.report.Took = time.Since(start)
	return r.report, err
}

func (r *run) setUp(ctx context.Context) error {
	if err := r.lab.SetClusterConfig(ctx, settings...); err != nil {
		return err
	}
	// A witness that hears nobody else cannot tell a silence.
	kept := map[string]string{keeperLabel: ""}
	if _, err := r.lab.AddNodes(ctx, lab.NodeOptions{Name: "spare1", Labels: kept}, lab.NodeOptions{Name: "spare2", Labels: kept}); err != nil {
		return err
	}
	return r.addLanes(ctx)
}

// playAll gives each round to the next free lane. A lane whose round does not finish is left as it is, for its logs.
func (r *run) playAll(ctx context.Context) {
	rounds := make(chan round, r.Rounds)
	for _, round := range script(r.Seed, r.Rounds) {
		rounds <- round
	}
	close(rounds)
	var playing sync.WaitGroup
	for _, l := range r.lanes {
		playing.Go(func() {
			for round := range rounds {
				if err := l.play(ctx, round); err != nil {
					r.unfinished(fmt.Errorf("%s: %w", round, err))
					l.stuck = true
					return
				}
				r.note(func(report *Report) { report.Finished++ })
			}
		})
	}
	playing.Wait()
}

// conclude lets what the last blows set off come to rest, and has the run judged.
func (r *run) conclude(ctx context.Context) (err error) {
	evidence := judge.Evidence{Allowance: permitLifetime + commandMargin, ResetWithin: resetWithin}
	for _, l := range r.lanes {
		evidence.Files = append(evidence.Files, l.set.File)
		for _, n := range l.nodes {
			if !l.stuck {
				if err := l.awaitRest(ctx, n); err != nil {
					r.unfinished(fmt.Errorf("after the last round: %w", err))
				}
			}
			m := judge.Machine{
				Name: n.Name(), Armed: l.kind.armed(), Outages: n.outages, KeeperOutages: n.keeperOutages, Losses: n.losses,
				Commands: n.Commands(), LongestBoot: n.longestBoot,
			}
			evidence.Machines = append(evidence.Machines, m)
			for _, c := range m.Commands {
				if c.Reset {
					r.report.Resets++
				} else {
					r.report.Commands++
				}
			}
		}
	}
	var fences api.NodeFenceList
	if err := r.lab.Client.List(ctx, &fences); err != nil {
		return err
	}
	for _, f := range fences.Items {
		if !f.Spec.Check {
			r.report.Fences++
		}
		if f.Status.ReleasedAt == nil {
			continue
		}
		if r.report.Released++; slices.ContainsFunc(f.Status.Proofs, func(p api.Proof) bool { return p.By == resetStep }) {
			r.report.ByWatchdog++
		}
	}
	evidence.Nodes, evidence.Records = r.atRest, r.records
	r.report.Verdict, err = judge.Judge(evidence)
	return err
}

func (r *run) note(change func(*Report)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.report)
}

func (r *run) dealt(blow Blow, target string) {
	r.Log.Debug(string(blow), "target", target)
	r.note(func(report *Report) { report.Dealt[blow]++ })
}

func (r *run) unfinished(err error) {
	r.Log.Error("unfinished", "error", err)
	r.note(func(report *Report) { report.Unfinished = append(report.Unfinished, err.Error()) })
}

// afterRounds waits until that many rounds have finished in all, and a little longer. Blows keep pace with the rounds and
// not with the clock, or on a slow machine they would leave no time for anything else.
func (r *run) afterRounds(ctx context.Context, count int, d dice) bool {
	for finished := 0; finished < count && sleep(ctx, poll); {
		r.note(func(report *Report) { finished = report.Finished })
	}
	return sleep(ctx, d.between(0, 2*time.Second))
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
