// Package remediation turns a request into a fence. Each failure of the node gets one requested NodeFence, which
// does all the work: nothing here does input or output.
package remediation

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// The annotations on a request's fence.
const (
	// RequestAnnotation names a NodeHealthCheck's request, and MachineRequestAnnotation a MachineHealthCheck's.
	RequestAnnotation        = "nodefence.io/remediation"
	MachineRequestAnnotation = "nodefence.io/machine-remediation"
	// CancelledAnnotation keeps the reason, which may be gone by the time that the fence has ended.
	CancelledAnnotation = "nodefence.io/remediation-ended"
)

// linger bounds how long a deleted request stays. While it does, NodeHealthCheck counts the node as unhealthy and
// cannot ask again. The fence has a finalizer of its own, so nothing is stranded.
const linger = 2 * time.Minute

// Requester is what the program that made a request says about it. An adapter, such as nhc, fills it in.
type Requester struct {
	// Name and NodeNamedBy are for messages: the program, and where in a request it names the node.
	Name, NodeNamedBy string
	NodeName          string
	// TimedOut says that it has given up on the request, and Healthy that it keeps the request of a node that it finds healthy.
	TimedOut, Healthy bool
	// Machine is set for a MachineHealthCheck.
	Machine *Machine
}

// Situation is one request's. Its Fence and its Node may be nil.
type Situation struct {
	Request   *api.NodeFenceRemediation
	Requester Requester
	// Fence is the first of FenceNames that exists.
	Fence *api.NodeFence
	// Node is the fence's, or else the one that the requester names.
	Node   *corev1.Node
	Health situation.Health
	// Unready is what Outages.See returns.
	Unready time.Duration
	Now     time.Time
}

// Decision is what should be true. At most one of Post and Cancel is set.
type Decision struct {
	Post, Cancel *api.NodeFence
	Status       api.RemediationStatus
	// Replace says to ask for another machine.
	Replace bool
	// Open keeps the finalizer on the request.
	Open bool
	// Recheck says that the decision could change with the Node or the time.
	Recheck bool
}

// Decide changes nothing, and reads nothing but the situation.
func Decide(f Situation) Decision {
	d := Decision{Status: *f.Request.Status.DeepCopy()}
	fence, ended := f.Fence, f.endedBecause()
	answered := meta.IsStatusConditionFalse(d.Status.Conditions, api.ConditionProcessing)
	if f.failedAgain() {
		if ended == api.ReasonTimedOut {
			f.report(&d.Status, metav1.ConditionFalse, ended, f.explain(ended)+"; the node has failed again: delete this request to have it fenced")
			d.Recheck = true
			return d
		}
		fence, ended = f.newFence(nextFenceName(f.Request)), ""
		d.Post = fence
	}
	switch {
	case fence != nil:
		if ended != "" {
			d.Cancel = Cancelled(fence, ended)
		}
	case answered:
	case d.Status.FenceName != "":
		f.report(&d.Status, metav1.ConditionFalse, api.ReasonFenceDeleted, "the NodeFence was deleted before it finished")
	case ended != "":
		d.Status.NodeName = text.Line(f.Requester.NodeName, 253)
		f.report(&d.Status, metav1.ConditionFalse, ended, f.explain(ended)+"; nothing was done")
	default:
		fence = f.newFence(firstFenceName(f.Request))
		d.Post = fence
	}
	deleted := f.Request.DeletionTimestamp
	if fence != nil {
		if fence.Name != d.Status.FenceName {
			d.Status = api.RemediationStatus{NodeName: fence.Spec.NodeName, FenceName: fence.Name}
		}
		f.follow(&d.Status, fence, ended)
		d.Open = fence.Status.EndedAt == nil && (deleted == nil || f.Now.Before(deleted.Add(linger)))
		d.Recheck = d.Open && (deleted != nil || MustStop(fence))
	}
	if deleted == nil && !f.nodeGone() && (fence == nil || over(fence)) {
		d.Recheck = true
		f.noteHealth(&d.Status)
	}
	if f.Requester.Machine != nil {
		f.forMachine(&d)
	}
	return d
}

// endedBecause returns why the request no longer calls for a fence, or "".
func (f Situation) endedBecause() string {
	switch {
	case f.Requester.TimedOut:
		return api.ReasonTimedOut
	case f.Request.DeletionTimestamp != nil:
		return api.ReasonWithdrawn
	case f.nodeGone():
		return api.ReasonNodeNotFound
	case facts.Excluded(f.Node.Labels):
		return api.ReasonNodeExcluded
	case f.Fence != nil && f.Fence.Name != firstFenceName(f.Request):
		// The requester's word, and a return since the request, speak only of the first failure.
		if f.wellSince(f.Fence.CreationTimestamp.Time) {
			return api.ReasonNodeHealthy
		}
	case f.Requester.Healthy || f.cameBack():
		return api.ReasonNodeHealthy
	}
	return ""
}

func (f Situation) nodeGone() bool {
	return f.Node == nil || f.Node.CreationTimestamp.After(f.Request.CreationTimestamp.Time) || f.Requester.Machine.disowns(f.Node)
}

// cameBack does not wait for NodeHealthCheck, which keeps a healthy node's request while it is paused or down.
// A node that was Ready all along was found unhealthy by some other condition.
func (f Situation) cameBack() bool {
	return turnedReady(f.Node, f.Request.CreationTimestamp.Time)
}

func turnedReady(node *corev1.Node, since time.Time) bool {
	ready := readiness(node)
	return ready.Status == corev1.ConditionTrue && ready.LastTransitionTime.After(since)
}

func readiness(node *corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{}
}

func (f Situation) newFence(name string) *api.NodeFence {
	r, annotation := f.Request, RequestAnnotation
	if ForMachine(r) {
		annotation = MachineRequestAnnotation
	}
	return &api.NodeFence{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Finalizers: []string{api.Finalizer}, Annotations: map[string]string{annotation: r.Name},
			Labels: map[string]string{api.RemediationLabel: string(r.UID), api.ManagedByLabel: api.ManagedBy},
		},
		Spec: api.NodeFenceSpec{
			NodeName: f.Node.Name, NodeUID: string(f.Node.UID), Reason: "asked for by the NodeFenceRemediation " + r.Name,
			PolicyName: r.Spec.PolicyName, Inputs: maps.Clone(r.Spec.Inputs), DryRun: r.Spec.DryRun,
		},
	}
}

// FenceNames returns the names that a request's present fence may have, the latest first.
func FenceNames(r *api.NodeFenceRemediation) []string {
	// The next may have been posted, and not yet recorded.
	return []string{nextFenceName(r), cmp.Or(r.Status.FenceName, firstFenceName(r))}
}

func firstFenceName(r *api.NodeFenceRemediation) string { return fenceName(r, "") }

// nextFenceName is that of the fence after the one in the request's status. A request that got no first one skips
// that name, so that the two kinds can be told apart.
func nextFenceName(r *api.NodeFenceRemediation) string {
	return fenceName(r, cmp.Or(r.Status.FenceName, firstFenceName(r)))
}

// fenceName depends only on the request and the fence before, so that two leaders post one fence.
func fenceName(r *api.NodeFenceRemediation, previous string) string {
	sum := sha256.Sum256([]byte(string(r.UID) + previous))
	requester := "nhc"
	if ForMachine(r) {
		requester = "mhc"
	}
	return fmt.Sprintf("%s-%s-%x", strings.TrimRight(r.Name[:min(len(r.Name), 200)], ".-"), requester, sum[:4])
}
