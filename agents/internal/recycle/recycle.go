// Package recycle finds stuck pods and deletes them, so that their controllers make new ones.
package recycle

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/kube/stuck"
)

// Params describes the parameters that [Find] reads.
func Params() []sdk.Param {
	rules := stuck.DefaultRules()
	return []sdk.Param{
		{
			Name: "grace", Type: sdk.Duration, Default: fmt.Sprintf("%.0fs", rules.Grace.Seconds()),
			Help: "How old a pod must be to count as stuck, and how long it may terminate or run one of stuck_init.",
		},
		{Name: "reasons", Type: sdk.List, Default: strings.Join(rules.Reasons, ", "), Help: "The waiting reasons that make a container stuck."},
		{Name: "stuck_init", Type: sdk.List, Default: strings.Join(rules.StuckInit, ", "), Help: "Init containers that should finish within the grace."},
		{Name: "message", Help: "Take only the stuck pods whose message contains this text."},
	}
}

// A Plan says what to do with each stuck pod.
type Plan struct {
	// Pods are to be deleted, and Entries names each of them with its reason.
	Pods    []*corev1.Pod
	Entries []string
	// Left describes the stuck pods that must not be deleted, and why.
	Left []string
}

// Find judges the pods, and changes nothing.
func Find(ctx context.Context, client *cluster.Client, params sdk.Params, pods []*corev1.Pod) (Plan, error) {
	events, err := warnings(ctx, client, pods)
	if err != nil {
		return Plan{}, err
	}
	rules := stuck.Rules{Grace: params.Duration("grace"), Reasons: params.List("reasons"), StuckInit: params.List("stuck_init")}
	var plan Plan
	paused := map[string]bool{}
	for _, pod := range pods {
		verdict := stuck.Classify(pod, events[cluster.Name(pod)], rules, client.Now())
		if !verdict.Stuck || !strings.Contains(verdict.Message, params.String("message")) {
			continue
		}
		objection, err := objectionTo(ctx, client, pod, paused)
		if err != nil {
			return Plan{}, err
		}
		if objection != "" {
			plan.Left = append(plan.Left, fmt.Sprintf("%s (%s, but %s)", cluster.Name(pod), verdict.Reason, objection))
			continue
		}
		if pod.DeletionTimestamp != nil {
			verdict.Reason += ", forced"
		}
		plan.Pods = append(plan.Pods, pod)
		plan.Entries = append(plan.Entries, fmt.Sprintf("%s (%s)", cluster.Name(pod), verdict.Reason))
	}
	return plan, nil
}

// objectionTo says why a stuck pod must not be deleted, or returns "". The controller knows only of the fenced node's
// pause, and the pod may be on any. paused holds the nodes that have been read, since one can have thousands of failed pods.
func objectionTo(ctx context.Context, client *cluster.Client, pod *corev1.Pod, paused map[string]bool) (string, error) {
	if _, read := paused[pod.Spec.NodeName]; !read && pod.Spec.NodeName != "" {
		var node corev1.Node
		if err := client.Get(ctx, cluster.Nodes, "", pod.Spec.NodeName, &node); err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
		paused[pod.Spec.NodeName] = client.Paused(&node)
	}
	switch {
	case paused[pod.Spec.NodeName]:
		return "its node is paused", nil
	case pod.DeletionTimestamp != nil:
		return objectionToForce(ctx, client, pod)
	}
	return "", nil
}

// warnings returns events by pod name. Only a Pending pod's matter, and events have no index, so it reads each such
// namespace once.
func warnings(ctx context.Context, client *cluster.Client, pods []*corev1.Pod) (map[string][]*corev1.Event, error) {
	pending, namespaces := sets.New[string](), sets.New[string]()
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodPending {
			pending.Insert(cluster.Name(pod))
			namespaces.Insert(pod.Namespace)
		}
	}
	events := map[string][]*corev1.Event{}
	for _, namespace := range sets.List(namespaces) {
		q := cluster.Query{Namespace: namespace, Fields: "type=Warning,involvedObject.kind=Pod"}
		err := cluster.EachPage(ctx, client, cluster.Events, q, func(page *corev1.EventList) {
			for _, event := range page.Items {
				if name := namespace + "/" + event.InvolvedObject.Name; pending.Has(name) {
					events[name] = append(events[name], &event)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return events, nil
}

// Delete carries the plan out, and describes the pods that it deleted. One failure does not stop the rest.
func (p Plan) Delete(ctx context.Context, client *cluster.Client, req sdk.Request) (deleted []string, err error) {
	errs, refused := cluster.EachPod(p.Pods, func(pod *corev1.Pod) error {
		_, err := client.DeletePod(ctx, req, pod, graceSeconds(pod))
		return err
	})
	var failed []string
	for i, entry := range p.Entries {
		if errs[i] == nil {
			deleted = append(deleted, entry)
		} else {
			failed, err = append(failed, entry), errs[i]
		}
	}
	if refused != nil || err == nil {
		return deleted, refused
	}
	return deleted, fmt.Errorf("recycled %d of %s, but not %s: %w", len(deleted), text.Count(len(p.Pods), "pod"), phrase.Some(failed), err)
}

func graceSeconds(pod *corev1.Pod) int64 {
	switch own := pod.Spec.TerminationGracePeriodSeconds; {
	case pod.DeletionTimestamp != nil:
		return 0
	case own != nil:
		// Zero would be a force delete, which does not wait for the kubelet to stop the pod.
		return max(*own, 1)
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}
