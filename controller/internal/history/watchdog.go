package history

import (
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// armRequest returns how the node should be armed, or nil. No guard can stop an armed node from resetting itself, so it
// is disarmed whenever a fence would leave it alone.
func armRequest(n *situation.OfNode) *keeperapi.Request {
	if n.Node == nil || !n.Node.EverReady || n.Node.InMaintenance || n.Node.MayReboot() || n.Settings.Paused != "" || n.Settings.DryRun {
		return nil
	}
	for i, p := range n.Plans {
		// A plan that never gets a fence would have its node bear the risk for nothing.
		if p.Arm == nil || p.DryRun || slices.ContainsFunc(n.Plans[:i], func(better *plan.Plan) bool { return better.Preempts(p) }) {
			continue
		}
		f := checkBy(n, p)
		spared := func(s *fence.Step) bool { return s != nil && f.RuledOut(s) && n.World.Lasting(string(s.When)) }
		if f.Any(func(s *fence.Step) bool { return f.Resets(s) && !spared(s) && !spared(f.Step(s.FallbackFor)) }) {
			return p.Arm
		}
	}
	return nil
}

// LeftUnarmed reports whether a step is a watchdog's on a node that is not meant to be armed, so that its check could only fail.
func LeftUnarmed(f *situation.OfFence, s *fence.Step) bool {
	return f.Resets(s) && armRequest(f.OfNode) == nil
}
