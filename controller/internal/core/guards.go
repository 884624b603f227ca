package core

import (
	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// guardsAllow stops harmful steps, and releases on inferred proof. Probing, undoing and releasing on observed proof go on.
func guardsAllow(f *incident, s *fence.Step) *fence.Wait {
	if f.Dry() || s.Effect == api.EffectObserve {
		return nil
	}
	request := f.request(s)
	if request.Guarded && f.Blind {
		f.Timers.WakeIn(timers.Poll)
		return fence.Working(api.ReasonUnsure, "the controller's view of the cluster is not live")
	}
	refusal := guard.Refuses(f.OfFence, s, request, f.node.cluster, f.node.ledger)
	switch {
	case refusal == nil:
		return f.takeTurn(request)
	case refusal.Until == guard.APerson:
		f.Status.Flapping = true
	case refusal.Until == guard.TheLedger || f.node.ledger.Storm:
		// A change of the ledger brings a decision at once.
		f.node.out.Needs.Ledger = true
		f.Timers.WakeIn(10 * timers.Poll)
	default:
		f.node.out.Needs.Ledger = true
		f.Timers.WakeIn(timers.Poll)
	}
	if s.Effect == api.EffectRelease {
		refusal.Jobs = fence.Armed // the proof must stay fresh, or the guard would no longer be what it waits for
	}
	return f.RecoverIfTriggered(refusal.Wait)
}

func (f *incident) request(s *fence.Step) guard.Request {
	inferred := s.Effect == api.EffectRelease && evidence.Weakest(f.evidence.Proofs(s)) == api.ProofInferred
	return f.node.cluster.RequestFor(f.OfFence, s, inferred)
}

// takeTurn reserves a repair's place before its first Job is made. Otherwise every repair in the queue would start one
// each time that a place came free.
func (f *incident) takeTurn(request guard.Request) *fence.Wait {
	if request.Plan == "" || f.FencesNode() || f.node.ledger.ReservesFor(string(f.UID)) {
		return nil
	}
	if request.ReserveOnly = true; f.node.out.Ledger.Request == nil {
		f.node.out.Ledger.Request = &request
	}
	f.node.out.Needs.Ledger = true
	w := fence.Working(api.ReasonStarting, "taking a place in %s", request.Plan).With(fence.Idle)
	if f.Stored.Status.Reason == api.ReasonRepairs {
		// Only one of the queue gets the place, and the others should not seem to have started.
		w.Phase, w.Reason, w.Message = api.PhaseHeld, api.ReasonRepairs, "repair limit: a place has come free in "+request.Plan+", and this may be next"
	}
	return w
}
