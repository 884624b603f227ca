package core

import (
	"reflect"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// SafeOnCache reports whether these writes would do no harm even if the facts behind them were stale. It lists the
// writes that are. Any other, such as a new rule's, is decided again on facts just read from the API server.
func (w Writes) SafeOnCache(in Facts) bool {
	w.Jobs.Launches, w.Jobs.Discards, w.Ledger.FreeSlots, w.Ledger.FreeReservations, w.Record = nil, nil, nil, nil, nil
	if r := w.Ledger.Request; r != nil && r.ReserveOnly {
		w.Ledger.Request = nil
	}
	if !slices.ContainsFunc(w.Jobs.Attempts, permitsChange) {
		w.Jobs.Attempts = nil
	}
	if !slices.ContainsFunc(w.Fences, func(f FenceWrite) bool { return !f.safeOnCache(in) }) {
		w.Fences = nil
	}
	return w.Empty() && !lacksObject(in)
}

// Empty reports whether there is nothing to write.
func (w Writes) Empty() bool { return reflect.ValueOf(w).IsZero() }

func permitsChange(a *attemptapi.FenceAttempt) bool {
	return a.Spec.Permit != nil && a.Status.Result == nil && !a.Spec.Task.DryRun && a.Spec.Task.Effect != api.EffectObserve
}

func (w FenceWrite) safeOnCache(in Facts) bool {
	switch w.Op {
	case Create:
		return w.Fence.Spec.Check
	case SetFinalizers, Delete:
		return true
	}
	// What is safe to change is copied over the old status, and then nothing else may differ.
	was, now := w.Was.Status, w.Fence.Status
	was.Phase, was.Reason, was.Message, was.Step, was.Attempt, was.Conditions = now.Phase, now.Reason, now.Message, now.Step, now.Attempt, now.Conditions
	was.NodeUID, was.ObservedRetry, was.Checked = now.NodeUID, now.ObservedRetry, now.Checked
	was.LastHeardAt, was.SuspectedAt, was.StartedAt, was.ReleasedAt = now.LastHeardAt, now.SuspectedAt, now.StartedAt, now.ReleasedAt
	was.Interrupted, was.WasSilent, was.Flapping, was.ShutdownReport = now.Interrupted, now.WasSilent, now.Flapping, now.ShutdownReport
	was.Attended, was.AttendedAt, was.Type, was.Waits = now.Attended, now.AttendedAt, now.Type, now.Waits
	if now.Plan != nil && now.Plan.Kind != plan.KindNode {
		was.Plan = now.Plan
	}
	if stepsSafeOnCache(was.Steps, now.Steps, in.Node == nil || now.NodeUID != in.Node.UID) {
		was.Steps = now.Steps
	}
	if now.Outcome == api.OutcomeCheckPassed {
		was.Outcome, was.EndedAt = now.Outcome, now.EndedAt
	}
	// Ceasing to believe something is safe.
	if now.StoppedHeartbeat == "" {
		was.StoppedHeartbeat, was.ReturnedAt = "", nil
	}
	if now.Proof == "" {
		was.Proof, was.Proofs = "", nil
	}
	if c := now.Confirmation; c == nil || c.State == api.ConfirmationLapsed && was.Confirmation != nil && c.SeenAt.Equal(&was.Confirmation.SeenAt) {
		was.Confirmation = c
	}
	return same(&was, &now)
}

// stepsSafeOnCache lets steps move on, since none acts without a permit. They may not rest on the node's last heartbeat,
// or end with its Node.
func stepsSafeOnCache(was, now []api.StepStatus, nodeGone bool) bool {
	for i, s := range now {
		var old api.StepStatus
		if i < len(was) {
			old = was[i]
		}
		if s.OffAt != "" && s.OffAt != old.OffAt || nodeGone && s.State != old.State {
			return false
		}
	}
	return true
}

// lacksObject reports whether the ledger or a fence names something that the cache does not have, and that may only be late.
func lacksObject(in Facts) bool {
	for _, owner := range in.Ledger.Owners() {
		if owner.Node == in.NodeName && !slices.ContainsFunc(in.Fences, func(f *api.NodeFence) bool { return string(f.UID) == owner.FenceUID }) {
			return true
		}
	}
	vanished := func(j notes.OpenJob) bool {
		return j.Permitted && (!j.Dismissed || !j.Settled) && in.Attempts[j.Name] == nil
	}
	return slices.ContainsFunc(in.Fences, func(f *api.NodeFence) bool {
		return slices.ContainsFunc(f.Status.Steps, func(s api.StepStatus) bool { return slices.ContainsFunc(s.Open, vanished) })
	})
}
