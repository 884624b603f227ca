package history

import (
	"reflect"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

const (
	// HearingLasts is how long a keeper must go unheard for its record to say so, which a restart or a failover does not wait for.
	HearingLasts = 15 * time.Second
	// keepRecord is how long a record outlasts its use.
	keepRecord = time.Minute

	hearingChanged timers.Kind = "the keeper is not heard"
	recordUnused   timers.Kind = "the record is of no use"
)

// Record returns the keeper's record with the status that it should have, or nil if it has that.
func Record(n *situation.OfNode) *keeperapi.Keeper {
	if n.Record == nil {
		return nil
	}
	status := keeperapi.Status{Arm: armRequest(n), Hearing: n.Record.Status.Hearing, NoEarlyRelease: n.Record.Status.NoEarlyRelease}
	if now := n.Keeper.Hearing(); now != status.Hearing && (n.Keeper.Heard || n.Timers.Lasted(hearingChanged.Of(string(now)), HearingLasts)) {
		status.Hearing = now
	}
	if n.Node != nil && n.Keeper.Heard {
		status.NoEarlyRelease = text.Line(noEarlyRelease(n), 500)
	}
	if reflect.DeepEqual(status, n.Record.Status) {
		return nil
	}
	record := n.Record.DeepCopy()
	record.Status = status
	return record
}

// RecordSurplus reports whether the record should be deleted: nothing reads it, or it condemns a node for a fence that is
// gone. A keeper that still runs makes it again.
func RecordSurplus(n *situation.OfNode) bool {
	if n.Record == nil {
		return false
	}
	barred := n.Node != nil && slices.ContainsFunc(n.Node.Marks(), func(m facts.Mark) bool { return m.Agent == keeperapi.Agent })
	unused := n.Node == nil || !n.Witnessing && n.Record.Spec.State == keeperapi.Disarmed || n.Record.Spec.State == keeperapi.Condemned && !barred
	return unused && n.Timers.Lasted(recordUnused.Of(string(n.Record.UID)), keepRecord)
}

// noEarlyRelease says why the node's release would wait for its Lease, or returns "".
func noEarlyRelease(n *situation.OfNode) string {
	p := plan.Covering(n.Plans)
	switch {
	case p == nil || p.Broken != "":
		return "it has no sound plan with a trigger and a release"
	case p.Manual:
		return "its proof is a person's"
	case n.Nodes < 3:
		return "a witness counts silence only while it hears a third node"
	}
	f, last := checkBy(n, p), n.Checks.Of(n.Node.UID, p.Name)
	for _, s := range f.Steps(func(s *fence.Step) bool { return fence.Proves(s) && s.FallbackFor == "" && !f.RuledOut(s) }) {
		switch {
		case f.Resets(s) && n.Keeper.Armed && !n.Record.Spec.Arming.Inferred, !f.Resets(s) && evidence.Of{OfFence: f}.KnownDevice(s):
		case f.Resets(s):
			return s.Name + " is not armed, or its proof is inferred"
		case !n.OwnUUID:
			return "its UUID is missing, a placeholder, or another Node's too"
		case last.Boot != bootOf(n) || last.Revision != f.Status.Checked:
			return "no check has run in this boot and with this config: wait for one, or run kubectl nodefence check " + n.NodeName
		case !last.Passed():
			return "its last check failed"
		default:
			return s.Name + " reports no UUID, or its machine can move to another host"
		}
	}
	return ""
}
