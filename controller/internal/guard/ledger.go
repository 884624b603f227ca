// Package guard holds the limits that span nodes. Like the core, it is pure.
package guard

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
)

// Ledger is everything that is reserved. It is stored in one object and written with a version check, so two leaders
// cannot both take the last slot. It is shared, and never changed in place.
type Ledger struct {
	// Storm is set from the start of a storm to the end of its cool-down.
	Storm        bool          `json:"storm,omitempty"`
	Slots        []Slot        `json:"slots,omitempty"`
	Reservations []Reservation `json:"holds,omitempty"`
}

// Owner is the fence that reserved something.
type Owner struct {
	Node     string `json:"node"`
	Fence    string `json:"fence"`
	FenceUID string `json:"fenceUID"`
}

// Slot lets one Job change a node, until that Job has settled.
type Slot struct {
	Owner
	Job      string `json:"job"`
	Step     string `json:"step"`
	Sequence int32  `json:"sequence"`
	// Budget says that the Job counts as stopping the node.
	Budget bool `json:"budget,omitempty"`
	// Repair says that the Job's plan neither stops nor releases, so a plan that does need not wait for it to lapse.
	Repair bool `json:"repair,omitempty"`
	// Lasting says that the Job sets Metal3's annotation. The slot outlasts it, so the node's other fences do not wait for that.
	Lasting bool `json:"lasting,omitempty"`
}

// Reservation keeps a node's place in a plan's maxConcurrent, or out of a quorum, until its fence has recovered.
type Reservation struct {
	Owner
	// Plan is set if the plan limits how many nodes it works on.
	Plan    string         `json:"plan,omitempty"`
	Quorums []facts.Quorum `json:"quorums,omitempty"`
	// Living keeps the budget's place of a node that still heartbeated when it was stopped, until it is back.
	Living bool `json:"living,omitempty"`
}

// Request asks for a slot, and carries the limits to check.
type Request struct {
	Slot Slot
	// ReserveOnly takes the plan's place, and no slot yet.
	ReserveOnly bool
	// Guarded says that a storm forbids the step.
	Guarded bool
	// AfterStorm says that the storm is so much older than this node's failure that it has nothing to do with it.
	AfterStorm bool
	// Living says that the step stops a node which still heartbeats.
	Living bool
	// Budget is how many nodes may be being stopped at once.
	Budget int
	// Plan and MaxConcurrent are set if the plan's own limit applies.
	Plan          string
	MaxConcurrent int
	// Quorums are the groups that the step takes a member from.
	Quorums []Members
}

// Change is one write to the ledger.
type Change struct {
	// FreeSlots names Jobs, and FreeReservations the UIDs of fences.
	FreeSlots, FreeReservations []string
	// Back names the UIDs of fences whose living nodes are back.
	Back    []string
	Request *Request
	Storm   *bool
}

// Empty reports whether the change asks for nothing.
func (c Change) Empty() bool {
	return len(c.FreeSlots)+len(c.FreeReservations)+len(c.Back) == 0 && c.Request == nil && c.Storm == nil
}

// Apply returns the changed ledger. If a guard refuses the request, the rest of the change is still made.
func (l Ledger) Apply(c Change) (Ledger, *Refusal) {
	l.Slots = slices.DeleteFunc(slices.Clone(l.Slots), func(s Slot) bool { return slices.Contains(c.FreeSlots, s.Job) })
	l.Reservations = slices.Clone(l.Reservations)
	for i, h := range l.Reservations {
		// A slot that was taken since the change was decided is for another off.
		l.Reservations[i].Living = h.Living && (!slices.Contains(c.Back, h.FenceUID) || l.SlotFor(h.FenceUID))
	}
	l.Reservations = slices.DeleteFunc(l.Reservations, func(h Reservation) bool {
		return slices.Contains(c.FreeReservations, h.FenceUID) || h.Plan == "" && len(h.Quorums) == 0 && !h.Living
	})
	if c.Storm != nil {
		l.Storm = *c.Storm
	}
	if c.Request == nil {
		return l, nil
	}
	if refusal := l.Refuses(*c.Request); refusal != nil {
		return l, refusal
	}
	l.take(*c.Request)
	return l, nil
}

func (l *Ledger) take(c Request) {
	switch i := slices.IndexFunc(l.Slots, func(s Slot) bool { return s.Job == c.Slot.Job }); {
	case c.ReserveOnly:
	case i < 0:
		l.Slots = append(l.Slots, c.Slot)
	case c.Slot.Budget:
		l.Slots[i].Budget = true
	}
	if c.Plan == "" && len(c.Quorums) == 0 && !c.Living {
		return
	}
	i := slices.IndexFunc(l.Reservations, func(h Reservation) bool { return h.FenceUID == c.Slot.FenceUID })
	if i < 0 {
		i, l.Reservations = len(l.Reservations), append(l.Reservations, Reservation{Owner: c.Slot.Owner})
	}
	reservation := &l.Reservations[i]
	if reservation.Living = reservation.Living || c.Living; c.Plan != "" {
		reservation.Plan = c.Plan
	}
	for _, m := range c.Quorums {
		if !slices.Contains(reservation.Quorums, m.Quorum) {
			reservation.Quorums = append(slices.Clip(reservation.Quorums), m.Quorum)
		}
	}
}

// ReservesFor reports whether the fence has a reservation.
func (l Ledger) ReservesFor(fenceUID string) bool {
	return slices.ContainsFunc(l.Reservations, func(h Reservation) bool { return h.FenceUID == fenceUID })
}

// SlotFor reports whether one of the fence's Jobs has a slot.
func (l Ledger) SlotFor(fenceUID string) bool {
	return slices.ContainsFunc(l.Slots, func(s Slot) bool { return s.FenceUID == fenceUID })
}

// Away returns the nodes that were stopped while they heartbeated and are not back, sorted.
func (l Ledger) Away() []string {
	var nodes []string
	for _, h := range l.Reservations {
		if h.Living {
			nodes = append(nodes, h.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Stopping returns the nodes that count against the budget, sorted.
func (l Ledger) Stopping() []string {
	var nodes []string
	for _, s := range l.Slots {
		if s.Budget {
			nodes = append(nodes, s.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Owners returns the fences that have reserved anything, with repeats.
func (l Ledger) Owners() []Owner {
	owners := make([]Owner, 0, len(l.Slots)+len(l.Reservations))
	for _, s := range l.Slots {
		owners = append(owners, s.Owner)
	}
	for _, h := range l.Reservations {
		owners = append(owners, h.Owner)
	}
	return owners
}

// LedgerName is the ConfigMap that holds the ledger.
const LedgerName = "nodefence-ledger"

const ledgerKey = "ledger.json"

// Decode reads the ledger. A missing ConfigMap is an empty one.
func Decode(cm *corev1.ConfigMap) (Ledger, error) {
	var l Ledger
	if cm == nil || cm.Data[ledgerKey] == "" {
		return l, nil
	}
	if err := json.Unmarshal([]byte(cm.Data[ledgerKey]), &l); err != nil {
		return Ledger{}, fmt.Errorf("the ConfigMap %s is damaged: delete it once no step is running, and it is made again", LedgerName)
	}
	return l, nil
}

// Encode returns the data of the ledger's ConfigMap.
func (l Ledger) Encode() map[string]string {
	data, _ := json.Marshal(l)
	return map[string]string{ledgerKey: string(data)}
}
