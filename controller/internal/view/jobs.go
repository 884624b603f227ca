package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/text"
)

// job is what a Job, its pod and its events say.
type job struct {
	exists, finished bool
	failure          string
	// sharers are the attempts that a shared Job runs.
	sharers []string
	// refusal is why the Job could not be made, and noPod why its pod could not.
	refusal, noPod string
	// refusedFor is the node whose fence met that refusal.
	refusedFor string

	pod, node  string
	podEnded   bool
	podProblem string
	// unplaced is the pod, while no node can run it.
	unplaced        *corev1.Pod
	unfit, outdated bool
}

func (j *job) running() bool { return j.exists && !j.finished && !j.podEnded }

func (j *job) facts() situation.Job {
	problem := cmp.Or(j.podProblem, j.failure, j.refusal)
	if j.pod == "" {
		problem = cmp.Or(problem, j.noPod)
	}
	return situation.Job{
		Exists: j.exists, Ended: j.finished || j.podEnded, Node: j.node, Unfit: j.unfit, Outdated: j.outdated, Problem: text.Line(problem, 700),
	}
}

// editJob changes a Job's record, and has its node decided again if that changed what the core sees.
func (v *View) editJob(name string, edit func(*job)) {
	j := cmp.Or(v.jobs[name], &job{})
	was := j.facts()
	v.runningJobs -= count(j.running())
	edit(j)
	v.runningJobs += count(j.running())
	if v.jobs[name] = j; !j.exists && j.pod == "" && j.refusal == "" {
		delete(v.jobs, name)
	}
	if j.facts() == was {
		return
	}
	v.changed(v.attemptNodes[name])
	for _, a := range v.sharers(name) {
		v.changed(v.attemptNodes[a.Name])
	}
}

// Sharers returns the attempts that name a shared Job.
func (v *View) Sharers(job string) []*attemptapi.FenceAttempt {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.sharers(job)
}

func (v *View) sharers(job string) (all []*attemptapi.FenceAttempt) {
	if !jobs.MayBeShared(job) {
		return nil
	}
	for name, node := range v.attemptNodes {
		if a := v.node(node).attempts[name]; a != nil && a.Spec.Job == job {
			all = append(all, a)
		}
	}
	slices.SortFunc(all, func(a, b *attemptapi.FenceAttempt) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// LaunchFailed notes why a Job of that node could not be made, so that its fence can say so.
func (v *View) LaunchFailed(node, name string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.editJob(name, func(j *job) {
		if j.refusal != err.Error() {
			j.refusal, j.refusedFor = err.Error(), node
			v.changed(node)
		}
	})
}

// forgetRefusals drops the Jobs that a node's fences never got, and whose attempts may never have existed either.
func (v *View) forgetRefusals(node string) {
	for name, j := range v.jobs {
		if j.refusedFor == node {
			v.editJob(name, func(j *job) { j.refusal = "" })
		}
	}
}

func (v *View) setJob(name string, o *batchv1.Job) {
	v.editJob(name, func(j *job) {
		j.exists, j.finished, j.failure, j.refusal = o != nil, false, "", ""
		if o == nil {
			return
		}
		if j.sharers == nil && len(jobs.Sharers(o)) > 1 {
			v.sharedAt = v.Now()
		}
		j.sharers = jobs.Sharers(o)
		for _, c := range o.Status.Conditions {
			failed := c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget
			if c.Status == corev1.ConditionTrue && (failed || c.Type == batchv1.JobComplete) {
				if j.finished = true; failed && c.Reason != batchv1.JobReasonBackoffLimitExceeded {
					j.failure = c.Message
				}
			}
		}
	})
}

func (v *View) setJobPod(name string, o *corev1.Pod) {
	// A Job's pod is named after it, with a dash and five characters more.
	v.editJob(name[:max(0, strings.LastIndex(name, "-"))], func(j *job) {
		if o == nil {
			if j.pod == name {
				j.pod, j.node, j.unplaced, j.unfit, j.outdated = "", "", nil, false, false
			}
			return
		}
		j.pod, j.node, j.podProblem, j.unplaced = name, o.Spec.NodeName, podProblem(o), nil
		j.podEnded = o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed
		if j.node == "" && j.podProblem != "" {
			j.unplaced = o
		}
	})
}

var cannotStart = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
}

func podProblem(pod *corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && slices.Contains(cannotStart, w.Reason) {
			return fmt.Sprintf("%s for the image %s: %s", w.Reason, c.Image, w.Message)
		}
		if t := c.State.Terminated; t != nil && t.ExitCode != 0 {
			return strings.TrimSuffix(fmt.Sprintf("its container ended with code %d (%s): %s", t.ExitCode, t.Reason, t.Message), ": ")
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			// What the scheduler adds about preemption only buries the cause.
			cause, _, _ := strings.Cut(c.Message, " preemption:")
			return "no node can run it: " + cause
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return strings.TrimSpace(pod.Status.Reason + " " + pod.Status.Message)
	}
	return ""
}

func (v *View) setJobEvent(o *corev1.Event) {
	if o != nil {
		v.editJob(o.InvolvedObject.Name, func(j *job) { j.noPod = o.Message })
	}
}

// watchPlacements notices Jobs whose node has gone down, and those that wait for want of a node that is back,
// or of a toleration.
func (v *View) watchPlacements(s plan.Settings, now time.Time) {
	hosts := sync.OnceValue(func() []*facts.Node { return v.hosts(s, now) })
	for name, j := range v.jobs {
		if j.podEnded || j.pod == "" {
			continue
		}
		unfit := j.node != "" && v.unfit(j.node, s, now)
		// A shared Job keeps off more nodes than each of its attempts must.
		outdated := j.unplaced != nil && (len(j.sharers) > 1 || jobs.Lacks(j.unplaced, hosts()) ||
			slices.ContainsFunc(jobs.Avoided(j.unplaced), func(node string) bool { return !v.unfit(node, s, now) }))
		if unfit != j.unfit || outdated != j.outdated {
			v.editJob(name, func(j *job) { j.unfit, j.outdated = unfit, outdated })
		}
	}
}
