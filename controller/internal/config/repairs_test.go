package config_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// examplePolicy returns the policy with which an example ends.
func examplePolicy(t *testing.T, file string) (example api.FencePolicy) {
	text, err := os.ReadFile("../../../examples/" + file)
	if err == nil {
		documents := strings.Split(string(text), "\n---\n")
		err = yaml.Unmarshal([]byte(documents[len(documents)-1]), &example)
	}
	if err != nil {
		t.Fatal(err)
	}
	return example
}

// Kubernetes keeps 12,500 finished pods, and one node can have them all.
func TestTheTriggerForRejectedPodsCopesWithAnyPile(t *testing.T) {
	when := string(examplePolicy(t, "rejected-pods.yaml").Spec.Trigger.When)
	pile := func(count int, owner, reason string) []facts.Pod {
		return slices.Repeat([]facts.Pod{{OwnerKind: owner, Reason: reason}}, count)
	}
	for name, c := range map[string]struct {
		pods []facts.Pod
		want bool
	}{
		"none":                {nil, false},
		"too few":             {pile(9, "ReplicaSet", "OutOfcpu"), false},
		"just enough":         {append(pile(989, "ReplicaSet", ""), pile(10, "ReplicaSet", "OutOfcpu")...), true},
		"the most looked at":  {pile(999, "ReplicaSet", "OutOfpods"), true},
		"all rejected":        {pile(12500, "ReplicaSet", "OutOfcpu"), true},
		"the pods' own fault": {pile(50, "ReplicaSet", "SysctlForbidden"), false},
		"all evicted":         {pile(12500, "ReplicaSet", "Evicted"), false},
		"all of Jobs":         {pile(12500, "Job", "OutOfcpu"), false},
		"behind the evicted":  {append(pile(12500, "ReplicaSet", "Evicted"), pile(150, "ReplicaSet", "OutOfcpu")...), true},
	} {
		if got, err := cel.Bool(when, facts.Vars{Node: &facts.Node{Ready: true}, Pods: c.pods}); err != nil || got != c.want {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestANodeThatKeepsRejectingPodsNeverMeetsTheFlapLimit(t *testing.T) {
	quiet, s := examplePolicy(t, "rejected-pods.yaml").Spec.Recover.For.Or(0), plan.DefaultSettings()
	if quiet*time.Duration(s.FlapLimit) <= s.FlapWindow {
		t.Errorf("%d quiet periods of %s fit in %s", s.FlapLimit, quiet, s.FlapWindow)
	}
}

func TestTheRepairOfAFailedMountKnowsBothOfCryptsetupsMessages(t *testing.T) {
	spec := examplePolicy(t, "failed-mount.yaml").Spec
	for message, want := range map[string]bool{
		"Cannot initialize device-mapper. Is dm_mod kernel module loaded?":     true,
		"device-mapper: reload ioctl on data (254:1) failed: Invalid argument": true,
		"No key available with this passphrase.":                               false,
	} {
		pods := []facts.Pod{{StuckReason: "FailedMount", StuckMessage: message}}
		got, err := cel.Bool(string(spec.Trigger.When), facts.Vars{Node: &facts.Node{Ready: true}, Pods: pods})
		if recycled := strings.Contains(message, string(spec.Steps[1].Params["message"])); err != nil || got != want || recycled != want {
			t.Errorf("%s: triggers: %t, %v; is recycled: %t", message, got, err, recycled)
		}
	}
}
