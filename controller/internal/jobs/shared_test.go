package jobs_test

import (
	"slices"
	"testing"

	"github.com/nodefence/nodefence/controller/internal/jobs"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func TestASharedJobMountsForEachNodeAndRunsOnNone(t *testing.T) {
	nodes := []string{"node1", "node2"}
	var all []*attemptapi.FenceAttempt
	for _, node := range nodes {
		a := &attemptapi.FenceAttempt{Spec: attemptapi.Spec{Job: "shared"}}
		a.Name, a.Spec.Task.Node.Name, a.Spec.Task.Source.Secrets = node, node, []api.SecretSource{{Name: "pool"}, {Name: node}}
		all = append(all, a)
	}
	job, err := jobs.Build(all, nil, jobs.Placement{OffNode: true}, jobs.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pod := job.Spec.Template.Spec
	var secrets, forbidden []string
	for _, v := range pod.Volumes {
		if v.Secret != nil {
			secrets = append(secrets, v.Secret.SecretName)
		}
	}
	for _, r := range pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields {
		forbidden = append(forbidden, r.Values...)
	}
	if !slices.Equal(secrets, []string{"pool", "node1", "node2"}) || !slices.Equal(forbidden, nodes) {
		t.Errorf("it mounts %v, and keeps off %v", secrets, forbidden)
	}
	if command := pod.Containers[0].Command; !slices.Equal(command[2:], nodes) || !slices.Equal(jobs.Sharers(job), nodes) {
		t.Errorf("it runs %v, and lists %v", command, jobs.Sharers(job))
	}
}

func TestOnlyOurOwnCodeSharesAJobAndOnlyOnce(t *testing.T) {
	for _, family := range []attemptapi.Family{attemptapi.Builtin, attemptapi.ClusterLabs, attemptapi.Custom, attemptapi.Script} {
		for _, sequence := range []int32{1, 2} {
			a := &attemptapi.FenceAttempt{Spec: attemptapi.Spec{Sequence: sequence, Task: attemptapi.Task{Runner: attemptapi.Runner{Family: family}}}}
			if got := jobs.Sharable(a); got != (family == attemptapi.Builtin && sequence == 1) {
				t.Errorf("Job %d of the family %s is sharable: %t", sequence, family, got)
			}
		}
	}
}
