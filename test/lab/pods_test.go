package lab_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
)

const job = `---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec:
  backoffLimit: 0
  template:
    spec:
      nodeName: node1
      restartPolicy: Never
      volumes:
      - {name: work, emptyDir: {}}
      - {name: login, secret: {secretName: login}}
      - {name: absent, configMap: {name: absent, optional: true}}
      initContainers:
      - name: first
        image: lab.invalid/shell:dev
        command: [sh, -c, 'echo prepared >"$0"', /nodefence/work/note]
        volumeMounts: [{name: work, mountPath: /nodefence/work}]
      containers:
      - name: main
        image: lab.invalid/shell:dev
        env:
        - {name: ROOT, value: /nodefence}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        command:
        - sh
        - -ec
        - |
          cd "$ROOT"
          echo "$(POD)" $(cat work/note login/password) $(readlink login/password) $(ls absent) "[$GOPATH$USER]"
          "$0" auth whoami
        - %s
        volumeMounts:
        - {name: work, mountPath: /nodefence/work}
        - {name: login, mountPath: /nodefence/login}
        - {name: absent, mountPath: /nodefence/absent}
`

func TestAJobRunsWithItsSecretAndItsOwnToken(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	kubectl, err := tools.Path(ctx, "kubectl")
	must(t, err)
	name := unique("reader")
	must(t, shared.Apply(ctx, fmt.Appendf(nil, job, name, kubectl)))
	object := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	must(t, shared.AwaitObject(ctx, "the Job to end", object, func() bool { return object.Status.Succeeded+object.Status.Failed > 0 }))
	var pods corev1.PodList
	must(t, shared.Client.List(ctx, &pods, client.MatchingLabels{batchv1.JobNameLabel: name}))
	pod := &pods.Items[0]
	log := shared.Fleet.Log(pod)
	for _, want := range []string{pod.Name + " prepared hunter2 ..data/password []", "system:serviceaccount:default:default", string(pod.UID)} {
		if !strings.Contains(log, want) || object.Status.Succeeded != 1 {
			t.Errorf("want success and %q; the pod is %s, and printed:\n%s", want, pod.Status.Phase, log)
		}
	}
}

// addPod creates a pod on a node from the rest of its spec, in YAML's flow style.
func addPod(t *testing.T, name, node, spec string) *corev1.Pod {
	t.Helper()
	name = unique(name)
	must(t, shared.Apply(t.Context(), fmt.Appendf(nil, "apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {nodeName: %s, %s}", name, node, spec)))
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

func awaitContainer(t *testing.T, pod *corev1.Pod, what string, holds func(corev1.ContainerStatus) bool) {
	t.Helper()
	must(t, shared.AwaitObject(t.Context(), what, pod, func() bool { return slices.ContainsFunc(pod.Status.ContainerStatuses, holds) }))
}

func running(c corev1.ContainerStatus) bool { return c.State.Running != nil }

func waitingIn(reason string) func(corev1.ContainerStatus) bool {
	return func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Reason == reason }
}

func TestAFailedPodReportsItsExitCodeAndMessage(t *testing.T) {
	t.Parallel()
	pod := addPod(t, "failing", "node1", `restartPolicy: Never, containers: [{name: main, image: "lab.invalid/shell:dev",
  command: [sh, -c, 'printf sorry >"$0"; exit 3', /dev/termination-log]}]`)
	must(t, shared.AwaitObject(t.Context(), "the pod to fail", pod, func() bool { return pod.Status.Phase == corev1.PodFailed }))
	if ended := pod.Status.ContainerStatuses[0].State.Terminated; ended.ExitCode != 3 || ended.Message != "sorry" {
		t.Errorf("got %+v, want code 3 and the message", ended)
	}
}

func TestAnUnknownImageCannotBePulled(t *testing.T) {
	t.Parallel()
	pod := addPod(t, "unknown", "node1", `containers: [{name: main, image: "lab.invalid/none"}]`)
	awaitContainer(t, pod, "the pull to fail", waitingIn("ErrImagePull"))
	must(t, shared.Client.Delete(t.Context(), pod))
	must(t, shared.AwaitGone(t.Context(), pod))
}

func TestAPodWaitsForAMissingSecret(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	secret := unique("late")
	pod := addPod(t, "waiting", "node1", `volumes: [{name: late, secret: {secretName: `+secret+`}}],
  containers: [{name: main, image: "lab.invalid/pause:dev", volumeMounts: [{name: late, mountPath: /late}]}]`)
	must(t, lab.Await(ctx, "a FailedMount event", func(ctx context.Context) error {
		var events corev1.EventList
		err := shared.Client.List(ctx, &events, client.MatchingFields{"involvedObject.name": pod.Name, "reason": "FailedMount"})
		if len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, secret+`" not found`) {
			return fmt.Errorf("got %v, %w", events.Items, err)
		}
		return nil
	}))
	awaitContainer(t, pod, "the pod to wait", waitingIn("ContainerCreating"))
	must(t, shared.Client.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: secret}}))
	awaitContainer(t, pod, "the pod to run", running)
}

func TestAKilledContainerRestartsAndADeletedOneIsAskedToStop(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pod := addPod(t, "server", "node1", `containers: [{name: main, image: "lab.invalid/shell:dev",
  command: [sh, -c, 'trap "echo goodbye; exit" TERM; echo hello; sleep 600 & wait']}]`)
	greeted := func(times int) func(corev1.ContainerStatus) bool {
		return func(c corev1.ContainerStatus) bool {
			return running(c) && int(c.RestartCount) == times-1 && strings.Count(shared.Fleet.Log(pod), "hello") == times
		}
	}
	awaitContainer(t, pod, "the pod to run", greeted(1))
	processes, err := shared.Fleet.Pod(pod)
	must(t, err)
	processes.Kill()
	awaitContainer(t, pod, "a restart", greeted(2))
	if code := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode; code != 137 {
		t.Errorf("the killed container exited with %d, want 137", code)
	}
	must(t, shared.Client.Delete(ctx, pod))
	must(t, shared.AwaitGone(ctx, pod))
	if log := shared.Fleet.Log(pod); log != "hello\nhello\ngoodbye\n" {
		t.Errorf("the pod printed %q", log)
	}
}

func TestAPrivilegedContainerDoesNotStart(t *testing.T) {
	t.Parallel()
	pod := addPod(t, "privileged", "node1", `restartPolicy: Never, containers: [{name: main, image: "lab.invalid/shell:dev",
  command: ["true"], securityContext: {privileged: true}}]`)
	must(t, shared.AwaitObject(t.Context(), "the pod to fail", pod, func() bool { return pod.Status.Phase == corev1.PodFailed }))
	if ended := pod.Status.ContainerStatuses[0].State.Terminated; ended.Reason != "StartError" {
		t.Errorf("got %+v, want an error at its start", ended)
	}
}
