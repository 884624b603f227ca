package core

import (
	"maps"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// share answers a request with the power cycle of another fence, by the same plan, that it overlaps. A health check's
// request is also answered by a trigger's fence, as both saw one failure. A request with a hold needs the machine off, and so runs its own steps.
func (f *incident) share() {
	if f.Spec.Triggered || f.Spec.Hold || f.Dry() || f.Ran() || f.Stopped() || f.Any(fence.Unsettled) {
		return
	}
	i := slices.IndexFunc(f.node.fences, func(other *incident) bool {
		return other != f && other.Stopped() && other.Ran() && other.Finished() && !other.Ended() && !other.Cancelled() && !other.NodeGone() &&
			!other.cycleOverFor(f) && other.Status.StoppedHeartbeat != "" &&
			(other.Status.Plan.Name == f.Status.Plan.Name && maps.Equal(other.Spec.Inputs, f.Spec.Inputs) ||
				f.Unasked() && f.FencesNode() && other.Spec.Triggered && other.Status.ReleasedAt != nil)
	})
	if i < 0 {
		return
	}
	other := f.node.fences[i]
	f.start()
	for _, s := range f.Steps(fence.Unfinished) {
		f.progress.Finish(s, api.StepSkipped, "done by the fence "+other.Name)
	}
	own, theirs := &f.Status, &other.Status
	own.Shares, own.StoppedHeartbeat, own.ReturnedAt = other.Name, theirs.StoppedHeartbeat, theirs.ReturnedAt
	own.Proof, own.Proofs, own.ReleasedAt = theirs.Proof, theirs.Proofs, theirs.ReleasedAt
}

// A request that comes this soon after a fence's last step, or after its node's return, was still prompted by the failure
// before it.
const stillBooting, justBack = 5 * time.Minute, time.Minute

// cycleOverFor reports whether a request is about a later failure than the one that this fence answered.
func (f *incident) cycleOverFor(request *incident) bool {
	asked := request.CreationTimestamp
	if f.Returned() {
		return f.Silent() || asked.After(f.Status.ReturnedAt.Add(justBack))
	}
	return !f.Any(func(s *fence.Step) bool { return s.FinishedAt != nil && !asked.After(s.FinishedAt.Add(stillBooting)) })
}
