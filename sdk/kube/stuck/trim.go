package stuck

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HasClaim reports whether the pod uses a PersistentVolumeClaim, its own ephemeral one included.
func HasClaim(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.Spec.Volumes, isClaim) }

func isClaim(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }

// Trim returns a small pod for a cache to hold. It keeps the pod's identity, node, labels, owners, phase, reason and readiness,
// and what [Classify] and [HasClaim] read. The result shares memory with pod, which is left unchanged.
func Trim(pod *corev1.Pod) *corev1.Pod {
	out := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			Labels: pod.Labels, OwnerReferences: pod.OwnerReferences, Finalizers: pod.Finalizers,
			CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
			DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds,
		},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName},
		Status: corev1.PodStatus{
			Phase:                 pod.Status.Phase,
			Reason:                pod.Status.Reason,
			Message:               pod.Status.Message,
			InitContainerStatuses: trimStatuses(pod.Status.InitContainerStatuses),
			ContainerStatuses:     trimStatuses(pod.Status.ContainerStatuses),
		},
	}
	if hash, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]; ok {
		out.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: hash}
	}
	if HasClaim(pod) {
		out.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}}}
	}
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil {
			out.Spec.InitContainers = append(out.Spec.InitContainers, corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy})
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			out.Status.Conditions = []corev1.PodCondition{{Type: c.Type, Status: c.Status}}
		}
	}
	return out
}

func trimStatuses(all []corev1.ContainerStatus) []corev1.ContainerStatus {
	out := slices.Grow([]corev1.ContainerStatus(nil), len(all))
	for _, status := range all {
		state := corev1.ContainerState{Running: status.State.Running}
		if waiting := status.State.Waiting; waiting != nil {
			state.Waiting = &corev1.ContainerStateWaiting{Reason: waiting.Reason}
		}
		if status.State.Terminated != nil {
			state.Terminated = &corev1.ContainerStateTerminated{}
		}
		out = append(out, corev1.ContainerStatus{Name: status.Name, State: state})
	}
	return out
}
