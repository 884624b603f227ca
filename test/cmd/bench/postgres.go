package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/postgres"
)

const (
	// The clients commit for this long before the fault, and after the failover, in which time a rebooted node is back.
	loadBefore, loadAfter = 10 * time.Second, 15 * time.Second
	// outagesApart lets outages overlap without meeting the default guards.
	outagesApart = 8 * time.Second
	// blind is the control: it force-deletes the pod of a node that it has not switched off.
	blind contender = "Force-delete"
)

// An outageKind is one row of the table.
type outageKind struct {
	name, target string
	contender    contender
	policy       policy
	failure      failure
	// runsOn says that the fault leaves the server running.
	runsOn bool
}

var (
	outageKinds = []outageKind{
		{"Power lost", "8 s", nodefence, recommended, powerLost, false},
		{"Hung", "", nodefence, recommended, hung, false},
		{"Power lost with the BMC, watchdog `standard` behind it", "", nodefence, bmcAndWatchdog, allPowerLost, false},
		{"Cut off from everything", "", nodefence, recommended, isolated, true},
	}
	control = outageKind{"Control: cut off, and its pod force-deleted", "", blind, recommended, isolated, true}
)

// An outage is the failure of one node under a database of its own.
type outage struct {
	outageKind
	victim   *victim
	database *postgres.Database
	// The client's longest wait is the sum of these.
	ours, kubernetes, postgres time.Duration
	verdict                    postgres.Verdict
}

// database fails nodes under PostgreSQL. It fails unless every fenced database is unharmed, and the control is not.
func database(ctx context.Context, b *bench) error {
	a, stop, err := b.startArena(ctx, "postgres", lab.Options{Watchdog: true})
	if err != nil {
		return err
	}
	defer stop()
	// The guards keep their defaults. Jobs keep off the victims, so that each outage is one failure.
	if err := a.SetClusterConfig(ctx, "pod_template=workers"); err != nil {
		return err
	}
	if _, err := a.growKept(ctx, smallCluster); err != nil {
		return err
	}
	var outages []*outage
	for _, kind := range append(slices.Repeat(outageKinds, b.runs), control) {
		outages = append(outages, &outage{outageKind: kind})
	}
	if err := each(outages, func(_ int, o *outage) error { return o.prepare(ctx, a) }); err != nil {
		return err
	}
	if err := a.awaitNoJobs(ctx); err != nil {
		return err
	}
	group, playing := errgroup.WithContext(ctx)
	for i, o := range outages {
		group.Go(func() error {
			return o.named(o.play(playing, a, randomMoment(loadBefore+time.Duration(i)*outagesApart)))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := each(outages, func(_ int, o *outage) error { return o.named(o.check(ctx)) }); err != nil {
		return err
	}
	b.reportOutages(outages)
	return nil
}

func (o *outage) named(err error) error {
	if err != nil {
		return fmt.Errorf("%s (%s): %w", o.victim.Name(), o.name, err)
	}
	return nil
}

func (o *outage) prepare(ctx context.Context, a *arena) error {
	victims, err := a.addVictims(ctx, cast{contender: o.contender, policy: o.policy, nodes: 1, kept: true, place: func(v *victim) (err error) {
		v.pods = []string{v.Name() + "-0"}
		o.database, err = postgres.Add(ctx, a.Lab, v.Name(), v.Name())
		return err
	}})
	if err == nil {
		o.victim = victims[0]
	}
	return err
}

// play has two clients commit through the fault. The far one is elsewhere in the cluster, and loses the node with the
// fault. The near one is on the node's side of any cut, and stays with its server for as long as that answers.
func (o *outage) play(ctx context.Context, a *arena, at time.Time) error {
	select {
	case <-time.After(time.Until(at) - loadBefore):
	case <-ctx.Done():
		return ctx.Err()
	}
	first, err := o.database.Newest()
	if err != nil {
		return err
	}
	var struck atomic.Pointer[time.Time]
	near := o.database.StartClient(ctx, func() (postgres.Server, error) { return first, nil })
	defer near.Stop()
	far := o.database.StartClient(ctx, func() (postgres.Server, error) {
		server, err := o.database.Newest()
		if server.Node == first.Node && struck.Load() != nil {
			err = errors.New("its node is out of reach")
		}
		return server, err
	})
	defer far.Stop()

	var unreleased error
	in, err := a.strike(ctx, o.victim, failure{deal: func(v *victim) {
		o.failure.deal(v)
		if struck.Store(new(time.Now())); o.contender == blind {
			// The taint is what lets the volume go at once; Kubernetes would take six minutes to do the same.
			unreleased = a.release(ctx, v)
		}
	}}, at)
	if err := errors.Join(err, unreleased, awaitFenced(ctx, []*victim{o.victim})); err != nil {
		return err
	}
	err = lab.Await(ctx, "a commit on another node", func(context.Context) error {
		if last := far.Last(); last.At.IsZero() || last.Server.Node == first.Node {
			return errors.New("there is none")
		}
		return nil
	})
	if err != nil {
		return err
	}
	time.Sleep(loadAfter)

	// Or the lab's fault was not the one that the row names.
	if outlived := near.Last().At.Sub(*struck.Load()); near.Last().At.IsZero() || o.runsOn != (outlived > time.Second) {
		return fmt.Errorf("the first server's last commit to the near client came %s after the fault", outlived)
	}
	before, after := far.LongestWait()
	o.ours, o.kubernetes, o.postgres = in.gone.Sub(before.At), after.Server.Started.Sub(in.gone), after.At.Sub(after.Server.Started)
	if o.contender.fences() && (before.Server != first || after.Server == first) {
		return fmt.Errorf("the longest wait, %s, was not the failover's", o.wait())
	}
	return o.victim.Remove(ctx)
}

func (o *outage) wait() time.Duration { return o.ours + o.kubernetes + o.postgres }

func (o *outage) check(ctx context.Context) (err error) {
	if o.verdict, err = o.database.Check(ctx); err != nil {
		return err
	}
	if o.contender.fences() {
		return o.verdict.Err()
	}
	if o.verdict.Together == 0 || o.verdict.Lost == 0 && o.verdict.Damage == nil {
		return fmt.Errorf("the checks missed two writers or their harm: %+v", o.verdict)
	}
	log.Printf("the control was caught, as it must be: %v", o.verdict.Err())
	return nil
}

func (b *bench) reportOutages(all []*outage) {
	waits := b.report.table("postgres", "The client's longest wait between two commits", "Target", "In all", "nodefence", "Kubernetes", "PostgreSQL")
	harms := b.report.table("commits", "Afterwards", "Runs", "Commits acknowledged", "Lost", "Runs with two servers at once", "Runs with damaged files")
	for _, kind := range outageKinds {
		part := func(of func(*outage) time.Duration) (seconds sample) {
			for _, o := range all {
				if o.name == kind.name {
					seconds = append(seconds, of(o).Seconds())
				}
			}
			return seconds
		}
		median := func(of func(*outage) time.Duration) string { return figure(part(of).median()) + " s" }
		waits.add(kind.name, kind.target, part((*outage).wait).in("s"), median(func(o *outage) time.Duration { return o.ours }),
			median(func(o *outage) time.Duration { return o.kubernetes }), median(func(o *outage) time.Duration { return o.postgres }))
	}
	for _, c := range []contender{nodefence, blind} {
		var runs, acknowledged, lost, together, damaged int
		for _, o := range all {
			if v := o.verdict; o.contender == c {
				runs, acknowledged, lost, together = runs+1, acknowledged+v.Acknowledged, lost+v.Lost, together+min(v.Together, 1)
				if v.Damage != nil {
					damaged++
				}
			}
		}
		harms.add(string(c), strconv.Itoa(runs), thousands(acknowledged), thousands(lost), strconv.Itoa(together), strconv.Itoa(damaged))
	}
}
