package situation

import (
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// HoldsOff reports whether a step is the off that has Metal3 keep the machine off, until an `on` of its own.
func (f *OfFence) HoldsOff(s *fence.Step) bool {
	return s != nil && s.Effect == api.EffectStop && f.isBuiltin(s, plan.Metal3Agent)
}

// StillHoldsOff reports whether such a step may have set its annotation, and that has not been lifted.
func (f *OfFence) StillHoldsOff(s *fence.Step) bool {
	return f.HoldsOff(s) && s.Changed && !f.Any(func(on *fence.Step) bool { return on.Reverses == s.Name && on.State == api.StepSucceeded })
}

// SeenOff reports whether a device has read off, or a person has said so. Metal3's annotation shows nothing.
func (f *OfFence) SeenOff() bool {
	return f.Status.StoppedHeartbeat != "" || !f.Dry() && f.Any(func(s *fence.Step) bool {
		return s.Effect == api.EffectStop && s.State == api.StepSucceeded && !f.HoldsOff(s)
	})
}

// LeftToPeople words the wait for a machine that stays off.
func (f *OfFence) LeftToPeople() string {
	if f.Any(f.StillHoldsOff) {
		return "Metal3 holds the machine off; to have it switched on, " + f.Command("cancel")
	}
	return "waiting for someone to switch the machine on"
}
