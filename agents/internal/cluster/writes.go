package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/sdk"
)

// Scale sets a workload's replicas, unless it has changed since it was read.
func (c *Client) Scale(ctx context.Context, req sdk.Request, r Resource, workload metav1.Object, replicas int32) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, workload.GetResourceVersion(), replicas)
	return c.write(ctx, req, "scaling "+workload.GetNamespace()+"/"+workload.GetName(), func(api *rest.RESTClient) *rest.Request {
		return r.in(workload.GetNamespace(), api.Patch(types.MergePatchType)).Name(workload.GetName()).SubResource("scale").
			Param("fieldManager", fieldManager).Body(patch)
	})
}

// SaveEvent creates the event, or replaces it if it was read from the API.
func (c *Client) SaveEvent(ctx context.Context, req sdk.Request, event *corev1.Event) error {
	return c.write(ctx, req, "saving event "+event.Name, func(api *rest.RESTClient) *rest.Request {
		if event.ResourceVersion == "" {
			return Events.in(event.Namespace, api.Post()).Body(event)
		}
		return Events.in(event.Namespace, api.Put()).Name(event.Name).Body(event)
	})
}
