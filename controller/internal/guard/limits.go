package guard

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// Refusal is the wait of a step that a guard blocks.
type Refusal struct {
	*fence.Wait
	Until Until
}

// Until says what must change for a refusal to end.
type Until int

const (
	// OtherNodes: their health must, which brings no decision by itself.
	OtherNodes Until = iota
	// TheLedger: something in it must be given back.
	TheLedger
	// APerson: one must approve.
	APerson
)

func refuse(reason, format string, a ...any) *Refusal {
	return &Refusal{Wait: fence.Blocked(reason, format, a...)}
}

// delay is a refusal that should be over in moments, so the fence stays at work.
func delay(reason, format string, a ...any) *Refusal {
	return &Refusal{Wait: fence.Working(reason, format, a...)}
}

func (r *Refusal) liftedBy(until Until) *Refusal {
	r.Until = until
	return r
}

// limits are checked when a step is decided, and again on the very version of the ledger that is replaced.
var limits = []func(Ledger, Request) *Refusal{storm, repairs, quorum, living, budget, oneStepPerNode}

// Refuses returns the first limit that the request would break, or nil.
func (l Ledger) Refuses(c Request) *Refusal {
	for _, limit := range limits {
		if refusal := limit(l, c); refusal != nil {
			return refusal
		}
	}
	return nil
}

func storm(l Ledger, c Request) *Refusal {
	if c.Guarded && l.Storm && !c.AfterStorm {
		return coolingDown()
	}
	return nil
}

func repairs(l Ledger, c Request) *Refusal {
	if c.Plan == "" {
		return nil
	}
	var others []string
	for _, h := range l.Reservations {
		switch {
		case h.Plan != c.Plan:
		case h.Node == c.Slot.Node:
			return nil
		case !slices.Contains(others, h.Node):
			others = append(others, h.Node)
		}
	}
	if len(others) < c.MaxConcurrent {
		return nil
	}
	return refuse(api.ReasonRepairs, "repair limit: %s is at work on %s, and its maxConcurrent is %d; this goes on when one of them has recovered",
		c.Plan, text.Some(slices.Sorted(slices.Values(others)), 3), c.MaxConcurrent).liftedBy(TheLedger)
}

func quorum(l Ledger, c Request) *Refusal {
	for _, m := range c.Quorums {
		// A member that a fence has stopped can look Ready for a while yet.
		left := slices.DeleteFunc(slices.Clone(m.Up), func(node string) bool {
			return node == c.Slot.Node || slices.ContainsFunc(l.Reservations, func(h Reservation) bool {
				return h.Node == node && slices.Contains(h.Quorums, m.Quorum)
			})
		})
		if need := m.Majority(); len(left) < need {
			return refuse(api.ReasonQuorum, "quorum guard: %d of the %d %s nodes would be left up, and a majority is %d; bring another back, or set quorum_guard=false",
				len(left), m.Total, m.Quorum, need)
		}
	}
	return nil
}

// living keeps a trigger that wrongly holds from taking many working nodes away at once. It never holds up a silent one.
func living(l Ledger, c Request) *Refusal {
	away := l.Away()
	if !c.Living || len(away) < c.Budget || slices.Contains(away, c.Slot.Node) {
		return nil
	}
	return refuse(api.ReasonBudget, "budget: this node still heartbeats, and max_concurrent allows %d such away at once; this goes on when %s is back, or if you raise max_concurrent",
		c.Budget, text.Some(away, 3)).liftedBy(TheLedger)
}

func budget(l Ledger, c Request) *Refusal {
	if !c.Slot.Budget {
		return nil
	}
	stopping := l.Stopping()
	if len(stopping) < c.Budget || slices.Contains(stopping, c.Slot.Node) {
		return nil
	}
	refusal := refuse(api.ReasonBudget, "budget: max_concurrent allows %d being stopped at once; this goes on when a slot is free", c.Budget)
	if !c.Living {
		refusal.Jobs = fence.Queued
	}
	return refusal.liftedBy(TheLedger)
}

func oneStepPerNode(l Ledger, c Request) *Refusal {
	for _, s := range l.Slots {
		if s.Node == c.Slot.Node && s.FenceUID != c.Slot.FenceUID && !s.Lasting && (!s.Repair || c.Slot.Repair) {
			refusal := delay(api.ReasonOtherFence, "waiting for step %s of the fence %s to settle", s.Step, s.Fence)
			refusal.Yields = true
			return refusal
		}
	}
	return nil
}
