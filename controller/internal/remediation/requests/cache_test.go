package requests

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/installed"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestTheCacheHoldsNoNodeAndOnlyTheFencesOfRequests(t *testing.T) {
	must, ctx, scheme := labtest.Must, t.Context(), runtime.NewScheme()
	plane, err := controlplane.Start(ctx, controlplane.Options{APIServerOnly: true})
	must(t, err)
	t.Cleanup(plane.Stop)
	must(t, errors.Join(plane.Apply(ctx, installed.Manifests()...), api.AddToScheme(scheme), corev1.AddToScheme(scheme)))
	config := plane.Config()
	c := Cluster{Config: config}
	c.Client, err = client.New(config, client.Options{Scheme: scheme})
	must(t, err)
	for name, labels := range map[string]map[string]string{"requested": {api.RemediationLabel: "u"}, "other": nil} {
		must(t, c.Client.Create(ctx, &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: api.NodeFenceSpec{NodeName: "absent"}}))
	}
	fences, err := c.fenceCache()
	must(t, err)
	_, err = fences.GetInformer(ctx, &api.NodeFence{})
	must(t, err)
	go func() { _ = fences.Start(ctx) }()
	fences.WaitForCacheSync(ctx)

	must(t, fences.Get(ctx, client.ObjectKey{Name: "requested"}, &api.NodeFence{}))
	if err := fences.Get(ctx, client.ObjectKey{Name: "other"}, &api.NodeFence{}); err == nil {
		t.Error("it holds a fence that no request made")
	}
	if err := fences.List(ctx, &corev1.NodeList{}); !errors.As(err, new(*cache.ErrResourceNotCached)) {
		t.Errorf("reading Nodes from it gave %v", err)
	}
}
