package evidence

import (
	"time"

	"github.com/nodefence/nodefence/controller/internal/fence"
)

// resetSinceHeard reports whether the node's watchdog has reset it since its last heartbeat. Waiting then protects nothing.
func (f Of) resetSinceHeard() bool {
	return f.Status.ResetHeartbeat == string(f.Heartbeat) && f.Heartbeat != ""
}

// ResetDue returns when the witnesses should be able to say that an armed node which they do not hear has been reset.
func (f Of) ResetDue(s *fence.Step) (at time.Time, due bool) {
	if !f.Keeper.Armed || f.Keeper.Heard || f.Keeper.HeardAt.IsZero() || f.resetSinceHeard() || !f.Resets(s) {
		return at, false
	}
	return f.Keeper.HeardAt.Add(f.Record.Spec.Arming.ProofAfter()), true
}
