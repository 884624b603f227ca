package requests

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Spare cancels the fences with this annotation whose nodes have come back, until ctx ends. It reads no request, so
// that a fence which waits does not switch off a healthy node just because its request's cluster is away.
func (c Cluster) Spare(ctx context.Context, annotation string) {
	c.keepRunning(ctx, func(ctx context.Context) error {
		fences, err := c.fenceCache()
		if err == nil {
			_, err = fences.GetInformer(ctx, &api.NodeFence{})
		}
		if err != nil {
			return err
		}
		running, ctx := errgroup.WithContext(ctx)
		running.Go(func() error { return fences.Start(ctx) })
		fences.WaitForCacheSync(ctx)
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := c.spare(ctx, fences, annotation); err != nil && ctx.Err() == nil {
				c.Log.Error("will try again to see whether requested fences are still needed", "error", err)
			}
		}, recheck)
		return running.Wait()
	})
}

func (c Cluster) spare(ctx context.Context, fences client.Reader, annotation string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var known api.NodeFenceList
	errs := []error{fences.List(ctx, &known)}
	for i := range known.Items {
		fence := &known.Items[i]
		if fence.Annotations[annotation] == "" || !remediation.MustStop(fence) {
			continue
		}
		node, err := get[corev1.Node](ctx, c.Client, "", fence.Spec.NodeName)
		if err == nil && node != nil {
			if fence = remediation.Needless(fence, node); fence != nil {
				err = c.cancel(ctx, fence)
			}
		}
		if !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
