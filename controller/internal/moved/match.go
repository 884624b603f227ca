package moved

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/released"
)

// owner is a controller of pods. Its name is like StatefulSet/db.
type owner struct{ namespace, name string }

func ownerOf(p api.ReleasedPod) owner { return owner{p.Namespace, p.Owner} }

// sibling is what is kept of a pod that may be a replacement.
type sibling struct {
	name, node string
	// readyAt is zero while it is not Ready.
	createdAt, readyAt time.Time
	owner              *corev1.ObjectReference
}

func siblingOf(pod *corev1.Pod) sibling {
	o := metav1.GetControllerOfNoCopy(pod)
	s := sibling{
		name: pod.Name, node: pod.Spec.NodeName, createdAt: pod.CreationTimestamp.Time,
		owner: &corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: pod.Namespace, Name: o.Name, UID: o.UID},
	}
	for _, c := range pod.Status.Conditions {
		// A Job's pod may have done its work between two looks.
		if c.Type == corev1.PodReady && (c.Status == corev1.ConditionTrue || pod.Status.Phase == corev1.PodSucceeded) {
			s.readyAt = facts.Later(c.LastTransitionTime.Time, s.createdAt)
		}
	}
	return s
}

// takenBy returns the pods that already count as a replacement, so that none counts twice.
func takenBy(fences []*api.NodeFence) map[types.NamespacedName]bool {
	taken := map[types.NamespacedName]bool{}
	for _, f := range fences {
		for _, p := range f.Status.Pods {
			taken[types.NamespacedName{Namespace: p.Namespace, Name: p.Replacement}] = true
		}
	}
	return taken
}

// match returns the fence's pods with what is now known of their replacements. A StatefulSet's has the same name. For any
// other owner it is the oldest free pod that was made after the node went down.
func match(f fence.Fence, found map[owner][]sibling, taken map[types.NamespacedName]bool, now time.Time) []api.ReleasedPod {
	pods, _ := f.ReleasedPods()
	pods = slices.Clone(pods)
	down := f.DownSince()
	for i := range pods {
		p := &pods[i]
		if !awaited(*p) {
			continue
		}
		// A pod's times have whole seconds.
		young := slices.DeleteFunc(slices.Clone(found[ownerOf(*p)]), func(s sibling) bool { return s.createdAt.Before(down.Truncate(time.Second)) })
		slices.SortStableFunc(young, func(a, b sibling) int { return a.createdAt.Compare(b.createdAt) })
		at := slices.IndexFunc(young, func(s sibling) bool { return s.name == p.Replacement || s.name == p.Name })
		if at < 0 && !released.KeepsName(p.Owner) {
			at = slices.IndexFunc(young, func(s sibling) bool { return !taken[types.NamespacedName{Namespace: p.Namespace, Name: s.name}] })
		}
		if at < 0 {
			continue
		}
		s := young[at]
		p.Replacement, p.NodeName, taken[types.NamespacedName{Namespace: p.Namespace, Name: s.name}] = s.name, s.node, true
		if !s.readyAt.IsZero() {
			// The time is by the clock of the pod's node, which may be wrong.
			p.ReadyAt = new(metav1.NewMicroTime(facts.Sooner(facts.Later(s.readyAt, down), now).Truncate(time.Microsecond)))
		}
	}
	return pods
}
