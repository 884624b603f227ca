package guard

import (
	"cmp"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// RequestFor returns what a step must reserve before it is permitted. inferred says that it is a release on inferred proof.
func (c Cluster) RequestFor(f *situation.OfFence, s *fence.Step, inferred bool) Request {
	r := Request{
		Slot: Slot{
			Owner: Owner{Node: f.Spec.NodeName, Fence: f.Name, FenceUID: string(f.UID)},
			Step:  s.Name, Sequence: s.Jobs, Budget: s.Effect == api.EffectStop || inferred, Repair: !f.FencesNode() || !fence.BeforeRecovery(s),
			Lasting: f.HoldsOff(s),
		},
		Budget:     c.Budget(f.Settings),
		Guarded:    fence.Harmful(s) || inferred,
		Living:     fence.SwitchesOff(s) && !f.Unreachable() && !f.UnreachableBeforeUs(),
		AfterStorm: c.CameAfter(cmp.Or(f.FailedAt, f.Now), f.Settings),
	}
	if job := fence.CurrentJob(s); job != nil {
		r.Slot.Job = job.Name
	}
	if r.Slot.Lasting && f.Status.ReleasedAt != nil && f.ProvenOff() {
		// Keeping a machine off takes nothing from the cluster.
		r.Slot.Budget = false
		return Request{Slot: r.Slot}
	}
	for _, members := range c.Quorums {
		if r.Slot.Budget && f.Settings.QuorumGuard && slices.Contains(f.Node.Quorums(), members.Quorum) {
			r.Quorums = append(r.Quorums, members)
		}
	}
	if limit := f.Status.Plan.MaxConcurrent; limit > 0 && fence.BeforeRecovery(s) && (r.Guarded || !f.FencesNode()) {
		r.Plan, r.MaxConcurrent = f.Status.Plan.Name, int(limit)
	}
	return r
}

// Refuses returns the first guard that is in the way of a step's request, or nil.
func Refuses(f *situation.OfFence, s *fence.Step, r Request, c Cluster, l Ledger) *Refusal {
	switch {
	case !r.Guarded:
	case fence.BeforeRecovery(s) && flapping(f):
		refusal := refuse(api.ReasonFlap, "flap limit: this plan fenced the node %d times within %s; find out why, then %s",
			f.Settings.FlapLimit, f.Settings.FlapWindow, f.Command("approve"))
		return refusal.liftedBy(APerson)
	case !r.AfterStorm:
		if refusal := c.Storm(f.Settings, f.Now); refusal != nil {
			return refusal
		}
	}
	return l.Refuses(r)
}

// flapping reports whether the flap limit blocks the fence. Once it does, only a person lifts it. A person's requests,
// such as rehearsals, count against other requests, and never against the answer to a real failure.
func flapping(f *situation.OfFence) bool {
	if !underFlapLimit(f) || f.Settings.FlapLimit == 0 || slices.Contains(f.Spec.Approved, api.ApproveFlap) {
		return false
	}
	if f.Status.Flapping || f.Any(func(s *fence.Step) bool { return s.Changed || fence.InFlight(s) }) {
		return f.Status.Flapping
	}
	count := 0
	for _, other := range f.Working {
		if other != f && CountsAsFlap(other) && other.Status.Plan.Name == f.Status.Plan.Name && (other.Unasked() || !f.Unasked()) {
			count++
		}
	}
	return count >= f.Settings.FlapLimit
}

// underFlapLimit leaves out the repairs that people ask for.
func underFlapLimit(f *situation.OfFence) bool { return f.Unasked() || f.FencesNode() }

// CountsAsFlap reports whether a fence has acted within the flap window.
func CountsAsFlap(f *situation.OfFence) bool {
	return underFlapLimit(f) && !f.Dry() && !f.NodeGone() && f.Any(func(s *fence.Step) bool {
		acted := s.Changed || s.State == api.StepSucceeded && s.Effect != api.EffectObserve
		return acted && fence.BeforeRecovery(s) && s.StartedAt != nil && f.Now.Sub(s.StartedAt.Time) < f.Settings.FlapWindow
	})
}

// Freed returns the change that gives back the slots of a node's Jobs that have settled, and the reservations of its
// fences that are done with them.
func (l Ledger) Freed(n *situation.OfNode) (change Change) {
	harmless := func(job notes.OpenJob) bool {
		a := n.Attempts[job.Name]
		return job.Settled || a != nil && a.Spec.Dismissed && !a.Status.Claimed
	}
	for _, slot := range l.Slots {
		if slot.Node != n.NodeName {
			continue
		}
		if f := n.FenceByUID(slot.FenceUID); f == nil || f.Retired(slot.Step, slot.Job, slot.Sequence, harmless) && !mayYetCut(f, f.Step(slot.Step)) {
			change.FreeSlots = append(change.FreeSlots, slot.Job)
		}
	}
	for _, r := range l.Reservations {
		if r.Node != n.NodeName {
			continue
		}
		if f := n.FenceByUID(r.FenceUID); f == nil || f.Ended() {
			change.FreeReservations = append(change.FreeReservations, r.FenceUID)
		} else if r.Living && !l.SlotFor(r.FenceUID) && !away(f) {
			change.Back = append(change.Back, r.FenceUID)
		}
	}
	return change
}

// mayYetCut reports whether a step has set Metal3's annotation, and the machine has yet to read off.
func mayYetCut(f *situation.OfFence, s *fence.Step) bool {
	return f.StillHoldsOff(s) && s.State == api.StepSucceeded && !f.SeenOff() && !f.Ended()
}

// away reports whether a fence has cut its node off, and that is not in service again.
func away(f *situation.OfFence) bool {
	if !f.Stopped() && !f.Any(func(s *fence.Step) bool { return fence.SwitchesOff(s) && s.Changed }) || f.Recovering() {
		return false
	}
	tainted := f.Any(func(s *fence.Step) bool {
		return s.Stage == api.StageUndo && fence.Unfinished(s) && f.Step(s.Reverses).Effect == api.EffectRelease
	})
	return !f.Returned() || f.NodeGone() || f.Unreachable() || !f.Node.Ready || tainted
}
