package kubelet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// report keeps the pod's status true, and makes the final delete, until the object is gone or the node halts.
func (p *Pod) report() {
	ctx := p.boot.ctx
	for retry(ctx, func() error { return p.node.call(ctx, p.sync) }) {
		p.mu.Lock()
		gone := p.gone
		p.mu.Unlock()
		if gone {
			return
		}
		select {
		case <-p.changed:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pod) sync(ctx context.Context) error {
	p.mu.Lock()
	current, status, gone, over := p.latest, p.status(), p.gone, p.over
	p.mu.Unlock()
	pods := p.node.core.Pods(current.Namespace)
	var err error
	switch {
	case gone:
	case !finished(current.Status.Phase) && !equality.Semantic.DeepEqual(status, current.Status):
		pod := current.DeepCopy()
		pod.Status = status
		if pod, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err == nil {
			p.update(pod)
		}
	case over && current.DeletionGracePeriodSeconds != nil && *current.DeletionGracePeriodSeconds > 0:
		final := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &current.UID}}
		err = pods.Delete(ctx, current.Name, final)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // the watch is about to bring the news, and with it another sync
	}
	return err
}

// status must be called under the pod's lock.
func (p *Pod) status() corev1.PodStatus {
	status := *p.latest.Status.DeepCopy()
	status.StartTime, status.ObservedGeneration = &p.started, p.latest.Generation
	status.HostIP, status.HostIPs = loopback, []corev1.HostIP{{IP: loopback}}
	status.InitContainerStatuses, status.ContainerStatuses = p.statuses(p.inits), p.statuses(p.containers)
	initialized := every(status.InitContainerStatuses, succeeded)
	ready := every(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Ready })
	switch {
	case p.rejection != "":
		return corev1.PodStatus{Phase: corev1.PodFailed, Reason: p.rejection, Message: "Pod was rejected: the node is faulty", QOSClass: status.QOSClass}
	case p.over && p.expired:
		status.Phase, status.Reason = corev1.PodFailed, "DeadlineExceeded"
	case p.over && every(status.ContainerStatuses, succeeded):
		status.Phase = corev1.PodSucceeded
	case p.over:
		status.Phase = corev1.PodFailed
	case every(status.ContainerStatuses, hasRun):
		status.Phase = corev1.PodRunning
	}
	unready := "ContainersNotReady"
	if status.Phase == corev1.PodSucceeded {
		unready = "PodCompleted"
	}
	setPodCondition(&status, corev1.PodScheduled, true, "")
	setPodCondition(&status, corev1.PodInitialized, initialized, "ContainersNotInitialized")
	setPodCondition(&status, corev1.ContainersReady, ready, unready)
	setPodCondition(&status, corev1.PodReady, ready, unready)
	return status
}

func (p *Pod) statuses(containers []*container) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, c := range containers {
		status := *c.status.DeepCopy()
		if p.over && status.State.Waiting != nil && p.latest.DeletionTimestamp != nil {
			status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}}
		}
		status.Started = new(status.State.Running != nil)
		status.Ready = *status.Started
		if c.init {
			status.Ready = succeeded(status)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func every(statuses []corev1.ContainerStatus, holds func(corev1.ContainerStatus) bool) bool {
	return !slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return !holds(c) })
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func hasRun(c corev1.ContainerStatus) bool {
	return c.State.Waiting == nil || c.LastTerminationState.Terminated != nil
}

func setPodCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reasonIfNot string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now()}
	if !holds {
		condition.Status, condition.Reason = corev1.ConditionFalse, reasonIfNot
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != condition.Status:
		status.Conditions[i] = condition
	default:
		status.Conditions[i].Reason = condition.Reason
	}
}

func (p *Pod) warn(reason, message string) error {
	pod := p.spec
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", pod.UID, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: "kubelet", Host: p.node.name},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		Count: 1, FirstTimestamp: now(), LastTimestamp: now(),
	}
	return p.node.call(p.wanted, func(ctx context.Context) error {
		_, err := p.node.core.Events(pod.Namespace).Create(ctx, event, metav1.CreateOptions{})
		return err
	})
}

// isGraphLag recognises the moment in which the node authorizer has not yet heard that the pod is on this node.
func isGraphLag(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "no relationship found")
}
