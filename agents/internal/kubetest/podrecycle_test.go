package kubetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// old is an age past the default grace.
const old = 10 * time.Minute

func (w *world) recycle(params ...string) step {
	return w.step("pod-recycle", "recycle", params...).at(old)
}

func TestEveryKindOfStuckPodIsRecycledAndReported(t *testing.T) {
	w := newWorld(t)
	pending := inPhase(corev1.PodPending)
	var want []string
	stuck := func(name, reason string, options ...podOption) *corev1.Pod {
		want = append(want, fmt.Sprintf("%s (%s)", w.in(name), reason))
		return w.addPod(name, options...)
	}
	for i, reason := range []string{"ImagePullBackOff", "ErrImagePull", "CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError"} {
		stuck(fmt.Sprint("a", i), reason, waitingIn(reason))
	}
	stuck("b", "ErrImagePull", withInit("setup", corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}))
	stuck("c", "InitStuck", withInit("vault-agent-init", runningSince(time.Now())))
	w.warn(stuck("d", "FailedAttachVolume", pending), "FailedAttachVolume", "volume is not ready")
	w.warn(stuck("e", "FailedMount", pending), "FailedMount", "no key for the volume")
	stuck("f", "Unknown", inPhase(corev1.PodUnknown))
	stuck("g", "Failed", inPhase(corev1.PodFailed))
	w.warn(stuck("h", "RuntimeWedge", pending, waitingIn("RunContainerError")), "Failed", "Error: Failed To Reserve Container Name")

	s := w.recycle()
	s.check().succeeds("would recycle 12 pods")
	r := s.run().succeeds("recycled 12 pods", want[0], "and 4 more")
	equal(t, "the report", strings.Split(r.Outputs["recycled"], "\n"), want)
	says(t, r.Outputs["workloads"], w.in("Deployment/h"))
	w.hasPods("a0:30 a1:30 a2:30 a3:30 a4:30 b:30 c:30 d:30 e:30 f:30 h:30")
	events, err := w.api.CoreV1().Events("default").List(w.ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + w.name})
	must(t, err)
	if len(events.Items) != 1 {
		t.Fatalf("there are %d events about the Node", len(events.Items))
	}
	says(t, events.Items[0].Message, "fence-a", want[0])
}

func TestOnlyOldControllerOwnedPodsOnThisNodeAreRecycled(t *testing.T) {
	w := newWorld(t)
	w.addPod("well", ready)
	w.addPod("bare", crashing, bare)
	w.addPod("static", crashing, mirror)
	w.addPod("executor", crashing, executor)
	w.addPod("far", crashing, on("elsewhere"))
	w.addPod("stuck", crashing)
	equal(t, "Changed", w.recycle("grace=1h").run().succeeds("no pod to recycle").Changed, false)
	w.recycle().run().succeeds("recycled 1 pod")
	w.hasPods("bare executor far static stuck:30 well")
}

func TestRecycleSkipsWhatIsIgnored(t *testing.T) {
	w := newWorld(t)
	w.addPod("api", crashing)
	w.addPod("db", crashing, ownedBy("StatefulSet", "db"))
	w.addPod("web", crashing)
	w.recycle("ignore_nodes=other, " + w.name).run().succeeds("ignore_nodes")
	w.recycle("ignore_namespaces=" + w.name).run().succeeds("no pod")
	w.recycle("ignore_workloads=" + w.in("api") + " " + w.in("sts/db") + "," + w.in("DaemonSet/web")).run().succeeds()
	w.hasPods("api db web:30")
}

func TestTheReasonsAndTheInitContainersAreParameters(t *testing.T) {
	w := newWorld(t)
	w.addPod("crash", crashing)
	w.addPod("name", waitingIn("InvalidImageName"))
	w.addPod("migrate", withInit("migrate", runningSince(time.Now())))
	w.addPod("vault", withInit("vault-agent-init", runningSince(time.Now())))
	w.recycle("reasons=InvalidImageName", "stuck_init=migrate").run().succeeds()
	w.hasPods("crash migrate:30 name:30 vault")
}

func TestAPlainDeleteCarriesAGraceOfAtLeastASecond(t *testing.T) {
	w := newWorld(t)
	for name, seconds := range map[string]int64{"hasty": 0, "slow": 900} {
		w.addPod(name, crashing, func(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = &seconds })
	}
	w.recycle().run().succeeds()
	w.hasPods("hasty:1 slow:900")
}

func TestOneFailedDeleteDoesNotStopTheRest(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"api", "guarded", "web"} {
		w.addPod(name, crashing)
	}
	w.denyDeleting("guarded")
	w.recycle().run().fails("recycled 2 of 3 pods", w.in("guarded")+" (CrashLoopBackOff)", "this pod is protected")
	w.hasPods("api:30 guarded web:30")
}

func TestOnlyAPodThatSharesNothingIsForceDeleted(t *testing.T) {
	w := newWorld(t)
	w.heartbeat(time.Hour, time.Now())
	w.terminate(w.addPod("local", withVolume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}),
		withVolume(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "s"}})))
	w.terminate(w.addPod("claim", withClaim("data")))
	w.terminate(w.addPod("nfs", withVolume(corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: "filer.invalid", Path: "/"}})))
	w.terminate(w.addPod("inline", withVolume(corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "csi.example.com"}})))
	w.terminate(w.addPod("db", ownedBy("StatefulSet", "db")))
	w.terminate(w.addPod("held", withFinalizer))
	w.recycle("grace=20m").run().succeeds("no pod to recycle")
	w.recycle().run().succeeds(w.in("local")+" (Terminating, forced)", "a StatefulSet owns it", "its volume v0 outlives it")
	w.hasPods("claim:30 db:30 held:0 inline:30 nfs:30")
	w.recycle().run().succeeds("kept by the finalizer example.com/hold")
}

func TestNoPodThatReachesBeyondItselfIsForceDeleted(t *testing.T) {
	w := newWorld(t)
	w.heartbeat(time.Hour, time.Now())
	secured := func(s corev1.SecurityContext) podOption {
		return func(pod *corev1.Pod) { pod.Spec.Containers[0].SecurityContext = &s }
	}
	adding := func(c corev1.Capability) podOption {
		return secured(corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{c}}})
	}
	using := func(name corev1.ResourceName) podOption {
		return func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{name: resource.MustParse("1")}
		}
	}
	privileged := corev1.SecurityContext{Privileged: new(true)}
	for i, c := range []struct {
		says   string
		option podOption
	}{
		{"its volume v0 outlives it", withVolume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}})},
		{"its container main is privileged", secured(privileged)},
		{"its container setup is privileged", func(pod *corev1.Pod) {
			pod.Spec.InitContainers = []corev1.Container{{Name: "setup", Image: "app", SecurityContext: &privileged}}
		}},
		{"the capability SYS_ADMIN", adding("SYS_ADMIN")},
		{"the device example.com/disk", using("example.com/disk")},
		{"it claims a device", func(pod *corev1.Pod) {
			pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "disk", ResourceClaimName: new("disk")}}
		}},
		{"hostPID", func(pod *corev1.Pod) { pod.Spec.HostPID = true }},
		{"hostIPC", func(pod *corev1.Pod) { pod.Spec.HostIPC = true }},
		{"hostNetwork", func(pod *corev1.Pod) { pod.Spec.HostNetwork = true }},
		{"forced", adding("NET_BIND_SERVICE")},
		{"forced", using(corev1.ResourceMemory)},
	} {
		name := fmt.Sprint("p", i)
		w.terminate(w.addPod(name, c.option))
		if r := w.recycle().check().succeeds(); !strings.Contains(r.Message, c.says) {
			t.Errorf("%q does not say %q", r.Message, c.says)
		}
		w.recycle().run().succeeds()
		if c.says != "forced" {
			w.hasPods(name + ":30")
			_ = w.api.CoreV1().Pods(w.name).Delete(w.ctx, name, atOnce)
		}
		w.hasPods("")
	}
}

func TestAForceDeleteNeedsAHeartbeatByTheAPIServersClock(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lease, skew time.Duration
		left        string
	}{
		"no Lease":                             {left: "web:30"},
		"silent, with a clock that runs ahead": {lease: 40 * time.Second, skew: time.Hour, left: "web:30"},
		"alive, with a clock that runs behind": {lease: time.Hour, skew: -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.lease > 0 {
				w.heartbeat(c.lease, time.Now().Add(c.skew))
			}
			w.terminate(w.addPod("web"))
			r := w.recycle().run().succeeds()
			w.hasPods(c.left)
			equal(t, "blames the heartbeat", strings.Contains(r.Message, "does not heartbeat"), c.left != "")
		})
	}
}

func TestALongReportFitsAStepsOutput(t *testing.T) {
	w := newWorld(t)
	for i := range 20 {
		name := fmt.Sprint(i, strings.Repeat("x", 240))
		w.addPod(name, crashing, func(pod *corev1.Pod) { pod.Labels = nil })
	}
	r := w.recycle().run().succeeds("recycled 20 pods")
	if report := r.Outputs["recycled"]; len(report) > 4096 || !strings.HasSuffix(report, "\nand 5 more") {
		t.Errorf("the report has %d bytes:\n%s", len(report), report)
	}
	equal(t, "the moved workloads", r.Outputs["workloads"], w.in("*"))
}

func TestAMessagePicksThePodsToRecycle(t *testing.T) {
	w := newWorld(t)
	failed := func(message string) podOption {
		return func(pod *corev1.Pod) { pod.Status.Phase, pod.Status.Message = corev1.PodFailed, message }
	}
	w.addPod("crashing", crashing)
	w.addPod("evicted", failed("The node was low on resource: memory."))
	w.addPod("rejected", failed("Pod was rejected: no module"))
	w.warn(w.addPod("key", inPhase(corev1.PodPending)), "FailedMount", "no key")
	w.warn(w.addPod("module", inPhase(corev1.PodPending)), "FailedMount", "there is no module")

	w.recycle("message=no module").run().succeeds("recycled 2 pods", "module (FailedMount)", "rejected (Failed)")
}
