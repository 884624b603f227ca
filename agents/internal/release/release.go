// Package release lets a stopped node's workloads start elsewhere, and takes that back when the node returns.
package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/agents/internal/workloads"
	"github.com/nodefence/nodefence/sdk"
)

// Apply taints the node, force-deletes the pods that do not tolerate the taint, and waits a bounded time for their
// volumes to detach. It never returns [sdk.NotYet], which would void the proof.
func Apply(ctx context.Context, client *cluster.Client, req sdk.Request) (sdk.Result, error) {
	r := &releaser{client: client, req: req, deleted: map[types.UID]bool{}}
	// The API server's cache is indexed by node, so a sweep that it serves takes as long in any size of cluster.
	if err := r.sweep(ctx, cluster.AnyVersion); err != nil {
		return r.result, err
	}
	// The second finds what that cache had not seen, and what the scheduler bound just before the taint.
	if err := r.sweep(ctx, r.afterTaint); err != nil {
		return r.result, err
	}
	r.result.Message = r.summary() + awaitDetach(ctx, client, req, r.staying)
	return r.result, nil
}

type releaser struct {
	client *cluster.Client
	req    sdk.Request

	result  sdk.Result
	deleted map[types.UID]bool
	// afterTaint is a resource version of the pods from after the taint was written, or "".
	afterTaint string
	// As of the last sweep:
	staying, lingering []*corev1.Pod
}

// sweep lists before it asks to proceed, so a pod that starts after the node's return is never among those deleted.
func (r *releaser) sweep(ctx context.Context, since string) error {
	node, pods, err := r.client.NodeAndPodsBy(ctx, r.req.Node, cluster.Query{Since: since})
	if since != "" && (apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err)) {
		node, pods, err = r.client.NodeAndPods(ctx, r.req.Node) // the cache is too far behind
	}
	if err != nil {
		return err
	}
	var leaving []*corev1.Pod
	var held hold
	changed, err := r.client.EditNodeFrom(ctx, r.req, node, func(node *corev1.Node) (err error) {
		leaving, r.staying = split(node, pods)
		held, err = taintAndRecord(node, r.req.Fence, leaving)
		return err
	})
	if err != nil {
		return err
	}
	r.result.Changed = r.result.Changed || changed
	r.result.Outputs = workloads.Outputs(r.req, held.Workloads)
	r.lingering = slices.DeleteFunc(slices.Clone(leaving), func(pod *corev1.Pod) bool { return len(pod.Finalizers) == 0 })
	return r.forceDelete(ctx, slices.DeleteFunc(leaving, func(pod *corev1.Pod) bool { return r.deleted[pod.UID] || cluster.ForceDeleted(pod) }))
}

func (r *releaser) forceDelete(ctx context.Context, pods []*corev1.Pod) error {
	var first sync.Once
	errs, refused := cluster.EachPod(pods, func(pod *corev1.Pod) error {
		version, err := r.client.DeletePod(ctx, r.req, pod, 0)
		if version != "" {
			first.Do(func() { r.afterTaint = version })
		}
		return err
	})
	var failures []error
	for i, err := range errs {
		if err != nil {
			failures = append(failures, err)
		} else {
			r.deleted[pods[i].UID], r.result.Changed = true, true
		}
	}
	if refused != nil || len(failures) == 0 {
		return refused
	}
	return fmt.Errorf("could not delete %d of %s: %w", len(failures), phrase.Count(len(pods), "pod"), failures[0])
}

func (r *releaser) summary() string {
	summary := r.req.Node.Name + " is out of service"
	if len(r.deleted) > 0 {
		summary += "; force-deleted " + phrase.Count(len(r.deleted), "pod")
	}
	if len(r.lingering) > 0 {
		summary += "; finalizers keep " + describe(r.lingering)
	}
	return summary
}

// Preview says what [Apply] would do.
func Preview(ctx context.Context, client *cluster.Client, req sdk.Request) (sdk.Result, error) {
	node, pods, err := client.NodeAndPodsBy(ctx, req.Node, cluster.Query{Since: cluster.AnyVersion})
	if err != nil {
		return sdk.Result{}, err
	}
	message := "would taint " + node.Name + " out of service and force-delete "
	if _, present := standing(node); present {
		message = node.Name + " is already out of service; would force-delete "
	}
	leaving, _ := split(node, pods)
	if _, err := taintAndRecord(node, req.Fence, leaving); err != nil {
		return sdk.Result{}, err
	}
	message += phrase.Count(len(leaving), "pod")
	if len(leaving) > 0 {
		message += ": " + describe(leaving)
	}
	return sdk.Result{Message: message}, nil
}

func describe(pods []*corev1.Pod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = cluster.Name(pod)
		if len(pod.Finalizers) > 0 {
			names[i] += " (finalizer " + strings.Join(pod.Finalizers, " ") + ")"
		}
	}
	return phrase.Some(names)
}
