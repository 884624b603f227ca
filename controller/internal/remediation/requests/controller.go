// Package requests watches remediation requests, and writes what package remediation decides.
package requests

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	// recheck is how often a Node is read while its fence could harm it or it could fail again, which saves a second watch on all Nodes.
	recheck     = 3 * time.Second
	callTimeout = 10 * time.Second
	byRequest   = "request"
)

// Cluster is the one whose nodes are fenced.
type Cluster struct {
	Config *rest.Config
	// Client must have no cache.
	Client client.Client
	Log    *slog.Logger
	Health func(node string) situation.Health
}

// A Source is where one program's requests are, and how to read them. It is one namespace, as whoever may write a
// request may switch a machine off.
type Source struct {
	Config *rest.Config
	// Client must have no cache.
	Client    client.Client
	Namespace string
	// Annotation is the one in which this program's fences name their request.
	Annotation string
	// Made tells this program's requests from others in the namespace.
	Made      func(*api.NodeFenceRemediation) bool
	Requester func(context.Context, *api.NodeFenceRemediation) (remediation.Requester, error)
	// Replace asks for another machine. It is needed if a Requester has a Machine.
	Replace func(context.Context, *api.NodeFenceRemediation) error
}

// Controller answers the requests of one source.
type Controller struct {
	Cluster
	Source Source

	fences  cache.Cache
	outages remediation.Outages
}

// Run works until ctx ends. With no requests, it holds two empty watches and does nothing else.
func (c *Controller) Run(ctx context.Context) { c.keepRunning(ctx, c.run) }

func (c Cluster) keepRunning(ctx context.Context, run func(context.Context) error) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := run(ctx); ctx.Err() == nil {
			c.Log.Error("will try again to watch remediation requests", "error", err)
		}
	}, recheck)
}

func (c *Controller) run(ctx context.Context) error {
	// It gets no logger, which would report each conflict.
	workers, err := controller.NewTypedUnmanaged("remediation", controller.TypedOptions[string]{
		Reconciler: c, MaxConcurrentReconciles: 4, ReconciliationTimeout: callTimeout, RecoverPanic: new(false),
		RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, recheck),
		SkipNameValidation: new(true), // each term as leader makes one
	})
	if err != nil {
		return err
	}
	if c.fences, err = c.fenceCache(); err != nil {
		return err
	}
	requests, err := cache.New(c.Source.Config, cache.Options{
		Scheme: c.Source.Client.Scheme(), Mapper: c.Source.Client.RESTMapper(), DefaultNamespaces: map[string]cache.Config{c.Source.Namespace: {}},
	})
	if err != nil {
		return err
	}
	watch := func(in cache.Cache, kind client.Object, requestOf client.IndexerFunc) error {
		return workers.Watch(source.TypedKind(in, kind, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []string { return requestOf(o) })))
	}
	itself := func(request client.Object) []string { return []string{request.GetName()} }
	if err := errors.Join(c.fences.IndexField(ctx, &api.NodeFence{}, byRequest, c.requestOf),
		watch(c.fences, &api.NodeFence{}, c.requestOf), watch(requests, &api.NodeFenceRemediation{}, itself)); err != nil {
		return err
	}
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return c.fences.Start(ctx) })
	running.Go(func() error { return requests.Start(ctx) })
	running.Go(func() error { return workers.Start(ctx) })
	return running.Wait()
}

// fenceCache keeps only the fences of requests, as the view already has every Node and every fence.
func (c Cluster) fenceCache() (cache.Cache, error) {
	requested, err := labels.Parse(api.RemediationLabel)
	if err != nil {
		return nil, err
	}
	return cache.New(c.Config, cache.Options{
		Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), ReaderFailOnMissingInformer: true, DefaultLabelSelector: requested,
	})
}

func (c *Controller) requestOf(fence client.Object) []string {
	if name := fence.GetAnnotations()[c.Source.Annotation]; name != "" {
		return []string{name}
	}
	return nil
}

// Reconcile answers the request of this name.
func (c *Controller) Reconcile(ctx context.Context, name string) (result reconcile.Result, err error) {
	again, err := c.answer(ctx, name)
	if err == nil && again {
		result.RequeueAfter = recheck
	} else if err != nil && !errors.Is(ctx.Err(), context.Canceled) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		c.Log.Error("will try again", "request", name, "error", err)
	}
	return result, err
}
