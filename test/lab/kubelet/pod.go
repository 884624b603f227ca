package kubelet

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// forcedGrace is what a kubelet still grants a pod that was deleted with no grace period.
const forcedGrace = 2 * time.Second

// A Pod is a pod as its node runs it.
type Pod struct {
	node *Node
	boot *boot
	spec *corev1.Pod // as first seen
	dir  string

	wanted  context.Context // ends when the containers should stop
	stop    context.CancelFunc
	overdue context.Context // ends when they have had their grace period
	kill    context.CancelFunc
	changed bell

	// Set before any container starts.
	mounts       []string
	kubeconfig   string
	volumesInUse []corev1.UniqueVolumeName

	mu                  sync.Mutex
	latest              *corev1.Pod
	inits, containers   []*container
	started             metav1.Time
	rejection           string
	gone, over, expired bool // the object is gone; nothing will run again; the pod's deadline passed
}

func newPod(n *Node, b *boot, pod *corev1.Pod) *Pod {
	p := &Pod{
		node: n, boot: b, spec: pod, latest: pod, changed: newBell(), started: now(),
		// A number keeps the path short enough for the Unix sockets of plugins.
		dir: filepath.Join(n.fleet.dir, strconv.FormatInt(n.fleet.podCount.Add(1), 10)),
	}
	p.overdue, p.kill = context.WithCancel(b.ctx)
	p.wanted, p.stop = context.WithCancel(p.overdue)
	if pod.Status.StartTime != nil {
		p.started = *pod.Status.StartTime
	}
	for _, spec := range pod.Spec.InitContainers {
		p.inits = append(p.inits, newContainer(p, spec, true))
	}
	for _, spec := range pod.Spec.Containers {
		p.containers = append(p.containers, newContainer(p, spec, false))
	}
	if pod.DeletionTimestamp != nil {
		p.stop()
	}
	return p
}

// Kill sends SIGKILL to the pod's processes. The restart policy decides what follows.
func (p *Pod) Kill() { p.eachTask(task.Kill) }

// Freeze suspends the pod's processes. The pod goes on being reported as running.
func (p *Pod) Freeze() { p.eachTask(task.Freeze) }

// Thaw undoes Freeze.
func (p *Pod) Thaw() { p.eachTask(task.Thaw) }

// Running reports whether any of the pod's containers has a process now.
func (p *Pod) Running() (running bool) {
	p.eachTask(func(task) { running = true })
	return running
}

func (p *Pod) eachTask(do func(task)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range slices.Concat(p.inits, p.containers) {
		if c.task != nil {
			do(c.task)
		}
	}
}

func (p *Pod) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	p.changed.ring()
}

func (p *Pod) update(pod *corev1.Pod) {
	p.change(func() {
		if newer(pod, p.latest) {
			p.latest = pod
		}
	})
	if seconds := pod.DeletionGracePeriodSeconds; seconds != nil {
		p.terminate(time.Duration(*seconds) * time.Second)
	}
}

// forget tells the pod that its object is gone.
func (p *Pod) forget() {
	p.change(func() { p.gone = true })
	p.terminate(0)
}

func (p *Pod) terminate(grace time.Duration) {
	p.stop()
	timer := time.AfterFunc(max(grace, forcedGrace), p.kill)
	context.AfterFunc(p.overdue, func() { timer.Stop() })
}

// live runs the pod and reports on it, until its object is gone or its node halts.
func (p *Pod) live(startDelay time.Duration) {
	var reporting sync.WaitGroup
	reporting.Go(p.report)
	if !finished(p.spec.Status.Phase) {
		p.run(startDelay)
	}
	p.kill()
	p.releaseVolumes()
	p.change(func() { p.over = true })
	reporting.Wait()
	_ = os.RemoveAll(p.dir)
	if p.boot.ctx.Err() == nil {
		_ = os.RemoveAll(p.lasting())
	}
}

func (p *Pod) run(startDelay time.Duration) {
	if seconds := p.spec.Spec.ActiveDeadlineSeconds; seconds != nil {
		defer time.AfterFunc(time.Until(p.started.Add(time.Duration(*seconds)*time.Second)), p.expire).Stop()
	}
	if slices.ContainsFunc(slices.Concat(p.inits, p.containers), (*container).lost) {
		return
	}
	if !p.admit() || !sleep(p.wanted, startDelay) || !p.insist("FailedMount", nil, p.mountVolumes) {
		return
	}
	for _, c := range p.inits {
		if !c.run() {
			return
		}
	}
	var running sync.WaitGroup
	for _, c := range p.containers {
		running.Go(func() { c.run() })
	}
	running.Wait()
}

func (p *Pod) expire() {
	p.change(func() { p.expired = true })
	p.terminate(time.Duration(*p.spec.Spec.TerminationGracePeriodSeconds) * time.Second)
}

// insist retries a step while the pod is wanted. Each new error becomes a warning event, and goes to failed if that is set.
func (p *Pod) insist(eventReason string, failed func(error), step func(context.Context) error) bool {
	var reported string
	return retry(p.wanted, func() error {
		err := step(p.wanted)
		if err == nil || p.wanted.Err() != nil || err.Error() == reported || isGraphLag(err) {
			return err
		}
		if failed != nil {
			failed(err)
		}
		if p.warn(eventReason, err.Error()) == nil {
			reported = err.Error()
		}
		return err
	})
}

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// now is rounded as the API server rounds it, so that a status that was written compares equal.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
