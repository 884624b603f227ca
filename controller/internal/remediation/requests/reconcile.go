package requests

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// answer reads past every cache, and checks each write's version. It reports whether to look again soon.
func (c *Controller) answer(ctx context.Context, name string) (again bool, err error) {
	request, err := get[api.NodeFenceRemediation](ctx, c.Source.Client, c.Source.Namespace, name)
	if err != nil {
		return false, err
	}
	if request != nil && !c.Source.Made(request) {
		request = nil
	}
	orphans := c.stopOrphans(ctx, name, request)
	if request == nil {
		c.outages.See(name, nil, time.Time{})
		return false, orphans
	}
	f, err := c.gather(ctx, request)
	if err != nil {
		return false, err
	}
	d := remediation.Decide(f)
	return d.Recheck, errors.Join(orphans, c.write(ctx, request, d))
}

func (c *Controller) gather(ctx context.Context, request *api.NodeFenceRemediation) (f remediation.Situation, err error) {
	f = remediation.Situation{Request: request, Now: time.Now()}
	if f.Requester, err = c.Source.Requester(ctx, request); err != nil {
		return f, err
	}
	for names := remediation.FenceNames(request); f.Fence == nil && len(names) > 0; names = names[1:] {
		if f.Fence, err = get[api.NodeFence](ctx, c.Client, "", names[0]); err != nil {
			return f, err
		}
	}
	node := f.Requester.NodeName
	if f.Fence != nil {
		node = f.Fence.Spec.NodeName
	}
	if len(validation.IsDNS1123Subdomain(node)) == 0 {
		f.Node, err = get[corev1.Node](ctx, c.Client, "", node)
	}
	f.Health, f.Unready = c.Health(node), c.outages.See(request.Name, f.Node, f.Now)
	return f, err
}

func (c *Controller) write(ctx context.Context, request *api.NodeFenceRemediation, d remediation.Decision) error {
	if d.Cancel != nil {
		if err := c.cancel(ctx, d.Cancel); err != nil {
			return err
		}
	}
	if d.Open && request.DeletionTimestamp == nil && controllerutil.AddFinalizer(request, api.Finalizer) {
		if err := c.Source.Client.Update(ctx, request); err != nil {
			return err
		}
	}
	if d.Post != nil {
		if err := c.Client.Create(ctx, d.Post); err != nil {
			return err
		}
		c.Log.Info("posted a fence for a remediation request", "request", request.Name, "fence", d.Post.Name, "node", d.Post.Spec.NodeName)
	}
	if d.Replace {
		if err := c.Source.Replace(ctx, request); err != nil {
			return err
		}
	}
	if !equality.Semantic.DeepEqual(request.Status, d.Status) {
		request.Status = d.Status
		if err := c.Source.Client.Status().Update(ctx, request); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if !d.Open && controllerutil.RemoveFinalizer(request, api.Finalizer) {
		return client.IgnoreNotFound(c.Source.Client.Update(ctx, request))
	}
	return nil
}

// cancel fails if the fence has moved on since it was judged: it may have switched the machine off.
func (c Cluster) cancel(ctx context.Context, fence *api.NodeFence) error {
	if err := c.Client.Update(ctx, fence); err != nil {
		return client.IgnoreNotFound(err)
	}
	c.Log.Info("cancelled the fence of a remediation request", "fence", fence.Name, "node", fence.Spec.NodeName, "reason", fence.Annotations[remediation.CancelledAnnotation])
	return nil
}

// stopOrphans deals with the fences of earlier requests of this name, which are gone.
func (c *Controller) stopOrphans(ctx context.Context, name string, present *api.NodeFenceRemediation) error {
	var known api.NodeFenceList
	err := c.fences.List(ctx, &known, client.MatchingFields{byRequest: name})
	for i := range known.Items {
		fence := &known.Items[i]
		if present != nil && fence.Labels[api.RemediationLabel] == string(present.UID) {
			continue
		}
		if fence = remediation.Cancelled(fence, api.ReasonWithdrawn); fence != nil {
			err = errors.Join(err, c.cancel(ctx, fence))
		}
	}
	return err
}

// get returns nil for an object that does not exist.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Client, namespace, name string) (P, error) {
	o := P(new(T))
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return o, err
}
