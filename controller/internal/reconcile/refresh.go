package reconcile

import (
	"context"
	"maps"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// refresh reads, from the API server, everything that a permit or a conclusion could rest on.
//
// The attempts stay as they were before the reads. A permit counts from the keepalive that it answers, so its reasons must
// have been read after that keepalive was sent.
func (r *Reconciler) refresh(ctx context.Context, old view.Snapshot) (view.Snapshot, error) {
	in, namespace := old.Facts, r.Jobs.Namespace
	objects := []view.Object{
		&corev1.Node{ObjectMeta: named("", in.NodeName)},
		&corev1.ConfigMap{ObjectMeta: named(namespace, config.ClusterConfigName)},
	}
	for _, leases := range slices.Sorted(maps.Keys(in.Leases)) {
		objects = append(objects, &coordinationv1.Lease{ObjectMeta: named(leases, in.NodeName)})
	}
	for _, name := range fencesAtWork(in) {
		objects = append(objects, &api.NodeFence{ObjectMeta: named("", name)})
	}
	missing := missingAttempts(in)
	for _, name := range missing {
		objects = append(objects, &attemptapi.FenceAttempt{ObjectMeta: named(namespace, name)})
	}
	reads := make([]func() error, len(objects))
	for i, o := range objects {
		reads[i] = func() error { return r.read(ctx, o) }
	}
	if err := r.API.Together(reads...); err != nil {
		return view.Snapshot{}, err
	}
	fresh := r.View.Snapshot(in.NodeName)
	found := !slices.Equal(missingAttempts(fresh.Facts), missing)
	fresh.KeepAttemptsAndLedger(old)
	if found || !slices.Equal(missingAttempts(fresh.Facts), missing) {
		return view.Snapshot{}, ErrBehind
	}
	return fresh, nil
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// read brings the View up to date on one object, be it there or gone.
func (r *Reconciler) read(ctx context.Context, o view.Object) error {
	version := r.View.Version(o)
	switch err := r.API.Get(ctx, o); {
	case apierrors.IsNotFound(err):
		r.View.Gone(o, version)
	case err != nil:
		return err
	default:
		r.keep(o)
	}
	return nil
}

func (r *Reconciler) keep(o view.Object) { r.View.Read(view.Trim(view.KindOf(o), o)) }

// fencesAtWork names the node's fences that are not mere history, and those that hold something in the ledger
// or on the Node.
func fencesAtWork(in core.Facts) []string {
	var names []string
	for _, f := range in.Fences {
		if f.Status.EndedAt == nil || slices.Contains(f.Finalizers, api.Finalizer) {
			names = append(names, f.Name)
		}
	}
	for _, owner := range in.Ledger.Owners() {
		if owner.Node == in.NodeName {
			names = append(names, owner.Fence)
		}
	}
	if in.Node != nil {
		for _, mark := range in.Node.Marks() {
			names = append(names, mark.Fence)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// missingAttempts names the permitted Jobs whose attempts are not in the cache.
func missingAttempts(in core.Facts) []string {
	var names []string
	for _, f := range in.Fences {
		for i := range f.Status.Steps {
			for _, job := range f.Status.Steps[i].Open {
				if job.Permitted && in.Attempts[job.Name] == nil {
					names = append(names, job.Name)
				}
			}
		}
	}
	return names
}
