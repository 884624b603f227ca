// Package stuck tells which pods would be better off deleted and made again. It reads nothing but its arguments.
package stuck

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const jobTrackingFinalizer = "batch.kubernetes.io/job-tracking"

// Rules tune the classification.
type Rules struct {
	// Grace is how old a pod must be, and how long it may terminate or run one of StuckInit.
	Grace time.Duration
	// Reasons are the waiting reasons that make a container stuck.
	Reasons []string
	// StuckInit names init containers that should finish within Grace.
	StuckInit []string
}

// DefaultRules returns the rules behind the CEL variable `pods`, which are also pod-recycle's defaults.
func DefaultRules() Rules {
	return Rules{
		Grace:     180 * time.Second,
		Reasons:   []string{"ImagePullBackOff", "ErrImagePull", "CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError"},
		StuckInit: []string{"vault-agent-init"},
	}
}

// Verdict is what [Classify] found.
type Verdict struct {
	Stuck bool
	// Wedged says that the container runtime is at fault. A wedged pod is also stuck.
	Wedged bool
	// Reason is empty unless the pod is stuck. It is a container's waiting reason, FailedAttachVolume, FailedMount,
	// RuntimeWedge, InitStuck, Terminating, or the phase Unknown or Failed.
	Reason string
	// Message is a Failed pod's own, or the messages of the warnings behind FailedAttachVolume or FailedMount, one a line.
	Message string
	// Next is when mere ageing could change the verdict. It is zero if that can never happen.
	Next time.Time

	_ [0]func() // keeps the type from being compared, so that it may gain any field
}

// Classify judges one pod. Events about other objects are ignored.
//
// A pod without a controller, a mirror pod, a nodefence executor and a pod younger than the grace are never stuck.
func Classify(pod *corev1.Pod, events []*corev1.Event, rules Rules, now time.Time) Verdict {
	if !replaceable(pod) {
		return Verdict{}
	}
	reason, from := diagnose(pod, events, rules)
	if reason == "" {
		return Verdict{}
	}
	if from = later(from, pod.CreationTimestamp.Add(rules.Grace)); now.Before(from) {
		return Verdict{Next: from}
	}
	return Verdict{Stuck: true, Wedged: reason == runtimeWedge, Reason: reason, Message: message(pod, events, reason)}
}

func message(pod *corev1.Pod, events []*corev1.Event, reason string) string {
	if reason == string(corev1.PodFailed) {
		return pod.Status.Message
	}
	var lines []string
	for _, event := range events {
		if event.Reason == reason && warnsAbout(event, pod) {
			lines = append(lines, event.Message)
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}

const runtimeWedge = "RuntimeWedge"

func replaceable(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	executor := pod.Labels["app.kubernetes.io/name"] == "nodefence" && pod.Labels["app.kubernetes.io/component"] == "executor"
	return !mirror && !executor && metav1.GetControllerOfNoCopy(pod) != nil
}

// diagnose returns what is wrong with the pod and, for a fault that takes time, from when it counts.
func diagnose(pod *corev1.Pod, events []*corev1.Event, rules Rules) (string, time.Time) {
	if pod.DeletionTimestamp != nil {
		return "Terminating", overdue(pod, rules.Grace)
	}
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return "", time.Time{}
	case corev1.PodFailed:
		if countedByJob(pod) {
			return "", time.Time{}
		}
		return string(corev1.PodFailed), time.Time{}
	case corev1.PodUnknown:
		return string(corev1.PodUnknown), time.Time{}
	case corev1.PodPending:
		if reason := pendingFault(pod, events); reason != "" {
			return reason, time.Time{}
		}
	case corev1.PodRunning:
	}
	if reason := waitingIn(pod, rules.Reasons...); reason != "" {
		return reason, time.Time{}
	}
	for _, status := range pod.Status.InitContainerStatuses {
		if running := status.State.Running; running != nil && slices.Contains(rules.StuckInit, status.Name) && !isSidecar(pod, status.Name) {
			return "InitStuck", running.StartedAt.Add(rules.Grace)
		}
	}
	return "", time.Time{}
}

// overdue never cuts short a pod's own termination period, whose end is the deletion timestamp.
func overdue(pod *corev1.Pod, grace time.Duration) time.Time {
	asked := pod.DeletionTimestamp.Time
	if period := pod.DeletionGracePeriodSeconds; period != nil {
		asked = asked.Add(-time.Duration(*period) * time.Second)
	}
	return later(asked.Add(grace), pod.DeletionTimestamp.Time)
}

// countedByJob reports whether a Job has let go of the pod, which then remains only for its logs.
func countedByJob(pod *corev1.Pod) bool {
	return metav1.GetControllerOfNoCopy(pod).Kind == "Job" && !slices.Contains(pod.Finalizers, jobTrackingFinalizer)
}

func pendingFault(pod *corev1.Pod, events []*corev1.Event) string {
	cannotCreate := waitingIn(pod, "CreateContainerError", "RunContainerError") != ""
	volumeFault := ""
	for _, event := range events {
		if !warnsAbout(event, pod) {
			continue
		}
		switch event.Reason {
		case "Failed":
			if cannotCreate && showsWedge(event.Message) {
				return runtimeWedge
			}
		case "FailedAttachVolume":
			volumeFault = event.Reason
		case "FailedMount":
			// A failed attach causes failed mounts, so it is the better reason whatever the order of events.
			volumeFault = cmp.Or(volumeFault, event.Reason)
		}
	}
	if anyStarted(pod) {
		return "" // the kubelet starts nothing until every volume is mounted
	}
	return volumeFault
}

func showsWedge(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "failed to reserve container name") ||
		strings.Contains(message, " is reserved for ") ||
		strings.Contains(message, "context deadline exceeded")
}

func warnsAbout(event *corev1.Event, pod *corev1.Pod) bool {
	about := event.InvolvedObject
	same := about.UID == pod.UID
	if about.UID == "" {
		same = about.Kind == "Pod" && about.Namespace == pod.Namespace && about.Name == pod.Name
	}
	return same && event.Type == corev1.EventTypeWarning && !lastSeen(event).Before(pod.CreationTimestamp.Time)
}

func lastSeen(event *corev1.Event) time.Time {
	seen := later(later(event.FirstTimestamp.Time, event.LastTimestamp.Time), event.EventTime.Time)
	if event.Series != nil {
		seen = later(seen, event.Series.LastObservedTime.Time)
	}
	if seen.IsZero() {
		return event.CreationTimestamp.Time
	}
	return seen
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func waitingIn(pod *corev1.Pod, reasons ...string) string {
	for _, status := range statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(reasons, waiting.Reason) {
			return waiting.Reason
		}
	}
	return ""
}

func anyStarted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(statuses(pod), func(s corev1.ContainerStatus) bool {
		return s.State.Running != nil || s.State.Terminated != nil
	})
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
	})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
