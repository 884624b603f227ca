// Package nhc reads NodeHealthCheck's requests.
package nhc

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	"github.com/nodefence/nodefence/controller/internal/remediation/requests"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const nodeNameAnnotation = "remediation.medik8s.io/node-name"

// Run answers NodeHealthCheck's requests in a namespace of the cluster, until ctx ends.
func Run(ctx context.Context, cluster requests.Cluster, namespace string) {
	c := requests.Controller{Cluster: cluster, Source: requests.Source{
		Config: cluster.Config, Client: cluster.Client, Namespace: namespace, Annotation: remediation.RequestAnnotation,
		Made: func(r *api.NodeFenceRemediation) bool { return !remediation.ForMachine(r) },
		Requester: func(_ context.Context, r *api.NodeFenceRemediation) (remediation.Requester, error) {
			return Requester(r), nil
		},
	}}
	c.Run(ctx)
}

// Requester reads NodeHealthCheck's annotations.
func Requester(r *api.NodeFenceRemediation) remediation.Requester {
	return remediation.Requester{
		Name: "NodeHealthCheck", NodeNamedBy: "the annotation " + nodeNameAnnotation,
		NodeName: cmp.Or(r.Annotations[nodeNameAnnotation], r.Name),
		TimedOut: metav1.HasAnnotation(r.ObjectMeta, "remediation.medik8s.io/nhc-timed-out"),
		Healthy:  metav1.HasAnnotation(r.ObjectMeta, "remediation.medik8s.io/healthy-delay"),
	}
}
