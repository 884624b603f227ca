package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const pageSize = "500"

// AnyVersion, as a Query's Since, accepts whatever the API server has cached.
const AnyVersion = "0"

// A Query narrows a list. The zero value asks for everything, up to date.
type Query struct {
	Namespace, Labels, Fields string
	// Since accepts any answer that is no older than this resource version, which never makes the API server scan etcd.
	Since string

	limit, resume string
}

// List reads the objects that match.
func (c *Client) List(ctx context.Context, r Resource, q Query, into runtime.Object) error {
	api, err := c.connect()
	if err != nil {
		return err
	}
	request := r.in(q.Namespace, api.Get())
	for name, value := range map[string]string{"labelSelector": q.Labels, "fieldSelector": q.Fields, "limit": q.limit, "continue": q.resume} {
		if value != "" {
			request.Param(name, value)
		}
	}
	if q.Since != "" {
		request.Param("resourceVersion", q.Since).Param("resourceVersionMatch", string(metav1.ResourceVersionMatchNotOlderThan))
	}
	if q.Since != "" && q.Since != AnyVersion {
		request.MaxRetries(0) // each try waits 3 s for a cache that lags
	}
	return explain("listing "+r.name, request.Do(ctx).Into(into))
}

type listOf[L any] interface {
	*L
	runtime.Object
	metav1.ListInterface
}

// EachPage reads a list that grows with the cluster, a page at a time, so that an executor's memory does not.
func EachPage[L any, P listOf[L]](ctx context.Context, c *Client, r Resource, q Query, visit func(P)) error {
	q.limit = pageSize
	for {
		page := P(new(L))
		if err := c.List(ctx, r, q, page); err != nil {
			return err
		}
		visit(page)
		if q.resume = page.GetContinue(); q.resume == "" {
			return nil
		}
	}
}
