package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/internal/expr"
)

// story is what one seed stands for: a cluster, and the faults that it takes.
type story struct {
	seed uint64
	setup
	faults []scheduledFault
}

// scheduledFault is a fault, and when and where it strikes.
type scheduledFault struct {
	fault
	at time.Duration
	// One with a cue waits from its time for that moment of any fence, and strikes there after the delay.
	cue          moment
	delay        time.Duration
	length       time.Duration
	target, roll int
}

// moment is a point in a fence at which a fault does the most damage.
type moment string

const (
	atPost    moment = "a fence is posted"
	atPermit  moment = "a permit is written"
	atClaim   moment = "a permit is claimed"
	atOff     moment = "an off is sent"
	atResult  moment = "a result is written"
	atRelease moment = "the taint is set"
	atOn      moment = "an on is sent"
	atReturn  moment = "a machine has booted"
)

var moments = []moment{atPost, atPermit, atClaim, atOff, atResult, atRelease, atOn, atReturn}

type cued struct {
	moment moment
	do     func(*machine, *executor)
}

// on calls a function at the next such moment.
func (w *world) on(at moment, do func(*machine, *executor)) { w.cued = append(w.cued, cued{at, do}) }

func (w *world) cue(at moment, m *machine, e *executor) {
	for _, c := range slices.Clone(w.cued) {
		if c.moment == at {
			w.after(0, func() { c.do(m, e) })
		}
	}
	w.cued = slices.DeleteFunc(w.cued, func(c cued) bool { return c.moment == at })
}

const (
	// warmUp lets a controller be elected and see two heartbeats of each node.
	warmUp = 25 * time.Second
	// turmoil is how long faults fall for.
	turmoil = 4 * time.Minute
)

var storyPlans = []string{"reboot", "reboot", "cordon", "fallback", "feeds", "off", "approval", "infer", ownConfigMap, onRequest}

func newStory(seed uint64) story {
	dice := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return dice.IntN(n) == 0 }
	span := func(most time.Duration) time.Duration {
		return time.Duration(dice.Int64N(int64(most))).Truncate(time.Millisecond)
	}
	s := story{seed: seed, setup: setup{
		nodes: 5 + dice.IntN(6), repairs: oneIn(2), replicas: 1 + dice.IntN(2), hosted: oneIn(4), budget: 1 + dice.IntN(2),
		flapLimit: 1 + dice.IntN(3), noStormGuard: oneIn(3), bootTime: 13*time.Second + span(15*time.Second), throughJSON: oneIn(50),
		checks: oneIn(3), impatient: oneIn(3),
		controllerSkew: []time.Duration{0, time.Second, 20 * time.Second}[dice.IntN(3)],
		settings:       []string{"", "", "", "max_armed=0", "max_armed=1", "history_limit=0"}[dice.IntN(6)],
	}}
	if oneIn(3) {
		s.controlPlanes = 3
	}
	for range 1 + dice.IntN(3) {
		s.plans = append(s.plans, storyPlans[dice.IntN(len(storyPlans))])
	}
	draw := func(from []fault) scheduledFault {
		return scheduledFault{fault: weighted(dice, from), at: warmUp + span(turmoil), length: time.Second + span(time.Minute), target: dice.IntN(s.nodes), roll: dice.IntN(1 << 20)}
	}
	for range 6 + dice.IntN(10) {
		s.faults = append(s.faults, draw(failures))
	}
	// Each story leaves out some kinds of fault, so that the rest meet each other more often.
	kinds := slices.DeleteFunc(slices.Clone(faults), func(fault) bool { return oneIn(2) })
	for range dice.IntN(25) {
		b := draw(append(kinds, failures[dice.IntN(len(failures))]))
		if !oneIn(3) {
			b.cue, b.delay = moments[dice.IntN(len(moments))], span([]time.Duration{time.Millisecond, 50 * time.Millisecond, 3 * time.Second}[dice.IntN(3)])
		}
		s.faults = append(s.faults, b)
	}
	if s.shareAfter = dice.IntN(4) / 3; oneIn(4) {
		s.plans = append(s.plans, []string{"manual", "asks"}[dice.IntN(2)])
	}
	// Keepers send a packet a second, which makes a story several times as slow.
	if s.keepers = oneIn(3); s.keepers {
		if s.checks = !oneIn(4); oneIn(2) {
			s.replicas, s.plans[0] = 3, []string{"watchdog", "fast", "backed"}[dice.IntN(3)]
		}
		for range 4 + dice.IntN(12) {
			b := draw(keeperFaults)
			if oneIn(2) {
				b.cue, b.delay = moments[dice.IntN(len(moments))], span(3*time.Second)
			}
			s.faults = append(s.faults, b)
		}
	}
	slices.SortStableFunc(s.faults, func(a, b scheduledFault) int { return int(a.at - b.at) })
	return s
}

func weighted(dice *rand.Rand, from []fault) fault {
	total := 0
	for _, f := range from {
		total += f.weight
	}
	roll := dice.IntN(total)
	return from[slices.IndexFunc(from, func(f fault) bool { roll -= f.weight; return roll < 0 })]
}

// play runs the story to its end, or to the first broken promise.
func (s story) play(cel *expr.Evaluator, tracing bool) *world {
	w := newWorld(s.setup, s.seed, cel, tracing)
	defer w.close()
	end := warmUp + turmoil + 20*time.Second
	for _, b := range s.faults {
		strike := func(m *machine, e *executor) {
			if w.now >= end {
				return
			}
			w.note("FAULT %s (%s, %s)", b.name, m.name, b.length)
			if b.strike(&hit{world: w, m: m, e: e, length: b.length, roll: b.roll}) {
				w.counts[b.name]++
			}
		}
		w.after(b.at, func() {
			if b.cue == "" {
				strike(w.machines[b.target], nil)
			} else {
				w.on(b.cue, func(m *machine, e *executor) { w.after(b.delay, func() { strike(m, e) }) })
			}
		})
	}
	w.run(end)
	w.runUntil(time.Hour, w.apiAnswers)
	w.settle()
	return w
}

// shrink drops every fault without which the same promise is still broken.
func (s story) shrink(cel *expr.Evaluator, promise string) story {
	for _, size := range []int{8, 3, 1, 1} {
		for end := len(s.faults); end > 0; end -= size {
			shorter := s
			shorter.faults = slices.Delete(slices.Clone(s.faults), max(0, end-size), end)
			if v := shorter.play(cel, false).violation; v != nil && v.promise == promise {
				s = shorter
			}
		}
	}
	return s
}

// explain shrinks a story that breaks a promise, and tells it.
func (s story) explain(cel *expr.Evaluator, promise string) string {
	short := s.shrink(cel, promise)
	w := short.play(cel, true)
	return fmt.Sprintf("seed %d, shrunk from %d faults to %d\ncluster: %+v\n%s\nrun it again: go test ./controller/internal/simulation -run Seeds -seed %d",
		s.seed, len(s.faults), len(short.faults), s.setup, w.shortTrace(), s.seed)
}

// shortTrace returns the trace, less the middle of a long one.
func (w *world) shortTrace() string {
	const opening, ending = 250, 150
	lines := w.trace
	if len(lines) > opening+ending {
		lines = slices.Concat(lines[:opening], []string{"…"}, lines[len(lines)-ending:])
	}
	return strings.Join(lines, "\n")
}
