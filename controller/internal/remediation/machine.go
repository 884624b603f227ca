package remediation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// ClusterLabel is on each request that a MachineHealthCheck makes, and names the Machine's Cluster.
const ClusterLabel = "cluster.x-k8s.io/cluster-name"

// ForMachine reports whether a request is a MachineHealthCheck's.
func ForMachine(r *api.NodeFenceRemediation) bool { return r.Labels[ClusterLabel] != "" }

// Machine is what Cluster API says of the machine that a request is about.
type Machine struct {
	Name, ProviderID string
	Created          time.Time
	// Nodeless says that it never had a Node, or that its Node was deleted. That we find none would not do: we may have
	// been given the name of another cluster.
	Nodeless bool
	// Replaceable says that it still fails its health check, and is neither paused nor being deleted.
	Replaceable bool
}

// disowns reports whether a Node only has the name of the Machine's.
func (m *Machine) disowns(node *corev1.Node) bool {
	if m == nil {
		return false
	}
	named, has := node.Annotations["cluster.x-k8s.io/machine"]
	return m.ProviderID == "" || node.Spec.ProviderID != m.ProviderID || has && named != m.Name
}

// forMachine adds what only a MachineHealthCheck's request needs.
func (f Situation) forMachine(d *Decision) {
	// A finalizer in the management cluster would outlive this one, and block clusterctl move.
	d.Open = false
	if f.Request.Spec.ReplaceAfter == "" || f.Request.Spec.DryRun || f.Request.DeletionTimestamp != nil {
		return
	}
	d.Recheck = true
	since, lost := f.lostSince(d)
	d.Replace = lost && f.Requester.Machine.Replaceable && !f.leftAlone() && !f.Now.Before(since.Add(f.Request.Spec.ReplaceAfter.Or(0)))
	if d.Replace && d.Status.ReplacementAskedAt == nil {
		d.Status.ReplacementAskedAt = new(metav1.NewTime(f.Now))
	}
}

// lostSince returns since when the machine has been of no use, if it can be deleted without risk. Cluster API does not
// wait for the pods and volumes of a node that it cannot reach, so those must have been released on proof.
func (f Situation) lostSince(d *Decision) (since time.Time, lost bool) {
	if f.Node == nil {
		// Deleting the Node neither proves anything nor lifts a hold.
		known := !f.Health.Blind && (f.Fence != nil || f.Request.Status.FenceName == "")
		since, _ = f.bootsSince(f.Request.CreationTimestamp.Time)
		return since, f.Requester.Machine.Nodeless && known && !slices.ContainsFunc(f.fences(), leftUnsafe)
	}
	if f.Fence == nil || d.Post != nil || f.nodeGone() || f.Health.Node == nil || d.Status.HealthyAt != nil {
		return since, false
	}
	last := fence.Of(f.Fence)
	if last.Status.ReleasedAt == nil || last.Dry() || last.Cancelled() || f.wellSince(last.Status.ReleasedAt.Time) {
		return since, false
	}
	// One that came back may have got pods. It can be drained while it heartbeats, and otherwise needs a new fence.
	kubelet := f.Health.Kubelet
	since, owed := f.bootsSince(last.Status.ReleasedAt.Time)
	return since, !owed && (last.ProvenOff() || kubelet.Exists && !kubelet.Late(f.Health.Settings.LeaseTimeout))
}

// fences returns the request's fence, and the node's others that its deletion ended or that are still open.
func (f Situation) fences() (all []fence.Fence) {
	if f.Fence != nil {
		all = append(all, fence.Of(f.Fence))
	}
	for _, stored := range f.Health.Fences {
		other := fence.Of(stored)
		// An earlier Machine's Node may have had the same name.
		ours := !other.Ended() || other.Status.Outcome == api.OutcomeNodeDeleted && other.Status.EndedAt.After(f.Requester.Machine.Created)
		if ours && !other.Spec.Check && (f.Fence == nil || other.Name != f.Fence.Name) {
			all = append(all, other)
		}
	}
	return all
}

// leftUnsafe reports whether a fence had a hold, or still lacked proof, when its Node was deleted.
func leftUnsafe(f fence.Fence) bool {
	released := f.Status.ReleasedAt != nil && !f.Returned() && !f.Dry() && !f.Cancelled()
	return f.Spec.Hold && !f.Spec.Cancel || !released && (f.Status.Plan == nil || f.FencesNode())
}

// bootsSince returns since when nothing has kept the machine from booting, at the earliest from; and whether something still does.
func (f Situation) bootsSince(from time.Time) (since time.Time, owed bool) {
	for _, one := range f.fences() {
		for _, on := range one.Steps(one.SwitchesOn) {
			if on.State == api.StepSucceeded && on.FinishedAt != nil {
				from = facts.Later(from, on.FinishedAt.Time)
			}
			owed = owed || on.Stage == api.StageUndo && fence.Unfinished(on) && on.Failures > 0
		}
		if at := one.Status.AttendedAt; at != nil {
			from = facts.Later(from, at.Time)
		}
		// Attended is cleared in the write that sets AttendedAt.
		owed = owed || !one.Ended() && (one.Status.Attended || !one.ByHand() && len(one.OwedOns()) > 0)
	}
	return from, owed
}

// leftAlone reports whether a person has asked that the machine not be touched.
func (f Situation) leftAlone() bool {
	h := f.Health
	holds := func(other *api.NodeFence) bool {
		return other.Spec.Hold && !other.Spec.Cancel && !fence.Of(other).Ended()
	}
	return h.Settings.Paused != "" || h.Settings.DryRun || slices.ContainsFunc(h.Fences, holds) ||
		h.Node != nil && h.Node.InMaintenance || f.Node != nil && facts.Excluded(f.Node.Labels)
}
