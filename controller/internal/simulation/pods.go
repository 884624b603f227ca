package simulation

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/jobs"
)

// jobPod takes one Job through the Job controller, the scheduler and a kubelet.
type jobPod struct {
	w    *world
	job  *batchv1.Job
	name string
	host *machine
	// running counts its executors, and code is the first failure among them.
	running int
	code    int32
}

func (w *world) runJob(job *batchv1.Job) {
	p := &jobPod{w: w, job: job, name: job.Name + "-" + job.ResourceVersion}
	p.later(w.between(10*time.Millisecond, 100*time.Millisecond), p.schedule)
}

func (p *jobPod) wanted() bool {
	job := find[*batchv1.Job](&p.w.store, p.job.Name)
	return job != nil && job.UID == p.job.UID
}

func (p *jobPod) later(wait time.Duration, do func()) {
	p.w.whenAPIAnswers(wait, func() {
		if p.wanted() {
			do()
		}
	})
}

func (p *jobPod) report(status corev1.PodStatus) {
	pod := &corev1.Pod{Status: status, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: p.name, Annotations: p.job.Spec.Template.Annotations, OwnerReferences: []metav1.OwnerReference{{UID: p.job.UID}},
	}}
	if p.host != nil {
		pod.Spec.NodeName = p.host.name
	}
	p.w.store.put(pod)
}

// schedule goes by the API alone, so it can choose a machine that has just died.
func (p *jobPod) schedule() {
	fits := func(m *machine) bool { return m.ready && !m.marked(outOfService) && p.allows(m) }
	if p.host = p.w.pick(func(m *machine) bool { return fits(m) && m == p.w.favourite }); p.host == nil {
		p.host = p.w.pick(fits)
	}
	if p.host != nil {
		p.report(corev1.PodStatus{Phase: corev1.PodPending})
		p.later(p.w.between(300*time.Millisecond, 1500*time.Millisecond), p.start)
		return
	}
	if find[*corev1.Pod](&p.w.store, p.name) == nil {
		p.report(corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0 nodes are available"}}})
	}
	p.later(2*time.Second, p.schedule)
}

func (p *jobPod) allows(m *machine) bool {
	if p.w.noRoomToShare && len(jobs.Sharers(p.job)) > 1 {
		return false
	}
	required := p.job.Spec.Template.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return required == nil || !slices.ContainsFunc(required.NodeSelectorTerms[0].MatchFields, func(r corev1.NodeSelectorRequirement) bool {
		return r.Values[0] == m.name
	})
}

func (p *jobPod) start() {
	switch {
	case !p.host.works():
	case p.w.noImage:
		p.report(corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Image: "executor", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}},
		}}})
	default:
		p.report(corev1.PodStatus{Phase: corev1.PodRunning})
		attempts := p.job.Spec.Template.Spec.Containers[0].Command[2:]
		if p.running = len(attempts); p.running > 1 {
			p.w.counts[sharedJobs]++
		}
		for _, name := range attempts {
			p.w.startExecutor(name, p.host).pod = p
		}
		return
	}
	p.later(3*time.Second, p.start)
}

const sharedJobs = "a shared Job starts"

// exited takes the end of one executor. Those of a pod are one process, so a failure ends them all.
func (p *jobPod) exited(code int32) {
	if p.code = cmp.Or(p.code, code); code != 0 {
		p.w.stopPod(p.name)
	}
	if p.running--; p.running == 0 {
		p.ended(p.code)
	}
}

// ended reports an exit, which a kubelet that is down or cut off cannot.
func (p *jobPod) ended(code int32) {
	p.later(p.w.between(100*time.Millisecond, time.Second), func() {
		if !p.host.works() {
			p.later(5*time.Second, func() { p.ended(code) })
			return
		}
		status := corev1.PodStatus{Phase: corev1.PodSucceeded}
		if code != 0 {
			status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{
				State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error"}},
			}}}
		}
		p.report(status)
	})
}

// stopPod signals a deleted pod's executor, if its kubelet can hear of that.
func (w *world) stopPod(name string) {
	for _, e := range w.executors {
		if e.pod != nil && e.pod.name == name && e.host.works() {
			e.post(func() { e.quit = true })
		}
	}
}
