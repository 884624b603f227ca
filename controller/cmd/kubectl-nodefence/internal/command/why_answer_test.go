package command

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// withPods has pods of each sort, and answers a list of them with the failure, if there is one.
func withPods(failure error) client.WithWatch {
	pod := func(name, node, owner string, phase corev1.PodPhase) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: owner, Name: "db", Controller: new(true)}}},
			Spec:       corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Phase: phase},
		}
	}
	return fake.NewClientBuilder().WithObjects(
		pod("db-10", "n1", "StatefulSet", corev1.PodRunning), pod("db-2", "n1", "StatefulSet", corev1.PodRunning), pod("db-3", "n2", "StatefulSet", corev1.PodRunning),
		pod("daemon", "n1", "DaemonSet", corev1.PodRunning), pod("finished", "n1", "Job", corev1.PodSucceeded),
	).WithIndex(&corev1.Pod{}, "spec.nodeName", func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }).
		WithInterceptorFuncs(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if _, pods := list.(*corev1.PodList); pods && failure != nil {
				return failure
			}
			return c.List(ctx, list, options...)
		}}).Build()
}

func TestWhyTellsWhatADownNodeHoldsUp(t *testing.T) {
	silent := hearing(keeperapi.Unknown, time.Hour)
	paused := func(s *survey.Survey) {
		s.Nodes["n1"] = facts.NewNode(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "n1", Annotations: map[string]string{api.PausedAnnotation: "new firmware"}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}, nil)
	}
	const stuck, unlisted = "Stuck pods: app/db-2 (StatefulSet/db), app/db-10 (StatefulSet/db) Keeper:", "Its pods cannot be listed, so those that are stuck are not shown: "
	for name, c := range map[string]struct {
		arrange []arrangement
		failure error
		want    []string
	}{
		"well":      {nil, errors.New("not to be asked"), []string{"!Stuck pods", "!" + unlisted}},
		"silent":    {[]arrangement{silent}, nil, []string{stuck, "!" + unlisted}},
		"not Ready": {[]arrangement{func(s *survey.Survey) { s.Nodes["n1"].Ready = false }}, nil, []string{stuck}},
		"no right to list pods": {[]arrangement{silent}, apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no")),
			[]string{"is true as seen from here", unlisted + "pods is forbidden", "!Stuck pods"}},
		"a list that fails":  {[]arrangement{silent}, errors.New("etcd is slow"), []string{"is true as seen from here", unlisted + "etcd is slow"}},
		"paused":             {[]arrangement{paused}, nil, []string{"not being fenced: the node is paused", "new firmware", "!Exempt:"}},
		"paused, and silent": {[]arrangement{paused, silent}, nil, []string{"not being fenced: it is silent, but the node is paused", stuck}},
	} {
		s := withKeepers(t, "", byBMC)
		s.Client = withPods(c.failure)
		for _, arrange := range c.arrange {
			arrange(s)
		}
		answer, err := ask(t.Context(), s, "n1")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		shows(t, name, func(p console.Page) { answer.print(p, s.Now) }, c.want...)
	}
}
