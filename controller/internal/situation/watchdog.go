package situation

import (
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// Resets reports whether a step is the watchdog's off, which bars the node until its `on`.
func (f *OfFence) Resets(s *fence.Step) bool {
	return s.Effect == api.EffectStop && f.isBuiltin(s, keeperapi.Agent)
}

// PowersOn is SwitchesOn without the watchdog's `on`. That only lifts the bar, and so endangers nobody at the machine.
func (f *OfFence) PowersOn(s *fence.Step) bool {
	return f.SwitchesOn(s) && !f.isBuiltin(s, keeperapi.Agent)
}
