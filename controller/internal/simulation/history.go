package simulation

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/pause"
)

// sampleEvery is how finely the history knows when a Lease went stale.
const sampleEvery = 500 * time.Millisecond

// history is what has truly happened, as far as the checkers need it.
type history struct {
	incidents map[types.UID]*incident
	commands  []*command
	// pausedAt is when the present pause began, or never.
	pausedAt time.Duration
	// lastCalm is the latest time without a storm. stormMarked says that the ledger records one, and coolsUntil is when
	// the cool-down of the last one that it recorded ends.
	lastCalm, coolsUntil, markedAt time.Duration
	stormMarked                    bool
	// calmAt is when things were last mended.
	calmAt time.Duration
	// rivalsLedAt is when two controllers last led at once. rivalsUntil is two rounds later, or a round after a stale
	// cache has caught up with what they wrote.
	rivalsLedAt, rivalsUntil time.Duration
	// watchLag is the most by which a fault has lately held back news of other nodes, up to lagUntil.
	watchLag, lagUntil time.Duration
}

// nodeHistory holds the latest times at which things were true of a node in the API.
type nodeHistory struct {
	well, failed, sick, inService, unpaused time.Duration
	switchedOnByOthers, unfed               time.Duration
	// silent is when it was last silent, outOfPatience when it had last had all the time that it was due, and explained
	// when it was last paused or proven off.
	silent, outOfPatience, explained time.Duration
	// unreadySince is never for a node that is Ready, and reportedAt is when its kubelet last wrote its status.
	unreadySince, reportedAt time.Duration
	// These can excuse a reset. armedBootOver is when the boot that its record names had last ended.
	keeperFailed, condemned, starved, apiTrouble, armedBootOver time.Duration
	// announced says that its kubelet's last words were of a shutdown.
	announced      bool
	stoppedAliveBy *incident
	markedAt       map[mark]time.Duration
	incidents      []*incident
	// young says that its Node was made during the run, so nobody can tell whether it has finished joining.
	young bool
}

// incident is one NodeFence.
type incident struct {
	*api.NodeFence
	m                 *machine
	deleted, stripped bool
	// takenUpAt is when a controller first wrote its status, and gaveUpAt when it first gave up.
	takenUpAt, gaveUpAt time.Duration
	// cancelledAt is when it was cancelled or deleted, and orphanedAt when its Node was.
	cancelledAt, orphanedAt time.Duration
	// harmedAt and releasedAt are when it first did that, or never.
	harmedAt, releasedAt time.Duration
	foundOn              []*device
	// byWatchdog says that the agent watchdog has given it proof.
	byWatchdog bool
	// succeeded are the steps for which an executor has stored a success before it was given up, and offs the commands that took effect.
	succeeded []string
	offs      []*command
	// deletedAttempts are those that a person deleted.
	deletedAttempts []string
	// askedBy is nil unless the remediator posted it.
	askedBy *healthCheck
}

func (i *incident) open() bool { return !i.deleted && i.Status.EndedAt == nil }

func (m *machine) healthy() bool { return m.ready && m.w.now-m.heardAt < leaseTimeout }

// sample brings the history up to now. It also runs around each change of a Node or a Lease.
func (w *world) sample() {
	nodes, failed := 0, 0
	for _, m := range w.machines {
		if w.keepers {
			m.noteArming()
		}
		if m.node == nil {
			continue
		}
		h := &m.history
		if !m.fed() {
			h.unfed = w.now
		}
		if m.notePatience(); m.explained() {
			h.explained = w.now
		}
		if nodes++; m.healthy() {
			h.well = w.now
		} else if h.failed = w.now; !h.young && (h.explained == 0 || w.now-h.explained > w.newsDelay()+time.Minute) {
			failed++
		}
	}
	// Only what any controller must have counted is a storm here.
	if w.noStormGuard || failed <= max(1, nodes/3) {
		w.lastCalm = w.now
	} else if w.stormMarked && w.now > w.apiBackAt+leaseTimeout { // no controller counts silence while the API server is away
		w.coolsUntil = w.now + stormCooldown
	}
}

// explained reports whether the node is no sign of a storm, being paused or proven off.
func (m *machine) explained() bool {
	paused := pause.Holds(m.node.Annotations, m.w.time())
	return paused || slices.ContainsFunc(m.history.incidents, func(i *incident) bool {
		return i.open() && i.Status.ReturnedAt == nil && i.Status.StoppedHeartbeat != "" && i.Status.Plan.Kind != "Node"
	})
}

func (w *world) storming() bool {
	nodes, failed := 0, 0
	for _, m := range w.machines {
		switch {
		case m.node == nil:
		case m.healthy():
			nodes++
		case !m.explained():
			nodes, failed = nodes+1, failed+1
		}
	}
	return !w.noStormGuard && failed > max(1, nodes/3)
}

// noteLabels brings up to now what only a write to the Node can change.
func (m *machine) noteLabels() {
	if m.node == nil {
		return
	}
	h, now := &m.history, m.w.now
	if _, sick := m.node.Labels[sickLabel]; sick {
		h.sick = now
	}
	if !pause.Holds(m.node.Annotations, m.w.time()) {
		if h.unpaused = now; m.node.Labels[excludeLabel] == "" {
			h.inService = now
		}
	}
}

const (
	excludeLabel = "remediation.medik8s.io/exclude-from-remediation"
	shuttingDown = "node is shutting down"
)

func (w *world) nodeChanged(m *machine, n *corev1.Node, deleted bool) {
	w.sample()
	m.noteLabels()
	if m.node == nil || facts.NodeHeartbeat(m.node) != facts.NodeHeartbeat(n) {
		m.history.announced, m.history.reportedAt = false, w.now
	}
	if m.node, m.ready = n, len(n.Status.Conditions) > 0 && n.Status.Conditions[0].Status == corev1.ConditionTrue; deleted {
		m.node, m.ready, m.history.young = nil, false, true
		for _, i := range m.history.incidents {
			if i.Status.NodeUID != "" || i.Spec.NodeUID != "" {
				i.orphanedAt = min(i.orphanedAt, w.now)
			}
		}
	}
	w.sample()
}

func (w *world) configMapChanged(cm *corev1.ConfigMap) {
	switch cm.Name {
	case guard.LedgerName:
		ledger, _ := guard.Decode(cm)
		if ledger.Storm != w.stormMarked {
			w.note("the ledger says storm=%t", ledger.Storm)
		}
		if ledger.Storm && !w.stormMarked && w.now > w.coolsUntil {
			w.markedAt = w.now
		}
		w.stormMarked = ledger.Storm
	case config.ClusterConfigName:
		if w.pausedAt = min(w.pausedAt, w.now); !strings.Contains(cm.Data[config.ConfigDataKey], "paused=") {
			w.pausedAt = never
		}
	}
}

func (w *world) fenceChanged(f *api.NodeFence, deleted bool) {
	i := w.incidents[f.UID]
	if i == nil {
		i = &incident{NodeFence: f, m: w.byName[f.Spec.NodeName], takenUpAt: never, gaveUpAt: never, cancelledAt: never, orphanedAt: never, harmedAt: never, releasedAt: never}
		w.incidents[f.UID], i.m.history.incidents = i, append(i.m.history.incidents, i)
		for _, h := range w.healthChecks {
			if f.Labels[api.RemediationLabel] == string(h.uid) {
				i.askedBy, h.fences = h, append(h.fences, i)
			}
		}
		w.note("%s is posted for %q", f.Name, f.Spec.PolicyName)
		if !f.Spec.Check {
			w.counts[incidents]++
		}
		w.cue(atPost, i.m, nil)
	}
	was, now := &i.Status, &f.Status
	if now.Reason != was.Reason && slices.Contains(guardReasons, now.Reason) {
		w.counts[heldBy(now.Reason)]++
	}
	if w.tracing && (now.Phase != was.Phase || now.Message != was.Message) {
		w.note("%s: %s %s: %s", f.Name, now.Phase, now.Step, now.Message)
	}
	if now.Outcome != was.Outcome {
		w.counts["a fence ends as "+string(now.Outcome)]++
	}
	if now.Phase != "" {
		i.takenUpAt = min(i.takenUpAt, w.now)
	}
	if now.Reason == api.ReasonStepFailed {
		i.gaveUpAt = min(i.gaveUpAt, w.now)
	}
	i.m.noteAnnouncement(f)
	if i.NodeFence, i.deleted = f, deleted; f.Spec.Cancel || f.DeletionTimestamp != nil || deleted {
		i.cancelledAt = min(i.cancelledAt, w.now)
	}
	w.checkSaysWhy(i)
}

func (w *world) recordResult(a *attemptapi.FenceAttempt) {
	if i := w.incidents[a.OwnerReferences[0].UID]; a.Status.Result.Outcome == api.AttemptSucceeded && !a.Spec.Dismissed {
		i.succeeded = append(i.succeeded, a.Spec.Task.Step)
	}
}

const incidents = "incidents"

var guardReasons = []string{api.ReasonBudget, api.ReasonRepairs, api.ReasonStorm, api.ReasonQuorum, api.ReasonFlap, api.ReasonPaused}

func heldBy(reason string) string { return "a guard holds a fence: " + reason }
