package view

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

func (v *View) setRecord(name string, o *keeperapi.Keeper) {
	v.node(name).record = o
	if w := v.options.Witness; w != nil {
		w.SawRecord(name, o)
	}
	v.changes++
	v.changed(name)
}

func (v *View) readRecords() {
	var all []*keeperapi.Keeper
	for _, n := range v.nodes {
		if n.record != nil {
			all = append(all, n.record)
		}
	}
	if w := v.options.Witness; w != nil {
		w.ReadRecords(all)
	}
}

func (v *View) setRoster(o *corev1.ConfigMap) {
	if w := v.options.Witness; w != nil && o != nil {
		w.SawRoster(keeperapi.Roster(o.Data))
	}
}

func (v *View) hearing(n *node, s plan.Settings, now time.Time) (h facts.Hearing) {
	if n.record == nil || n.facts == nil {
		return h
	}
	if w := v.options.Witness; w != nil {
		if h = w.Hearing(n.name, s.KeeperTimeout); h.Overdue {
			h = h.BorneOutBy(v.kubelet(n, now), s.KeeperTimeout)
		}
	}
	h.Armed = n.record.ArmedIn(n.facts.BootID())
	return h
}

// noteHearing reports whether the node's keeper has been heard, or fallen silent, since it was last looked at.
func (v *View) noteHearing(n *node, h facts.Hearing) (changed bool) {
	if changed, n.keeper = h.Keeper != n.keeper, h.Keeper; changed {
		v.counted = time.Time{}
	}
	return changed
}
