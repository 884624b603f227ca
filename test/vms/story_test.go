//go:build vms

package vms_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
)

const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: sleep, image: "%[2]s", imagePullPolicy: Never}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchFields: [{key: metadata.name, operator: In, values: [%[3]s]}]}}
`

// The password goes in a Secret, so that its mount is tried too.
const config = `
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-power-%[1]s, namespace: ` + lab.Namespace + `}
stringData: %[2]s
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-power-%[1]s, namespace: ` + lab.Namespace + `}
data: {method.properties: %[3]q}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-config-%[1]s, namespace: ` + lab.Namespace + `}
data: {config.properties: "power_management=power"}
`

// A story is one guest that fails under a StatefulSet's pod.
type story struct {
	*guest
	t *testing.T

	// What it saw.
	failedAt    time.Time
	fence       *v1alpha1.NodeFence
	replacement ranPod
}

// newStory takes the guest of the leading controller, or another.
func newStory(t *testing.T, leader bool) *story {
	cluster.useDefaultChart(t)
	cluster.configure(t, "grace_timeout="+grace.String(), "patience_silent=0s", "patience_not_ready=0s")
	must(t, await(t.Context(), "every node to be well", cluster.nodesAreWell))
	leaderNode, err := cluster.leaderNode(t.Context())
	must(t, err)
	names := slices.Sorted(maps.Keys(cluster.machines))
	name := names[slices.IndexFunc(names, func(name string) bool { return (name == leaderNode) == leader })]
	return &story{guest: cluster.machines[name], t: t}
}

func (s *story) protect(agent string, params map[string]string) {
	lines, secret := []string{"agent_name=" + agent}, []string{}
	for key, value := range params {
		if key == "password" || strings.Contains(value, "\n") {
			secret = append(secret, fmt.Sprintf("%s: %q", key, value))
		} else {
			lines = append(lines, key+"="+value)
		}
	}
	must(s.t, cluster.apply(s.t.Context(), fmt.Sprintf(config, s.Name(), "{"+strings.Join(secret, ", ")+"}", strings.Join(lines, "\n"))))
	cluster.removeAfter(s.t, &corev1.ConfigMap{}, lab.Namespace, "fence-config-"+s.Name())
}

// hang freezes the guest and returns once it has recovered.
func (s *story) hang(workload string) {
	t, ctx := s.t, s.t.Context()
	must(t, cluster.apply(ctx, fmt.Sprintf(statefulSet, workload, sleepImage, s.Name())))
	s.awaitPod(workload, true)
	earlier := len(s.Commands())
	s.failedAt = time.Now()
	log.Print(s.Name(), " hangs")
	s.Hang()
	t.Cleanup(s.Restore)
	s.awaitFence("release the node", func(status v1alpha1.NodeFenceStatus) bool { return status.ReleasedAt != nil })
	s.replacement = s.awaitPod(workload, false)
	s.awaitFence("recover", func(status v1alpha1.NodeFenceStatus) bool { return status.Phase == v1alpha1.PhaseRecovered })
	must(t, await(ctx, "every node to be well", cluster.nodesAreWell))

	if actions := s.Actions()[earlier:]; !slices.Equal(actions, []string{"off", "on"}) {
		t.Fatalf("the machine was told %v, want off and on", actions)
	}
	off, on := s.Commands()[earlier].At, s.Commands()[earlier+1].At
	// The API server records whole seconds.
	if created := s.replacement.CreationTimestamp.Time; created.Before(off.Truncate(time.Second)) || created.After(s.fence.Status.ReturnedAt.Time) {
		t.Errorf("the second pod was made at %v, want it after the power-off at %v and before the node's return", created, off)
	}
	if proof := s.fence.Status.Proof; proof != v1alpha1.ProofObserved {
		t.Errorf("the proof is %q, want %s", proof, v1alpha1.ProofObserved)
	}
	status, since := s.fence.Status, func(at time.Time) time.Duration {
		return at.Sub(s.fence.Status.StartedAt.Time).Round(100 * time.Millisecond)
	}
	t.Logf("from the end of grace: hang %v, off %v, released %v, on %v, pod Running elsewhere %v, recovered %v",
		since(s.failedAt), since(off), since(status.ReleasedAt.Time), since(on), since(s.replacement.runningAt), since(status.EndedAt.Time))
}

func (s *story) awaitPod(workload string, here bool) (found ranPod) {
	what := fmt.Sprintf("%s-0 to run %s %s", workload, map[bool]string{true: "on", false: "away from"}[here], s.Name())
	must(s.t, await(s.t.Context(), what, func(context.Context) error {
		var ok bool
		if found, ok = cluster.pods.find(func(pod *corev1.Pod) bool {
			return pod.Name == workload+"-0" && pod.Status.Phase == corev1.PodRunning && (pod.Spec.NodeName == s.Name()) == here
		}); !ok {
			return fmt.Errorf("no such pod has run")
		}
		return nil
	}))
	return found
}

func (s *story) awaitFence(what string, holds func(v1alpha1.NodeFenceStatus) bool) {
	said := "there is none"
	must(s.t, await(s.t.Context(), "a fence to "+what, func(ctx context.Context) error {
		var fences v1alpha1.NodeFenceList
		if err := cluster.List(ctx, &fences, client.MatchingFields{"spec.nodeName": s.Name()}); err != nil {
			return err
		}
		for _, fence := range fences.Items {
			// The API server records whole seconds.
			if fence.Spec.Check || fence.CreationTimestamp.Time.Before(s.failedAt.Truncate(time.Second)) {
				continue
			}
			// A keeper that fails before its kubelet does raises a suspicion that comes to nothing.
			if fence.Status.StartedAt == nil && fence.Status.EndedAt != nil {
				continue
			}
			if says := fmt.Sprintf("%s is %s: %s", fence.Name, fence.Status.Phase, fence.Status.Message); says != said {
				said = says
				log.Print(says)
			}
			if s.fence = &fence; holds(fence.Status) {
				return nil
			}
		}
		return fmt.Errorf("%s", said)
	}))
}

func (s *story) awaitRecord(what string, holds func(*keeperapi.Keeper) bool) (record *keeperapi.Keeper) {
	must(s.t, await(s.t.Context(), s.Name()+"'s keeper to "+what, func(ctx context.Context) error {
		record = &keeperapi.Keeper{}
		if err := cluster.Get(ctx, client.ObjectKey{Name: s.Name()}, record); err != nil || holds(record) {
			return err
		}
		return fmt.Errorf("its record has %+v and %+v", record.Spec, record.Status)
	}))
	return record
}

// sinceFault is for the log.
func (s *story) sinceFault(at time.Time) time.Duration {
	return at.Sub(s.failedAt).Round(100 * time.Millisecond)
}

// podOf returns the pod of the step's first Job. A device that already reads off is only probed, which leaves no attempt.
func (s *story) podOf(agent, action string) ranPod {
	for _, step := range s.fence.Status.Steps {
		if step.Agent != agent || action != "" && step.Action != action {
			continue
		}
		if pod, ok := cluster.pods.find(func(pod *corev1.Pod) bool {
			job := pod.Labels["job-name"]
			if len(step.Attempts) > 0 {
				return job == step.Attempts[0].Job
			}
			return pod.Labels["nodefence.io/fence"] == s.fence.Name && strings.HasPrefix(job, s.Name()+"-"+step.Name+"-") && strings.HasSuffix(job, "-1")
		}); ok {
			return pod
		}
	}
	s.t.Fatalf("no pod ran %s %s; the steps are %+v", agent, action, s.fence.Status.Steps)
	return ranPod{}
}
