package config_test

import (
	"os"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Kubernetes keeps 12,500 finished pods, and one node can have them all.
func TestTheTriggerForRejectedPodsCopesWithAnyPile(t *testing.T) {
	var example api.FencePolicy
	text, err := os.ReadFile("../../../examples/rejected-pods.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &example)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		count  int
		reason string
		want   bool
	}{{9, "OutOfcpu", false}, {10, "OutOfcpu", true}, {1000, "OutOfpods", true}, {12500, "OutOfcpu", true}, {50, "SysctlForbidden", false}, {2000, "Evicted", false}} {
		pods := slices.Repeat([]facts.Pod{{OwnerKind: "ReplicaSet", Reason: c.reason}}, c.count)
		got, err := cel.Bool(string(example.Spec.Trigger.When), facts.Vars{Node: &facts.Node{Ready: true}, Pods: pods})
		if err != nil || got != c.want {
			t.Errorf("%d pods with %s: got %t, %v", c.count, c.reason, got, err)
		}
	}
}
