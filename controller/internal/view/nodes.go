package view

import (
	"maps"
	"reflect"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/timers"
	"github.com/nodefence/nodefence/internal/smbios"
)

// TickEvery is how often Tick must be called.
const TickEvery = timers.Forewarning / 2

func (v *View) noteWatchAlive() {
	if v.liveness.NoteWatchAlive(v.Now()) {
		v.counted = time.Time{}
		v.changedActive()
	}
}

func (v *View) setNode(name string, o *corev1.Node) {
	n := v.node(name)
	was, heard := n.facts, false
	if n.facts = nil; o != nil {
		n.facts = facts.NewNode(o, was).At(v.Now())
		heard = n.reports.Saw(o, was == nil || was.UID != n.facts.UID, v.Now())
		n.noteReadiness(was, v.Now())
	}
	if v.countUUID(was, n.facts); reflect.DeepEqual(was, n.facts) {
		n.facts = was
		if !n.needs.Active && !v.liveness.KubeletLate(name) {
			return
		} else if heard {
			v.liveness.ForgetLate(name, false)
		}
	} else {
		v.counted = time.Time{}
		if was == nil || n.facts == nil || !maps.Equal(was.Labels, n.facts.Labels) || was.InMaintenance != n.facts.InMaintenance || was.EverReady != n.facts.EverReady {
			v.changes++
		}
	}
	v.changed(name)
}

// noteReadiness dates a failure on our own clock. For one that we did not see begin, it trusts the control plane's,
// which sets Unknown, and never the node's.
func (n *node) noteReadiness(was *facts.Node, now time.Time) {
	switch firstSight := was == nil || was.UID != n.facts.UID; {
	case n.facts.Ready:
		n.unreadyAt = time.Time{}
	case firstSight && n.facts.ReadyUnknown() && !n.facts.UnreadySince().IsZero():
		n.unreadyAt = n.facts.UnreadySince()
	case firstSight || was.Ready:
		n.unreadyAt = now
	}
}

// setLease is all the work that a heartbeat costs.
func (v *View) setLease(key types.NamespacedName, o *coordinationv1.Lease, news bool) {
	changed, routine := v.liveness.SawLease(key, o, news, v.Now())
	if changed && !routine {
		v.counted = time.Time{}
	}
	if n := v.nodes[key.Name]; changed && n != nil && (!routine || n.needs.Active) {
		v.changed(key.Name)
	}
}

func (v *View) kubelet(n *node, now time.Time) facts.Liveness {
	return v.liveness.Kubelet(n.name, &n.reports, now)
}

// Tick finds the nodes that are about to go stale, the keepers that have fallen silent, and the Jobs whose nodes have.
func (v *View) Tick() {
	settings := v.configs.settings()
	v.mu.Lock()
	defer v.mu.Unlock()
	now := v.Now()
	v.endClusterPause(now)
	var atWorst guard.Cluster
	for _, n := range v.nodes {
		v.endNodePause(n, now)
		late, news := v.liveness.NoteLate(n.name, &n.reports, n.needs.Timeout-timers.Forewarning, now)
		if v.noteHearing(n, v.hearing(n, settings, now)) || news {
			v.changed(n.name)
		}
		if n.facts != nil {
			atWorst.Nodes++
			atWorst.Unhealthy += count(late || !n.facts.Ready)
		}
	}
	v.watchPlacements(settings, now)
	// The full count costs several times as much, and a calm cluster can do without.
	calm := !atWorst.Storming(settings) && !v.ledger.Storm && now.Sub(v.cluster.LastStorm) >= settings.StormCooldown
	if !calm && v.stormChange(settings, now) != nil {
		v.options.Changed(Cluster)
	}
}

// uuidOf is the same for both byte orders, and "" for what is no real UUID.
func uuidOf(n *facts.Node) string {
	if n != nil {
		if forms := smbios.Forms(n.SystemUUID); forms != nil {
			return slices.Min(forms)
		}
	}
	return ""
}

// countUUID keeps count of the Nodes that report each UUID.
func (v *View) countUUID(was, now *facts.Node) {
	if was != nil && now != nil && was.SystemUUID == now.SystemUUID {
		return
	}
	for uuid, change := range map[string]int{uuidOf(was): -1, uuidOf(now): 1} {
		if uuid == "" || uuidOf(was) == uuidOf(now) {
			continue
		}
		before := v.uuids[uuid]
		if v.uuids[uuid] += change; v.uuids[uuid] == 0 {
			delete(v.uuids, uuid)
		} else if min(before, v.uuids[uuid]) == 1 {
			v.changedAll()
		}
	}
}
