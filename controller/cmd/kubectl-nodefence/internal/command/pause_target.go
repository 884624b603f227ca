package command

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// madeHere marks a cluster config that exists only to carry a pause.
const madeHere = "nodefence.io/made-by-pause"

// pauseTarget is a node, or the whole cluster.
type pauseTarget struct {
	kube   *cluster.Connection
	client client.Client
	name   string
	// object carries the annotation. It has no UID if it does not exist.
	object client.Object
	// fences are those under way, if the user may list them.
	fences []*api.NodeFence
}

func clusterConfig(kube *cluster.Connection) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: kube.Namespace(), Name: config.ClusterConfigName}}
}

// checkNamespace keeps anyone from trusting a pause that no controller would read.
func (t *pauseTarget) checkNamespace(ctx context.Context) error {
	other, err := survey.ControllerElsewhere(ctx, t.client, t.kube.Namespace())
	if other != "" {
		return fmt.Errorf("nodefence runs in the namespace %s, not in %s, so nothing was changed: pass -n %[1]s", other, t.kube.Namespace())
	}
	return err
}

// offerToHelm lets the chart take the ConfigMap over once it is given a config. Helm refuses one that does not name its
// release, and nobody removes that of a pause which ends by itself. Until then Helm ignores it.
func (t *pauseTarget) offerToHelm(ctx context.Context, cm *corev1.ConfigMap) {
	const releaseName = "meta.helm.sh/release-name"
	var controller appsv1.Deployment
	release := "nodefence" // as the manual names it, for a user who may not look
	if t.client.Get(ctx, client.ObjectKey{Namespace: cm.Namespace, Name: facts.LeaderLease}, &controller) == nil {
		release = controller.Annotations[releaseName]
	}
	if release != "" {
		cm.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm"}
		cm.Annotations[releaseName], cm.Annotations["meta.helm.sh/release-namespace"] = release, cm.Namespace
	}
}

// annotate sets the pause's note, or removes it if that is nil.
func (t *pauseTarget) annotate(ctx context.Context, note *string) error {
	cm, _ := t.object.(*corev1.ConfigMap)
	switch {
	case t.object.GetUID() == "":
		cm.Annotations = map[string]string{api.PausedAnnotation: *note, madeHere: "true"}
		t.offerToHelm(ctx, cm)
		err := t.client.Create(ctx, cm)
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("there is no namespace %s: pass nodefence's with -n", cm.Namespace)
		}
		return err
	case note == nil && cm != nil && cm.Annotations[madeHere] != "" && len(cm.Data)+len(cm.BinaryData) == 0:
		return t.client.Delete(ctx, cm, client.Preconditions{ResourceVersion: &cm.ResourceVersion})
	}
	value, _ := json.Marshal(note)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, api.PausedAnnotation, value)
	return t.client.Patch(ctx, t.object, client.RawPatch(types.MergePatchType, patch))
}
