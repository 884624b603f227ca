package cluster

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/sdk"
)

// Hosts are Metal3's BareMetalHosts.
var Hosts = Resource{"/apis/metal3.io/v1alpha1", "baremetalhosts"}

// GetJSON reads one of another project's objects into a struct that has only the fields which are needed.
func GetJSON[T any](ctx context.Context, c *Client, r Resource, namespace, name string, into *T) error {
	api, err := c.connect()
	if err != nil {
		return err
	}
	reply := r.in(namespace, api.Get()).Name(name).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := reply.Error(); err != nil {
		return explain("reading "+r.name, err)
	}
	body, _ := reply.Raw()
	return json.Unmarshal(body, into)
}

// Annotate sets one annotation of any object, or removes it if the value is nil.
func (c *Client) Annotate(ctx context.Context, req sdk.Request, r Resource, namespace, name, key string, value *string) error {
	annotation, _ := json.Marshal(map[string]*string{key: value})
	return c.write(ctx, req, "annotating "+namespace+"/"+name, func(api *rest.RESTClient) *rest.Request {
		return r.in(namespace, api.Patch(types.MergePatchType)).Name(name).Param("fieldManager", fieldManager).
			Body([]byte(`{"metadata":{"annotations":` + string(annotation) + `}}`))
	})
}
