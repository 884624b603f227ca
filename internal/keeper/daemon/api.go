package daemon

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

const callTimeout = 5 * time.Second

// server is the little of the API that a keeper uses. Informers and the core types would double its memory.
type server struct {
	client *rest.RESTClient
	log    *slog.Logger
}

func newServer(config *rest.Config, log *slog.Logger) (*server, error) {
	scheme := runtime.NewScheme()
	if err := keeperapi.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.QPS = "/apis", &keeperapi.GroupVersion, -1
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	return &server{client, log}, err
}

func (s *server) write(ctx context.Context, r *keeperapi.Keeper) (*keeperapi.Keeper, error) {
	request, written := s.client.Post(), &keeperapi.Keeper{}
	if r.ResourceVersion != "" {
		request = s.client.Put().Name(r.Name)
	}
	// This stops the API server from tracking who owns each field, which counts when every keeper disarms at once.
	r.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	// Not the request's own timeout: the API server would refuse it after a quarter of that in its queue.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return written, request.Resource("keepers").Body(r).Do(ctx).Into(written)
}

func (s *server) followRecord(ctx context.Context, node string, reread <-chan struct{}, saw func(*keeperapi.Keeper)) {
	follow(ctx, s, "/apis/"+keeperapi.GroupVersion.String()+"/keepers", node, reread, saw)
}

func (s *server) followRoster(ctx context.Context, namespace string, saw func(map[string]string)) {
	type configMap struct {
		Data map[string]string `json:"data"`
	}
	follow(ctx, s, "/api/v1/namespaces/"+namespace+"/configmaps", keeperapi.RosterName, nil, func(cm *configMap) {
		// The witnesses that it knows are better than none, and they write the ConfigMap again.
		if cm != nil {
			saw(cm.Data)
		}
	})
}

// follow passes on each version of one object, in order, and nil while it does not exist.
func follow[T any](ctx context.Context, s *server, collection, name string, reread <-chan struct{}, saw func(*T)) {
	fresh := wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4}
	for backoff := fresh; ctx.Err() == nil; {
		watching, stop := context.WithCancel(ctx)
		go func() {
			select {
			case <-reread:
				stop()
			case <-watching.Done():
			}
		}()
		began, err := time.Now(), readAndWatch(watching, s.client, collection, name, saw)
		if time.Since(began) > time.Minute {
			backoff = fresh
		} else if watching.Err() == nil {
			s.log.Warn("will read again", "object", name, "error", err)
		}
		select {
		case <-time.After(backoff.Step()):
		case <-watching.Done():
		}
		stop()
	}
}

func readAndWatch[T any](ctx context.Context, client *rest.RESTClient, collection, name string, saw func(*T)) error {
	// A watch begins with the object as it is, but says nothing of one that does not exist.
	var object T
	data, err := client.Get().AbsPath(collection, name).Timeout(callTimeout).DoRaw(ctx)
	switch {
	case apierrors.IsNotFound(err):
		saw(nil)
	case err != nil:
		return err
	case json.Unmarshal(data, &object) == nil:
		saw(&object)
	}
	// From the cache: with an etcd that cannot report its progress, a watch from the latest version times out.
	stream, err := client.Get().AbsPath(collection).Param("watch", "true").Param("resourceVersion", "0").Param("fieldSelector", "metadata.name="+name).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for events, read := json.NewDecoder(stream), versionOf(data); ; {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		var object T
		switch err := events.Decode(&event); {
		case err != nil || event.Type == watch.Error:
			return err
		case older(versionOf(event.Object), read):
		case event.Type == watch.Deleted:
			saw(nil)
		case json.Unmarshal(event.Object, &object) == nil:
			saw(&object)
		}
	}
}

func versionOf(object []byte) string {
	var o metav1.PartialObjectMetadata
	_ = json.Unmarshal(object, &o)
	return o.ResourceVersion
}

func older(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}
