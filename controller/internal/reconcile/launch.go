package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/nodefence/nodefence/controller/internal/attempts"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func (r *Reconciler) launch(ctx context.Context, node string, l attempts.Launch) error {
	err := r.makeAttemptAndJob(ctx, l)
	if err != nil && !errors.Is(err, ErrBehind) {
		r.View.LaunchFailed(node, l.Attempt.Name, err)
	}
	return err
}

func (r *Reconciler) makeAttemptAndJob(ctx context.Context, l attempts.Launch) error {
	a := l.Attempt
	if a.UID == "" {
		a = a.DeepCopy()
		a.Namespace, a.Labels = r.Jobs.Namespace, jobs.Labels(a.Spec.Task)
		if r.ShareJobsAfter > 0 && l.OffNode && jobs.Sharable(a) {
			a.Spec.Job = r.gatherer.join(a, r.ShareJobsAfter, r.View.Now())
		}
		if err := r.store(ctx, r.API.Create, a); err != nil {
			return err
		}
	}
	if a.Spec.Job == "" {
		return r.makeJob(ctx, l.OffNode, a)
	}
	sharers := r.View.Sharers(a.Spec.Job)
	if !r.gatherer.take(a.Spec.Job, len(sharers), r.View.Now()) {
		return nil
	}
	defer r.gatherer.done(a.Spec.Job)
	if r.View.Version(&batchv1.Job{ObjectMeta: named(a.Namespace, a.Spec.Job)}) != 0 {
		return nil
	}
	others := slices.DeleteFunc(sharers, func(o *attemptapi.FenceAttempt) bool {
		return o.Name == a.Name || o.Spec.Dismissed || o.Status.Executor != ""
	})
	return r.makeJob(ctx, l.OffNode, append(others, a)...)
}

func (r *Reconciler) makeJob(ctx context.Context, offNode bool, all ...*attemptapi.FenceAttempt) error {
	name, template := r.View.PodTemplate(all[0].Spec.Task.Source)
	if name != "" && template == nil {
		return fmt.Errorf("there is no PodTemplate %s in the namespace %s: create it, or take it out of the config", name, r.Jobs.Namespace)
	}
	placement := jobs.Placement{OffNode: offNode, Hosts: r.View.Hosts()}
	placement.Never, placement.Rather = r.View.Avoid()
	job, err := jobs.Build(all, template, placement, r.Jobs)
	if err != nil {
		return err
	}
	return r.store(ctx, r.API.Create, job)
}

func (r *Reconciler) discard(ctx context.Context, a *attemptapi.FenceAttempt) error {
	// The garbage collector would take the Job too, but only once it has discovered FenceAttempts.
	job := &batchv1.Job{ObjectMeta: named(a.Namespace, jobs.NameOf(a))}
	if a.Spec.Job == "" {
		if err := r.delete(ctx, job); err != nil {
			return err
		}
		return r.delete(ctx, a)
	}
	if err := r.delete(ctx, a); err != nil || len(r.View.Sharers(job.Name)) > 0 {
		return err
	}
	return r.delete(ctx, job)
}
