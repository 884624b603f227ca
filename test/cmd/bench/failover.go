package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/lab/controlplane"
)

const slowPodStart = 10 * time.Second

// A move is an incident, and when the StatefulSet's new pod first wrote.
type move struct {
	incident
	replaced time.Time
}

// failover measures whole failovers with the recommended policy.
func failover(ctx context.Context, b *bench) error {
	a, stop, err := b.startArena(ctx, "failover", controlplane.Options{})
	if err != nil {
		return err
	}
	defer stop()
	workers, err := a.grow(ctx, smallCluster, recommended.heartbeat)
	if err != nil {
		return err
	}
	moves := func(c contender, powerLost bool) ([]move, error) {
		return staggered(b.runs, func() (move, error) { return a.move(ctx, c, powerLost) })
	}
	// First, so that the controller's metrics hold nothing else.
	hung, err := moves(nodefence, false)
	if err != nil {
		return err
	}
	if err := b.breakDown(ctx, a, hung); err != nil {
		return err
	}
	races := map[bool]race{false: {nodefence: outages(hung)}, true: {}}
	type entry struct {
		contender
		powerLost bool
	}
	entries := []entry{{nodefence, true}, {floor, true}, {floor, false}, {stock, true}}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.contender == stock && !b.stock })
	// These mostly wait, so they share the lab.
	times := make([]sample, len(entries))
	if err := each(entries, func(i int, e entry) error {
		time.Sleep(time.Duration(i) * time.Second)
		all, err := moves(e.contender, e.powerLost)
		times[i] = outages(all)
		return err
	}); err != nil {
		return err
	}
	for i, e := range entries {
		races[e.powerLost][e.contender] = times[i]
	}
	if err := b.armEarly(ctx, a, workers); err != nil {
		return err
	}
	t := b.report.raceTable("failover", "Last heartbeat to replacement pod")
	b.report.addRace(t, "Power lost", "20 s", races[true])
	b.report.addRace(t, "Hung, so it gets its grace", "", races[false])
	return nil
}

func outages(moves []move) (s sample) {
	for _, m := range moves {
		s = append(s, m.replaced.Sub(m.heard).Seconds())
	}
	return s
}

func (a *arena) move(ctx context.Context, c contender, powerLost bool) (m move, err error) {
	victims, err := a.addVictims(ctx, c, recommended, 1, 0)
	if err != nil {
		return m, err
	}
	v := victims[0]
	set, err := a.AddStatefulSet(ctx, lab.StatefulSetOptions{Name: v.Name(), Node: v.Name(), Volume: true})
	if err != nil {
		return m, err
	}
	v.pods = []string{v.Name() + "-0"}
	// No other victim's pod may move here.
	if err := a.patch(ctx, v.Name(), `{"spec":{"unschedulable":true}}`); err != nil {
		return m, err
	}
	if m.incident, err = a.strike(ctx, c, recommended, powerLost, victims, 1); err != nil {
		return m, err
	}
	if _, err := set.AwaitMove(ctx, v.Name()); err != nil {
		return m, err
	}
	writers, err := set.Writers()
	if err != nil {
		return m, err
	}
	m.replaced = writers[len(writers)-1].First
	log.Printf("  %s, power lost %t: %.1f s", c, powerLost, m.replaced.Sub(m.heard).Seconds())
	if c == nodefence {
		return m, awaitFenced(ctx, victims)
	}
	return m, nil
}

// awaitFenced makes sure that it was nodefence, on proof, that deleted the pods.
func awaitFenced(ctx context.Context, victims []*victim) error {
	for _, v := range victims {
		if _, err := v.AwaitFence(ctx, "release on proof", func(f *api.NodeFence) bool {
			return f.Status.ReleasedAt != nil && f.Status.Proof == api.ProofObserved
		}); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) breakDown(ctx context.Context, a *arena, moves []move) error {
	stages, err := meanStages(ctx, a.Controller())
	if err != nil {
		return err
	}
	var rescheduling sample
	for _, m := range moves {
		rescheduling = append(rescheduling, m.replaced.Sub(m.gone).Seconds())
	}
	t := b.report.table("stages", "Stage", "Mean")
	for _, s := range append(stages, stage{"pod gone to replacement pod", rescheduling.mean()}) {
		t.add(s.name, figure(s.seconds)+" s")
	}
	return nil
}

// armEarly shows what starting Jobs during the grace period saves when pods are slow to start.
func (b *bench) armEarly(ctx context.Context, a *arena, workers []*lab.Node) error {
	for _, n := range workers {
		n.Kubelet.SetPodStartDelay(slowPodStart)
	}
	t := b.report.table("armed", fmt.Sprintf("Pods take %s to start", slowPodStart), "End of grace to pod gone")
	for _, row := range []struct {
		label     string
		powerLost bool
		settings  []string
	}{
		{"Hung, with Jobs armed early", false, nil},
		{"Hung, with `max_armed=0`", false, []string{"max_armed=0"}},
		{"Power lost, so there is no grace to start them in", true, nil},
	} {
		if err := a.SetClusterConfig(ctx, slices.Concat(openGuards, row.settings)...); err != nil {
			return err
		}
		all := make(sample, b.runs)
		if err := each(all, func(i int, _ float64) error {
			time.Sleep(time.Duration(i) * time.Second)
			victims, err := a.addVictims(ctx, nodefence, recommended, 1, 1)
			if err != nil {
				return err
			}
			in, err := a.strike(ctx, nodefence, recommended, row.powerLost, victims, 1)
			all[i] = in.gone.Sub(in.due).Seconds()
			return err
		}); err != nil {
			return err
		}
		t.add(row.label, all.in("s"))
	}
	return nil
}
