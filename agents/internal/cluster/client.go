// Package cluster is the agents' small Kubernetes client. The generated clientset registers every API group as a
// program starts, which each of hundreds of plugin processes would pay for.
//
// Every write takes the agent's request and calls its Proceed first, so none can be made without asking.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/sdk"
)

// fieldManager is the name under which the API server records our writes.
const fieldManager = "nodefence"

// Client talks to the API server. It connects at its first request.
type Client struct {
	connect func() (*rest.RESTClient, error)
	// answeredAt is the Date of the API server's latest answer.
	answeredAt atomic.Pointer[time.Time]
}

// New returns a client for the cluster that load finds.
func New(load func() (*rest.Config, error)) *Client {
	c := &Client{}
	c.connect = sync.OnceValues(func() (*rest.RESTClient, error) {
		config, err := load()
		if err != nil {
			return nil, sdk.Fatal(err)
		}
		config.GroupVersion = &corev1.SchemeGroupVersion
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme()).WithoutConversion()
		config.UserAgent = "nodefence-agents"
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{c, next} })
		return rest.RESTClientFor(config)
	})
	return c
}

func scheme() *runtime.Scheme {
	s := runtime.NewScheme()
	metav1.AddToGroupVersion(s, corev1.SchemeGroupVersion)
	s.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{}, &corev1.NodeList{}, &corev1.Pod{}, &corev1.PodList{},
		&corev1.Event{}, &corev1.EventList{}, &corev1.PersistentVolumeClaim{})
	s.AddKnownTypes(appsv1.SchemeGroupVersion, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{})
	s.AddKnownTypes(coordinationv1.SchemeGroupVersion, &coordinationv1.Lease{})
	s.AddKnownTypes(keeperapi.GroupVersion, &keeperapi.Keeper{})
	s.AddKnownTypes(policyv1.SchemeGroupVersion, &policyv1.Eviction{})
	s.AddKnownTypes(storagev1.SchemeGroupVersion, &storagev1.VolumeAttachment{})
	return s
}

// A Resource is a kind of object, by its place in the API.
type Resource struct{ root, name string }

// The resources that agents use.
var (
	Nodes             = Resource{"/api/v1", "nodes"}
	Pods              = Resource{"/api/v1", "pods"}
	Events            = Resource{"/api/v1", "events"}
	Claims            = Resource{"/api/v1", "persistentvolumeclaims"}
	Deployments       = Resource{"/apis/apps/v1", "deployments"}
	StatefulSets      = Resource{"/apis/apps/v1", "statefulsets"}
	DaemonSets        = Resource{"/apis/apps/v1", "daemonsets"}
	Leases            = Resource{"/apis/coordination.k8s.io/v1", "leases"}
	VolumeAttachments = Resource{"/apis/storage.k8s.io/v1", "volumeattachments"}
)

func (r Resource) in(namespace string, request *rest.Request) *rest.Request {
	return request.AbsPath(r.root).NamespaceIfScoped(namespace, namespace != "").Resource(r.name)
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, r Resource, namespace, name string, into runtime.Object) error {
	api, err := c.connect()
	if err != nil {
		return err
	}
	return explain("reading "+r.name, r.in(namespace, api.Get()).Name(name).Do(ctx).Into(into))
}

func (c *Client) write(ctx context.Context, req sdk.Request, doing string, build func(*rest.RESTClient) *rest.Request) error {
	_, err := c.exchange(ctx, req, doing, build)
	return err
}

// exchange asks, then sends. client-go's own retries are off, since they would not ask again.
func (c *Client) exchange(ctx context.Context, req sdk.Request, doing string, build func(*rest.RESTClient) *rest.Request) (rest.Result, error) {
	api, err := c.connect()
	if err != nil {
		return rest.Result{}, err
	}
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		if err := req.Proceed(ctx); err != nil {
			return rest.Result{}, refusal{err}
		}
		reply := build(api).MaxRetries(0).Do(ctx)
		err := reply.Error()
		throttled := apierrors.IsTooManyRequests(err) && !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause)
		if !throttled || pause > 4*time.Second || !deadline.Sleep(ctx, pause) {
			return reply, explain(doing, err)
		}
	}
}

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// IsRefusal reports whether a write was not sent because Proceed refused it. Nothing more may then be changed.
func IsRefusal(err error) bool { return errors.As(err, new(refusal)) }

// LacksRight tells the authorizer's refusal from an admission rule's, which has the same status code.
func LacksRight(err error) bool {
	return apierrors.IsForbidden(err) && deniedByAuthorizer.MatchString(err.Error())
}

var deniedByAuthorizer = regexp.MustCompile(`User ".*" cannot \w+ resource `)

func explain(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case LacksRight(err):
		return fmt.Errorf("%s: %w; give the agent's ServiceAccount this right, as nodefence's chart and manifests do", doing, err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%s: %w; check the cluster's admission rules", doing, err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s: %w; check that the agent's ServiceAccount still exists", doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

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
