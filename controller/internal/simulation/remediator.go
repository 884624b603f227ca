package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// answerEvery stands in for the watches and the rechecks of package requests.
const answerEvery = time.Second

// remediator stands in for package requests: the reads and the writes around the real remediation.Decide.
type remediator struct {
	*controller
	outages   remediation.Outages
	answering map[*healthCheck]bool
}

func (r *remediator) answerAll() {
	for _, h := range r.w.healthChecks {
		if r.leading && !r.answering[h] && (h.request != nil || slices.ContainsFunc(h.fences, (*incident).open)) {
			r.answering[h] = true
			r.w.spawn(r.process, func() {
				_ = r.answer(h) // the next round tries again
				delete(r.answering, h)
			})
		}
	}
}

func (r *remediator) answer(h *healthCheck) error {
	s, err := r.gather(h)
	switch {
	case err != nil:
		return err
	case s.Request == nil:
		err = r.stopOrphans(h)
	default:
		d := remediation.Decide(s)
		if d.Post != nil && len(s.Request.Status.Conditions) > 0 {
			r.w.checkRepeat(h)
		}
		err = r.carryOut(h, s.Request, d)
	}
	if err == nil && (s.Request == nil || s.Request.DeletionTimestamp != nil || s.Requester.TimedOut) {
		h.answeredAt = min(h.answeredAt, r.w.now)
	}
	return err
}

func (r *remediator) gather(h *healthCheck) (s remediation.Situation, err error) {
	name := h.m.name
	err = r.read(func() error {
		s.Request, s.Requester = h.request, remediation.Requester{Name: "NodeHealthCheck", NodeName: name, TimedOut: h.timedOut, Healthy: h.healthyAt != never}
		return nil
	})
	if err != nil || s.Request == nil {
		return s, err
	}
	s.Now = r.view.Now()
	for names := remediation.FenceNames(s.Request); s.Fence == nil && len(names) > 0; names = names[1:] {
		if err = r.read(func() error { s.Fence = find[*api.NodeFence](&r.w.store, names[0]); return nil }); err != nil {
			return s, err
		}
	}
	if err = r.read(func() error { s.Node = find[*corev1.Node](&r.w.store, name); return nil }); err != nil {
		return s, err
	}
	s.Health, s.Unready = r.view.Health(name), r.outages.See(string(h.uid), s.Node, s.Now)
	return s, nil
}

func (r *remediator) carryOut(h *healthCheck, read *api.NodeFenceRemediation, d remediation.Decision) error {
	update := func(change func(*api.NodeFenceRemediation)) error {
		return r.write(func() error {
			if h.request != read {
				return errConflict
			}
			h.edit(change)
			read = h.request
			return nil
		})
	}
	if err := r.cancel(h, d.Cancel); err != nil {
		return err
	}
	if d.Open && read.DeletionTimestamp == nil && len(read.Finalizers) == 0 {
		if err := update(func(request *api.NodeFenceRemediation) { request.Finalizers = []string{api.Finalizer} }); err != nil {
			return err
		}
	}
	if d.Post != nil {
		if err := r.Create(context.Background(), d.Post); err != nil {
			return err
		}
	}
	if !equality.Semantic.DeepEqual(read.Status, d.Status) {
		if err := update(func(request *api.NodeFenceRemediation) { request.Status = d.Status }); err != nil {
			return err
		}
	}
	if !d.Open && len(read.Finalizers) > 0 {
		return update(func(request *api.NodeFenceRemediation) { request.Finalizers = nil })
	}
	return nil
}

func (r *remediator) cancel(h *healthCheck, f *api.NodeFence) error {
	if f == nil {
		return nil
	}
	err := r.Update(context.Background(), f)
	if err == nil {
		h.did(remediatorCancels)
	}
	return err
}

func (r *remediator) stopOrphans(h *healthCheck) (err error) {
	for _, i := range h.fences {
		if i.open() {
			err = errors.Join(err, r.cancel(h, remediation.Cancelled(i.NodeFence, api.ReasonWithdrawn)))
		}
	}
	return err
}
