package core

import (
	"testing"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

func TestOnlyAPlanThatCanGetAFenceArmsItsNode(t *testing.T) {
	for better, want := range map[string]bool{"lease.stale": false, "!node.ready": true} {
		h := newHarness(t)
		h.setPolicy(`{priority: 1, trigger: {when: "` + better + `"}, steps: [{name: person, agent: manual}, {name: release, agent: out-of-service}]}`)
		first := h.policies[0]
		first.Name = "first"
		h.setPolicy(`{trigger: {when: lease.stale}, steps: [{name: reset, agent: watchdog, params: {profile: standard}}, {name: release, agent: out-of-service}]}`)
		h.policies = append(h.policies, first)
		h.compile()
		h.in.Record = &keeperapi.Keeper{}
		record := Decide(h.in, h.world(), h.memory, h.now).Record
		if armed := record != nil && record.Status.Arm != nil; armed != want {
			t.Errorf("behind a plan with the trigger %s, the node is armed: %t", better, armed)
		}
	}
}
