package status

import (
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// noteWait keeps what has blocked the fence, which the phase forgets and a post-mortem asks for.
func (f Of) noteWait() {
	w, waits := f.wait, f.Status.Waits
	blocked := !f.Spec.Check && (w.Kind == fence.IsBlocked || w.Reason == api.ReasonHold)
	if n := len(waits); n > 0 && waits[n-1].Until == nil {
		if blocked && waits[n-1].Reason == w.Reason {
			return
		}
		waits[n-1].Until = f.StampNow()
	}
	if blocked {
		f.Status.Waits = append(waits[:min(len(waits), api.MaxWaits-1)], api.Wait{Reason: w.Reason, Message: fence.Clip(w.Message), Since: *f.StampNow()})
	}
}
