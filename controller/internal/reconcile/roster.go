package reconcile

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

// GoneAfter is how long a witness must have been unanswering before its pod is looked for.
const GoneAfter = 10 * time.Second

// Roster lists this witness, and drops those of the unanswering whose pods are gone. One that only UDP cannot reach stays.
func (r *Reconciler) Roster(ctx context.Context, own keeperapi.Witness, unanswering []string) error {
	cm, write := r.editConfigMap(keeperapi.RosterName)
	entries := map[string]string{}
	maps.Copy(entries, cm.Data)
	for _, name := range unanswering {
		pod := &corev1.Pod{ObjectMeta: named(r.Jobs.Namespace, name)}
		if err := r.API.Get(ctx, pod); apierrors.IsNotFound(err) || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
			delete(entries, name)
		}
	}
	if entries[own.Name] = own.Entry(); maps.Equal(entries, cm.Data) {
		return nil
	}
	cm.Data = entries
	return r.store(ctx, write, cm)
}
