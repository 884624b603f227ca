package jobs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/nodefence/nodefence/internal/attemptapi"
)

// attemptsAnnotation lists the attempts that a shared Job runs.
const attemptsAnnotation = "nodefence.io/attempts"

const sharedPrefix = "shared-"

// NameOf returns the name of an attempt's Job.
func NameOf(a *attemptapi.FenceAttempt) string { return cmp.Or(a.Spec.Job, a.Name) }

// SharedName names a shared Job after its first attempt.
func SharedName(first string) string {
	sum := sha256.Sum256([]byte(first))
	return fmt.Sprintf("%s%x", sharedPrefix, sum[:6])
}

// MayBeShared goes by a Job's name, which is known before the Job is made and after it has gone.
func MayBeShared(job string) bool { return strings.HasPrefix(job, sharedPrefix) }

// Sharable reports whether an attempt can run beside others of its agent and PodTemplate. Their pod mounts the Secrets
// of them all, so it must run no code but ours. A step's later Jobs run alone, in case sharing was why the first failed.
func Sharable(a *attemptapi.FenceAttempt) bool {
	return a.Spec.Task.Runner.Family == attemptapi.Builtin && a.Spec.Sequence == 1
}

// Sharers returns the attempts that a shared Job runs, or none for any other Job.
func Sharers(job *batchv1.Job) []string { return strings.Fields(job.Annotations[attemptsAnnotation]) }

// share takes a Job from its first attempt. No one attempt owns it, so it goes with the last, or else by itself.
func share(job *batchv1.Job, name string, attempts []string) {
	job.Name, job.OwnerReferences, job.Spec.TTLSecondsAfterFinished = name, nil, new(int32(300))
	job.Annotations = map[string]string{attemptsAnnotation: strings.Join(attempts, " ")}
	for _, labels := range []map[string]string{job.Labels, job.Spec.Template.Labels} {
		delete(labels, NodeLabel)
		delete(labels, FenceLabel)
	}
}
