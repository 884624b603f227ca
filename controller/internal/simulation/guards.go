package simulation

import (
	"slices"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// quietWatch is how long a stalled watch can pass for a live one.
const quietWatch = 5 * time.Second

// checkGuards is P3, for a harmful change whose permit rests on facts no older than since.
func (w *world) checkGuards(i *incident, effect api.Effect, since time.Duration) {
	w.checkStorm(i, since)
	w.checkFlap(i)
	if i.Spec.PolicyName == "repair" {
		w.checkRepairs(i)
	}
	if _, member := i.m.labels[controlPlaneRole]; member && effect == api.EffectStop {
		w.checkQuorum(i, since)
	}
}

// newsDelay is how old a controller's news of other nodes may be, since only a watch brings it.
func (w *world) newsDelay() time.Duration {
	if w.now < w.lagUntil {
		return quietWatch + w.watchLag
	}
	return quietWatch
}

func (w *world) checkStorm(i *incident, since time.Duration) {
	switch since -= w.newsDelay(); {
	case w.lastCalm < since:
		w.violate("P3", "%s harmed %s %s into a storm", i.Name, i.m.name, w.now-w.lastCalm)
	case w.now < w.coolsUntil-w.newsDelay() && w.markedAt < since:
		w.violate("P3", "%s harmed %s with %s of a storm's cool-down left", i.Name, i.m.name, w.coolsUntil-w.now)
	}
}

// checkBudget counts the machines with an off that has been sent, and has neither been seen to work nor lapsed.
func (w *world) checkBudget() {
	var stopping []string
	for _, c := range slices.Backward(w.commands) {
		if w.now-c.at > commandMargin {
			break
		}
		if d := c.device; !c.on && d != d.m.san && (c.watched || slices.Contains(d.pending, c)) && !slices.Contains(stopping, d.m.name) {
			stopping = append(stopping, d.m.name)
		}
	}
	if len(stopping) > w.budget {
		w.violate("P3", "%v are being switched off at once, and the budget is %d", stopping, w.budget)
	}
}

func (w *world) checkQuorum(i *incident, since time.Duration) {
	members, left := 0, 0
	for _, m := range w.machines[:w.controlPlanes] {
		if m.history.young {
			return // the quorum itself has changed
		}
		stoppedByUs := !m.powered && slices.ContainsFunc(m.devices(), func(d *device) bool { return !d.on && d.offBy != nil && d != m.san })
		if members++; m != i.m && m.history.well >= since-w.newsDelay() && !stoppedByUs {
			left++
		}
	}
	if left <= members/2 {
		w.violate("P3", "%s switched off %s, which leaves %d of %d control-plane nodes", i.Name, i.m.name, left, members)
	}
}

func (w *world) checkFlap(i *incident) {
	if !i.Spec.Triggered || i.harmedAt != never || slices.Contains(i.Spec.Approved, api.ApproveFlap) {
		return
	}
	earlier := 0
	for _, other := range i.m.history.incidents {
		same := other.Spec.Triggered && other.Spec.PolicyName == i.Spec.PolicyName && other.Spec.NodeUID == i.Spec.NodeUID
		// A person who deletes a fence deletes its count.
		if same && other.cancelledAt == never && other.harmedAt != never && w.now-other.harmedAt < flapWindow-5*time.Minute {
			earlier++
		}
	}
	if earlier >= w.flapLimit {
		w.violate("P3", "%s harmed %s after %d fences within the hour, and nobody approved", i.Name, i.m.name, earlier)
	}
}

func (w *world) checkRepairs(i *incident) {
	for _, m := range w.machines {
		for _, other := range m.history.incidents {
			if m != i.m && other.Spec.PolicyName == "repair" && other.harmedAt != never && other.open() {
				w.violate("P3", "%s and %s repair two nodes at once", other.Name, i.Name)
			}
		}
	}
}
