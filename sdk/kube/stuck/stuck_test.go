package stuck_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/sdk/kube/stuck"
)

var born = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A subject is a pod and an event, which at first is about nothing.
type subject struct {
	corev1.Pod
	event corev1.Event
}

type trait func(*subject)

func phase(p corev1.PodPhase) trait { return func(s *subject) { s.Status.Phase = p } }

func waiting(reason string) trait {
	return func(s *subject) {
		s.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}}
	}
}

func initRunning(name string, from time.Duration) trait {
	return func(s *subject) {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(born.Add(from))}
		s.Spec.InitContainers = []corev1.Container{{Name: name}}
		s.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: name, State: corev1.ContainerState{Running: running}}}
	}
}

func deleted(at, period time.Duration) trait {
	return func(s *subject) {
		s.DeletionTimestamp, s.DeletionGracePeriodSeconds = new(metav1.NewTime(born.Add(at+period))), new(int64(period.Seconds()))
	}
}

func warned(reason, message string) trait {
	return func(s *subject) {
		s.event = corev1.Event{
			InvolvedObject: corev1.ObjectReference{UID: s.UID}, Type: corev1.EventTypeWarning, Reason: reason, Message: message,
			LastTimestamp: metav1.NewTime(born.Add(time.Second)),
		}
	}
}

func TestClassify(t *testing.T) {
	const grace = 180 * time.Second
	crashing, cannotRun := waiting("CrashLoopBackOff"), waiting("RunContainerError")
	reserved := warned("Failed", `name "web_0" IS RESERVED FOR "1f3a"`)
	tooOld := func(s *subject) { s.event.LastTimestamp = metav1.NewTime(born.Add(-time.Second)) }
	ofJob := func(s *subject) { s.OwnerReferences[0].Kind = "Job" }
	for name, c := range map[string]struct {
		traits []trait
		reason string
		// from is the age at which the pod turns stuck, if that is not the grace.
		from time.Duration
	}{
		"still being created":      {traits: []trait{waiting("ContainerCreating")}},
		"in a crash loop":          {traits: []trait{phase(corev1.PodRunning), crashing}, reason: "CrashLoopBackOff"},
		"owned but not controlled": {traits: []trait{crashing, func(s *subject) { s.OwnerReferences[0].Controller = nil }}},
		"a mirror pod":             {traits: []trait{crashing, func(s *subject) { s.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""} }}},

		"a named init container": {traits: []trait{initRunning("vault-agent-init", time.Hour)}, reason: "InitStuck", from: time.Hour + grace},
		"another init container": {traits: []trait{initRunning("migrate", 0)}},
		"a sidecar of that name": {traits: []trait{initRunning("vault-agent-init", 0), func(s *subject) {
			s.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}}},

		"a failed mount":                {traits: []trait{warned("FailedMount", "")}, reason: "FailedMount"},
		"a failed mount before the pod": {traits: []trait{warned("FailedMount", ""), tooOld}},
		"a failed mount of a namesake":  {traits: []trait{warned("FailedMount", ""), func(s *subject) { s.event.InvolvedObject.UID = "earlier" }}},
		"a failed mount that got well":  {traits: []trait{warned("FailedMount", ""), initRunning("migrate", 0)}},
		"a failed mount once running":   {traits: []trait{warned("FailedMount", ""), phase(corev1.PodRunning)}},
		"a failed attach that repeats": {reason: "FailedAttachVolume", traits: []trait{warned("FailedAttachVolume", ""), tooOld, func(s *subject) {
			s.event.Series = &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(born.Add(time.Minute))}
		}}},

		"Unknown":                  {traits: []trait{phase(corev1.PodUnknown)}, reason: "Unknown"},
		"Succeeded":                {traits: []trait{phase(corev1.PodSucceeded)}},
		"Failed":                   {traits: []trait{phase(corev1.PodFailed)}, reason: "Failed"},
		"Failed and kept for logs": {traits: []trait{phase(corev1.PodFailed), ofJob}},
		"Failed and held by its Job": {reason: "Failed", traits: []trait{phase(corev1.PodFailed), ofJob, func(s *subject) {
			s.Finalizers = []string{"batch.kubernetes.io/job-tracking"}
		}}},
		"terminating":                    {traits: []trait{deleted(time.Hour, 30*time.Second)}, reason: "Terminating", from: time.Hour + grace},
		"terminating with a long period": {traits: []trait{deleted(time.Hour, time.Hour)}, reason: "Terminating", from: 2 * time.Hour},

		"a reserved name":          {traits: []trait{cannotRun, reserved}, reason: "RuntimeWedge"},
		"a failure to reserve":     {traits: []trait{waiting("CreateContainerError"), warned("Failed", "failed to reserve container name")}, reason: "RuntimeWedge"},
		"a runtime that times out": {traits: []trait{cannotRun, warned("Failed", "Error: Context Deadline Exceeded")}, reason: "RuntimeWedge"},
		"another runtime error":    {traits: []trait{waiting("CreateContainerError"), warned("Failed", "no such file")}, reason: "CreateContainerError"},
		"a pull that times out":    {traits: []trait{waiting("ErrImagePull"), warned("Failed", "context deadline exceeded")}, reason: "ErrImagePull"},
		"a wedge before the pod":   {traits: []trait{cannotRun, reserved, tooOld}},
		"a wedge once running":     {traits: []trait{cannotRun, reserved, phase(corev1.PodRunning)}},
		"a wedge that is Normal":   {traits: []trait{cannotRun, reserved, func(s *subject) { s.event.Type = corev1.EventTypeNormal }}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &subject{}
			s.UID, s.CreationTimestamp, s.Status.Phase = "pod", metav1.NewTime(born), corev1.PodPending
			s.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}}
			for _, apply := range c.traits {
				apply(s)
			}
			turns := born.Add(max(c.from, grace))
			var before, after stuck.Verdict
			if c.reason != "" {
				before, after = stuck.Verdict{Next: turns}, stuck.Verdict{Stuck: true, Wedged: c.reason == "RuntimeWedge", Reason: c.reason}
			}
			for form, pod := range map[string]*corev1.Pod{"whole": &s.Pod, "trimmed": stuck.Trim(&s.Pod)} {
				for now, want := range map[time.Time]stuck.Verdict{turns.Add(-time.Second): before, turns: after} {
					if got := stuck.Classify(pod, []*corev1.Event{&s.event}, stuck.DefaultRules(), now); !cmp.Equal(got, want) {
						t.Errorf("%s, at the age of %s: got %+v, want %+v", form, now.Sub(born), got, want)
					}
				}
			}
		})
	}
}

func TestHasClaimSurvivesTrim(t *testing.T) {
	for source, want := range map[corev1.VolumeSource]bool{
		{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}: true,
		{Ephemeral: &corev1.EphemeralVolumeSource{}}:                         true,
		{EmptyDir: &corev1.EmptyDirVolumeSource{}}:                           false,
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: source}}}}
		if stuck.HasClaim(pod) != want || stuck.HasClaim(stuck.Trim(pod)) != want {
			t.Errorf("HasClaim is not %t for %s", want, &source)
		}
	}
}
