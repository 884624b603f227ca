package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	callTimeout = 10 * time.Second
	retryAfter  = 250 * time.Millisecond
)

// server is the little of the API that an executor uses. A whole clientset would slow the start of every Job.
type server struct {
	client          *rest.RESTClient
	namespace, name string
}

func newClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := attemptapi.AddToScheme(scheme); err != nil {
		return nil, err
	}
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{})
	scheme.AddKnownTypes(coordinationv1.SchemeGroupVersion, &coordinationv1.Lease{})
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &attemptapi.GroupVersion
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}

func (s *server) attempts(verb string) *rest.Request {
	return s.client.Verb(verb).Namespace(s.namespace).Resource("fenceattempts")
}

// get returns nil if the attempt is gone.
func (s *server) get(ctx context.Context) (*attemptapi.FenceAttempt, error) {
	a := &attemptapi.FenceAttempt{}
	err := s.attempts("GET").Name(s.name).Timeout(callTimeout).Do(ctx).Into(a)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return a, err
}

func (s *server) write(ctx context.Context, a *attemptapi.FenceAttempt) (*attemptapi.FenceAttempt, error) {
	written := &attemptapi.FenceAttempt{}
	return written, s.attempts("PUT").Name(s.name).SubResource("status").Body(a).Timeout(callTimeout).Do(ctx).Into(written)
}

// follow sends every version of the attempt after the given one, and nil once it is gone.
func (s *server) follow(ctx context.Context, from string, versions chan<- *attemptapi.FenceAttempt) {
	send := func(a *attemptapi.FenceAttempt) {
		select {
		case versions <- a:
		case <-ctx.Done():
		}
	}
	for ctx.Err() == nil {
		w, err := s.attempts("GET").Param("watch", "true").Param("fieldSelector", "metadata.name="+s.name).Param("resourceVersion", from).Watch(ctx)
		if err == nil {
			for event := range w.ResultChan() {
				if a, ok := event.Object.(*attemptapi.FenceAttempt); ok && event.Type == watch.Deleted {
					send(nil)
				} else if ok {
					send(a)
				}
			}
		}
		// Without a version, the next watch begins with the present state. A deletion shows at the next keepalive.
		from = ""
		pause(ctx, retryAfter)
	}
}

// node reads what a release is checked against. The UID is empty if the Node is gone.
func (s *server) node(ctx context.Context, name string) (uid string, heartbeat facts.Heartbeat, err error) {
	read := func(into runtime.Object, path ...string) error {
		err := s.client.Get().AbsPath(path...).SetHeader("Accept", runtime.ContentTypeProtobuf).Timeout(callTimeout).Do(ctx).Into(into)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	}
	var node corev1.Node
	var lease coordinationv1.Lease
	leaseRead := make(chan error, 1)
	go func() {
		leaseRead <- read(&lease, "/apis/coordination.k8s.io/v1/namespaces", facts.KubeletLeases, "leases", name)
	}()
	if err := errors.Join(read(&node, "/api/v1/nodes", name), <-leaseRead); err != nil {
		return "", "", fmt.Errorf("a release must read the Node and its Lease before each write: %w", err)
	}
	return string(node.UID), facts.NewHeartbeat(facts.NodeHeartbeat(&node), facts.LeaseHeartbeat(&lease)), nil
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
