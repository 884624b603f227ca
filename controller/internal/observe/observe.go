// Package observe turns what the controller has written into logs, Kubernetes events and metrics.
package observe

import (
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/text"
)

// Observer reports changes.
type Observer struct {
	counters
	log    *slog.Logger
	events record.EventRecorder
	starts starts
}

// New registers the counters.
func New(log *slog.Logger, events record.EventRecorder, registry prometheus.Registerer) *Observer {
	return &Observer{counters: newCounters(registry), log: log, events: events, starts: starts{fences: map[types.UID]*launches{}}}
}

// AttemptSeen takes each version of an attempt as it arrives, to time the start of its Job.
func (o *Observer) AttemptSeen(a *attemptapi.FenceAttempt) { o.starts.attemptSeen(a, time.Now()) }

// ConfigProblem reports that a node's config has become broken.
func (o *Observer) ConfigProblem(node *facts.Node, problem string) {
	o.log.Warn("broken config", "node", node.Name, "problem", problem)
	o.event(nodeReference(node.Name, node.UID), true, "FenceConfigBroken", problem)
}

// ClusterProblem reports that the cluster's config has become broken.
func (o *Observer) ClusterProblem(namespace, name, problem string) {
	o.log.Warn("broken cluster config", "problem", problem)
	o.event(&corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name}, true, "FenceConfigBroken", problem)
}

func nodeReference(name, uid string) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: name, UID: types.UID(uid)}
}

func (o *Observer) event(about *corev1.ObjectReference, warning bool, reason, message string) {
	kind := corev1.EventTypeNormal
	if warning {
		kind = corev1.EventTypeWarning
	}
	o.events.Event(about, kind, reason, text.Cut(message, 1024))
}

// FenceChanged reports a status that has just been written.
func (o *Observer) FenceChanged(was, f *api.NodeFence) {
	old, now := was.Status, f.Status
	log := o.log.With("fence", f.Name, "node", f.Spec.NodeName)
	about := &corev1.ObjectReference{APIVersion: api.GroupVersion.String(), Kind: "NodeFence", Name: f.Name, UID: f.UID}
	node := nodeReference(f.Spec.NodeName, now.NodeUID)
	o.attemptsEnded(log, about, old, now)

	stalled := fence.Of(f).Stalled()
	if old.Phase != now.Phase || stalled && old.Reason != now.Reason {
		log.Info("fence changed", "phase", now.Phase, "reason", now.Reason, "step", now.Step, "message", now.Message)
		switch {
		case now.Outcome == api.OutcomeCheckFailed:
			o.event(node, true, "FenceCheckFailed", now.Message)
		case f.Spec.Check:
		case stalled:
			o.event(about, true, now.Reason, now.Message)
		default:
			o.event(about, false, string(now.Phase), now.Message)
		}
	}
	if old.Phase != api.PhaseGaveUp && now.Phase == api.PhaseGaveUp {
		o.giveUps.WithLabelValues(now.Reason).Inc()
		o.event(node, true, "FenceGaveUp", f.Name+": "+now.Message)
	}
	if old.StartedAt == nil && now.StartedAt != nil && !f.Spec.Check {
		o.started.WithLabelValues(originOf(f)).Inc()
	}
	if fence.Of(was).PowerCut() == nil && fence.Of(f).PowerCut() != nil {
		o.powerCuts.WithLabelValues(originOf(f)).Inc()
		o.event(node, true, "FenceSwitchedOff", f.Name+" switched the machine off")
	}
	if old.ReleasedAt == nil && now.ReleasedAt != nil {
		log.Info("released", "proof", now.Proof)
		o.event(about, false, "Released", "the node's workloads were released; proof: "+string(now.Proof))
		o.event(node, true, "FenceReleased", f.Name+" released the node's workloads; proof: "+string(now.Proof))
		o.timeFailover(f)
	}
	if at := rescheduledAt(now); at != nil && rescheduledAt(old) == nil && isFailover(f) {
		o.stages.WithLabelValues(stageRescheduling).Observe(at.Sub(now.ReleasedAt.Time).Seconds())
	}
	if old.EndedAt == nil && now.EndedAt != nil {
		o.ended.WithLabelValues(string(now.Outcome)).Inc()
	}
	o.starts.fenceChanged(was, f, time.Now())
}

func (o *Observer) attemptsEnded(log *slog.Logger, about *corev1.ObjectReference, old, now api.NodeFenceStatus) {
	for i, s := range now.Steps {
		if i >= len(old.Steps) {
			o.expectAttempts(s.Agent)
		}
		for _, a := range s.Attempts {
			if a.Outcome == "" || hasEnded(old, a.Job) {
				continue
			}
			o.attempts.WithLabelValues(s.Agent, string(a.Outcome)).Inc()
			log.Info("attempt ended", "step", s.Name, "job", a.Job, "outcome", a.Outcome, "message", a.Message)
			if a.Outcome == api.AttemptFailed || a.Outcome == api.AttemptFatal || a.Outcome == api.AttemptLost {
				o.event(about, true, "AttemptFailed", s.Name+": "+a.Message)
			}
		}
	}
}

// hasEnded goes by the Job's name, as a step may have moved.
func hasEnded(status api.NodeFenceStatus, job string) bool {
	return slices.ContainsFunc(status.Steps, func(s api.StepStatus) bool {
		return slices.ContainsFunc(s.Attempts, func(a api.Attempt) bool { return a.Job == job && a.Outcome != "" })
	})
}
