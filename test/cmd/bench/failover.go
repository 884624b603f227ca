package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodefence/nodefence/test/lab"
)

const slowPodStart = 5 * time.Second

// failover measures single nodes from the fault to the replacement pod, all in one lab.
func failover(ctx context.Context, b *bench) error {
	a, stop, err := b.startArena(ctx, "failover", lab.Options{Watchdog: true})
	if err != nil {
		return err
	}
	defer stop()
	workers, err := a.growKept(ctx, smallCluster)
	if err != nil {
		return err
	}
	row := func(p policy, f failure, contenders ...contender) (all []*series) {
		for _, c := range contenders {
			all = append(all, &series{cast: cast{contender: c, policy: p, nodes: b.runs, kept: c == nodefence || c == floor, stateful: true}, failure: f})
		}
		return all
	}
	lost := row(recommended, powerLost, nodefence, leaseOnly, floor)
	if b.stock {
		lost = append(lost, row(recommended, powerLost, stock)...)
	}
	hangs, cutOff := row(recommended, hung, nodefence, leaseOnly, floor), row(recommended, isolated, nodefence, leaseOnly, floor)
	// An isolated machine writes on until its watchdog fires. Without keepers nothing would be released.
	standard, fast := row(standardWatchdog, isolated, nodefence, floor), row(fastWatchdog, isolated, nodefence, floor)
	deadBMC, slow := row(bmcAndWatchdog, allPowerLost, nodefence, floor), row(recommended, powerLost, nodefence)
	slow[0].stateful, slow[0].pods = false, 1
	// Those that wait longest come first.
	var kept, unkept []*series
	for _, s := range slices.Concat(hangs, cutOff, lost[1:]) {
		if s.kept {
			kept = append(kept, s)
		} else {
			unkept = append(unkept, s)
		}
	}
	armed := slices.Concat(fast, standard, deadBMC)
	if err := a.prepareAll(ctx, slices.Concat(lost[:1], kept, unkept, armed, slow)); err != nil {
		return err
	}

	// First, so that the controller's metrics hold nothing else.
	if err := a.playAll(ctx, lost[:1], 2*time.Second); err != nil {
		return err
	}
	if err := b.breakDown(ctx, a, lost[0]); err != nil {
		return err
	}
	// Played together, the groups would come due at once, and wait for the two cores.
	for _, group := range [][]*series{kept, unkept, armed} {
		if err := a.playAll(ctx, group, 2*time.Second); err != nil {
			return err
		}
	}
	if err := wantOneWriter(slices.Concat(lost[:1], kept, unkept, armed)); err != nil {
		return err
	}
	for _, n := range workers {
		n.Kubelet.SetPodStartDelay(slowPodStart)
	}
	if err := a.playAll(ctx, slow, time.Second); err != nil {
		return err
	}

	t := b.report.raceTable("failover", fromTheFault+" to the replacement pod", nodefence, leaseOnly, floor, stock)
	t.addRace("Power lost", "6 s", raceOf(lost, toReplaced))
	t.addRace("Hung", "23 s", raceOf(hangs, toReplaced))
	t.addRace("Cut off from everything", "23 s", raceOf(cutOff, toReplaced))
	t = b.report.raceTable("watchdog", fromTheFault+" to the replacement pod", nodefence, floor)
	t.addRace("No BMC, watchdog `standard`", "20 s", raceOf(standard, toReplaced))
	t.addRace("No BMC, watchdog `fast`", "13 s", raceOf(fast, toReplaced))
	t.addRace("Dead BMC, watchdog `standard` behind it", "25 s", raceOf(deadBMC, toReplaced))
	t = b.report.raceTable("gone", fromTheFault+" to the old pod gone", nodefence, leaseOnly, floor)
	t.addRace("Power lost", "4.5 s", raceOf(lost, toGone))
	t.addRace(fmt.Sprintf("Power lost, and a Job's pod takes %.0f s to start", slowPodStart.Seconds()), "", raceOf(slow, toGone))
	return nil
}

// wantOneWriter keeps a release that came too early from passing for a fast one.
func wantOneWriter(all []*series) error {
	for _, s := range all {
		for _, v := range s.victims {
			if overlaps, err := v.set.Overlaps(); s.contender.fences() && (err != nil || len(overlaps) > 0) {
				return errors.Join(fmt.Errorf("%s had two writers: %v", v.Name(), overlaps), err)
			}
		}
	}
	return nil
}

func (b *bench) breakDown(ctx context.Context, a *arena, s *series) error {
	leader, err := a.Leader(ctx)
	if err != nil {
		return err
	}
	stages, err := meanStages(ctx, leader)
	if err != nil {
		return err
	}
	rescheduling := s.times(func(in incident) time.Duration { return in.replaced.Sub(in.gone) })
	t := b.report.table("stages", "Stage", "Mean")
	for _, s := range append(stages, stage{"pod gone to replacement pod", rescheduling.mean()}) {
		t.add(s.name, figure(s.seconds)+" s")
	}
	return nil
}
