// Package remediation answers NodeHealthCheck's requests. Each gets one requested NodeFence, which does all the work:
// nothing here touches a Node or a device.
package remediation

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// The names that NodeHealthCheck uses.
const (
	nodeNameAnnotation     = "remediation.medik8s.io/node-name"
	timedOutAnnotation     = "remediation.medik8s.io/nhc-timed-out"
	healthyDelayAnnotation = "remediation.medik8s.io/healthy-delay"
)

// The annotations on a request's fence.
const (
	requestAnnotation = "nodefence.io/remediation"
	// cancelledAnnotation keeps the reason, which may be gone by the time that the fence has ended.
	cancelledAnnotation = "nodefence.io/remediation-ended"
)

// linger bounds how long a deleted request stays. While it does, NodeHealthCheck counts the node as unhealthy and
// cannot ask again. The fence has a finalizer of its own, so nothing is stranded.
const linger = 2 * time.Minute

// situation is one request's. Its fence and its node may be nil.
type situation struct {
	request *api.NodeFenceRemediation
	fence   *api.NodeFence
	node    *corev1.Node
	now     time.Time
}

// decision is what should be true. At most one of post and cancel is set.
type decision struct {
	post, cancel *api.NodeFence
	status       api.RemediationStatus
	// open keeps the finalizer on the request.
	open bool
	// recheck says that the decision could change with the Node or the time, which no watch here reports.
	recheck bool
}

func decide(f situation) decision {
	d := decision{status: *f.request.Status.DeepCopy()}
	fence, ended := f.fence, f.endedBecause()
	answered := meta.IsStatusConditionFalse(d.status.Conditions, api.ConditionProcessing)
	switch {
	case fence != nil:
		if ended != "" {
			d.cancel = cancelled(fence, ended)
		}
	case answered:
		return d
	case d.status.FenceName != "":
		f.report(&d.status, metav1.ConditionFalse, api.ReasonFenceDeleted, "the NodeFence was deleted before it finished")
		return d
	case ended != "":
		d.status.NodeName = text.Line(nodeNameOf(f.request), 253)
		f.report(&d.status, metav1.ConditionFalse, ended, explanations[ended]+"; nothing was done")
		return d
	default:
		fence = f.newFence()
		d.post = fence
	}
	d.status.NodeName, d.status.FenceName = fence.Spec.NodeName, fence.Name
	f.follow(&d.status, fence, ended)
	deleted := f.request.DeletionTimestamp
	d.open = fence.Status.EndedAt == nil && (deleted == nil || f.now.Before(deleted.Add(linger)))
	d.recheck = d.open && (deleted != nil || mustStop(fence))
	return d
}

// endedBecause returns why the request no longer calls for a fence, or "".
func (f situation) endedBecause() string {
	switch {
	case metav1.HasAnnotation(f.request.ObjectMeta, timedOutAnnotation):
		return api.ReasonTimedOut
	case f.request.DeletionTimestamp != nil:
		return api.ReasonWithdrawn
	case f.node == nil || f.node.CreationTimestamp.After(f.request.CreationTimestamp.Time):
		return api.ReasonNodeNotFound
	case facts.Excluded(f.node.Labels):
		return api.ReasonNodeExcluded
	case metav1.HasAnnotation(f.request.ObjectMeta, healthyDelayAnnotation) || f.cameBack():
		return api.ReasonNodeHealthy
	}
	return ""
}

// cameBack does not wait for NodeHealthCheck, which keeps a healthy node's request while it is paused or down.
// A node that was Ready all along was found unhealthy by some other condition.
func (f situation) cameBack() bool {
	for _, c := range f.node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue && c.LastTransitionTime.After(f.request.CreationTimestamp.Time)
		}
	}
	return false
}

func (f situation) newFence() *api.NodeFence {
	r := f.request
	return &api.NodeFence{
		ObjectMeta: metav1.ObjectMeta{
			Name: fenceNameOf(r), Finalizers: []string{api.Finalizer},
			Labels: map[string]string{api.RemediationLabel: string(r.UID)}, Annotations: map[string]string{requestAnnotation: r.Name},
		},
		Spec: api.NodeFenceSpec{
			NodeName: f.node.Name, NodeUID: string(f.node.UID), Reason: "asked for by the NodeFenceRemediation " + r.Name,
			PolicyName: r.Spec.PolicyName, Inputs: maps.Clone(r.Spec.Inputs), DryRun: r.Spec.DryRun,
		},
	}
}

func nodeNameOf(r *api.NodeFenceRemediation) string {
	if name := r.Annotations[nodeNameAnnotation]; name != "" {
		return name
	}
	return r.Name
}

// fenceNameOf depends on nothing that can change, so that two leaders post one fence.
func fenceNameOf(r *api.NodeFenceRemediation) string {
	sum := sha256.Sum256([]byte(r.UID))
	return fmt.Sprintf("%s-nhc-%x", strings.TrimRight(r.Name[:min(len(r.Name), 200)], ".-"), sum[:4])
}
