package evidence

import (
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// Sighting identifies a reading of "on" that showed the device to be this node's, by its config and the node's boot. It
// is "" for any other reading.
func Sighting(revision string, r *attemptapi.Report) string {
	boot := facts.Heartbeat(r.Asked.Heartbeat).Boot()
	if r.Observed != attemptapi.Running || !r.Verified || r.Inferred || r.MayHaveMoved || boot == "" {
		return ""
	}
	return sighting(revision, boot)
}

func sighting(revision, boot string) string { return situation.Digest(8, revision, boot) }

// KnownDevice reports whether a step's device is so surely this node's that its "off" need not wait for the Lease. The
// UUID alone would fit a clone that is off, and a check alone a neighbour's outlet.
func (f Of) KnownDevice(s *fence.Step) bool {
	seen := sighting(f.TaskRevision(s), f.Heartbeat.Boot())
	return f.OwnUUID && slices.ContainsFunc(f.Checks, func(r checks.Result) bool { return slices.Contains(r.SeenOn, seen) })
}

// bothSilentFor reports whether the Lease is stale, and the keeper has been silent that long too.
func (f Of) bothSilentFor(length time.Duration) bool {
	return f.Keeper.Silent && f.Silent() && f.Timers.SilentFor(facts.Liveness{Exists: true, Silence: f.Keeper.Silence}, length)
}
