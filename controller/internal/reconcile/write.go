package reconcile

import (
	"context"
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/view"
)

// write records first, and acts only if that worked.
func (r *Reconciler) write(ctx context.Context, node string, d core.Decision) error {
	if err := r.record(ctx, d); err != nil {
		return errors.Join(err, r.giveUpRequest(ctx, node, d, err))
	}
	var calls []func() error
	if d.Checks != nil {
		calls = append(calls, func() error { return r.recordChecks(ctx, node, *d.Checks) })
	}
	if d.Record != nil {
		calls = append(calls, func() error { return r.store(ctx, r.API.UpdateStatus, d.Record) })
	}
	if d.DeleteRecord != nil {
		calls = append(calls, func() error { return r.delete(ctx, d.DeleteRecord) })
	}
	for _, a := range d.Jobs.Attempts {
		calls = append(calls, func() error { return r.store(ctx, r.API.Update, a) })
	}
	for _, l := range d.Jobs.Launches {
		calls = append(calls, func() error { return r.launch(ctx, node, l) })
	}
	for _, a := range d.Jobs.Discards {
		calls = append(calls, func() error { return r.discard(ctx, a) })
	}
	return r.API.Together(calls...)
}

// record writes the fences and the ledger side by side. A slot that is taken for a permit which then is not recorded
// is still its Job's, and is freed with that.
func (r *Reconciler) record(ctx context.Context, d core.Decision) error {
	fences := func() error {
		for _, w := range d.Fences {
			if err := r.writeFence(ctx, w); err != nil {
				return err
			}
		}
		return nil
	}
	if d.Ledger.Empty() {
		return fences()
	}
	return r.API.Together(fences, func() error { return r.changeLedger(ctx, d.Ledger) })
}

// giveUpRequest dismisses a Job whose slot was taken while the API server refuses its fence's status, and which so can
// never be permitted. The core then frees the slot. Freeing it here could take it from under another leader's permit.
func (r *Reconciler) giveUpRequest(ctx context.Context, node string, d core.Decision, cause error) error {
	if refused := apierrors.APIStatus(nil); d.Ledger.Request == nil || !errors.As(cause, &refused) {
		return nil
	}
	a := r.View.Snapshot(node).Facts.Attempts[d.Ledger.Request.Slot.Job]
	if a == nil || a.Spec.Permit != nil || a.Status.Claimed {
		return nil
	}
	a = a.DeepCopy()
	a.Spec.Dismissed, a.Spec.Probe = true, nil
	return r.store(ctx, r.API.Update, a)
}

func (r *Reconciler) recordChecks(ctx context.Context, node string, record checks.Node) error {
	cm, write := r.editConfigMap(checks.ConfigMapOf(node))
	checks.Set(cm, node, record)
	return r.store(ctx, write, cm)
}

// store makes a version-checked write. If someone else wrote first, it reads their version.
func (r *Reconciler) store(ctx context.Context, write writer, o view.Object) error {
	err := write(ctx, o)
	switch {
	case err == nil:
		r.keep(o)
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && o.GetResourceVersion() != "":
		if err = r.read(ctx, blankOf(o)); err == nil {
			err = ErrBehind
		}
	}
	return err
}

func (r *Reconciler) writeFence(ctx context.Context, w core.FenceWrite) error {
	switch w.Op {
	case core.Create:
		return r.store(ctx, r.API.Create, w.Fence)
	case core.SetFinalizers:
		err := r.store(ctx, r.API.Update, w.Fence)
		if err == nil && w.Fence.DeletionTimestamp != nil && len(w.Fence.Finalizers) == 0 {
			r.View.Gone(w.Fence, r.View.Version(w.Fence))
		}
		return err
	case core.Delete:
		return r.delete(ctx, w.Fence)
	}
	// The decision's attempts may share memory with the status, and the reply is decoded over it.
	written := w.Fence.DeepCopy()
	err := r.store(ctx, r.API.UpdateStatus, written)
	if err == nil {
		r.Observer.FenceChanged(w.Was, written)
	}
	return err
}

func (r *Reconciler) delete(ctx context.Context, o view.Object) error {
	version := r.View.Version(o)
	if err := r.API.Delete(ctx, o); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	r.View.Gone(o, version)
	return nil
}

// blankOf returns an object of the same kind and name, and with nothing else for a read to be decoded over.
func blankOf(o view.Object) view.Object {
	blank := reflect.New(reflect.TypeOf(o).Elem()).Interface().(view.Object)
	blank.SetNamespace(o.GetNamespace())
	blank.SetName(o.GetName())
	return blank
}

// writer is one of the API's writes.
type writer func(context.Context, view.Object) error

// editConfigMap returns a copy of one of our ConfigMaps, or a new one, and the write that stores it.
func (r *Reconciler) editConfigMap(name string) (*corev1.ConfigMap, writer) {
	if stored := r.View.ConfigMap(name); stored != nil {
		return stored.DeepCopy(), r.API.Update
	}
	return &corev1.ConfigMap{ObjectMeta: named(r.Jobs.Namespace, name)}, r.API.Create
}
