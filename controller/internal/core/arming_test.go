package core

import (
	"testing"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

func TestOnlyAPlanThatCanGetAFenceArmsItsNode(t *testing.T) {
	for _, c := range []struct {
		better, own string
		want        bool
	}{
		{`when: lease.stale`, ``, false},
		{`when: lease.stale, include: [ShuttingDown]`, ``, false},
		{`when: lease.stale`, `include: [ShuttingDown]`, true},
		{`when: lease.stale, lease: {namespace: storage}`, ``, true},
		{`when: "!node.ready"`, ``, true},
	} {
		h := newHarness(t)
		h.setPolicy(`{priority: 1, trigger: {` + c.better + `}, steps: [{name: person, agent: manual}, {name: release, agent: out-of-service}]}`)
		first := h.policies[0]
		first.Name = "first"
		h.setPolicy(`{trigger: {when: lease.stale, ` + c.own + `}, steps: [{name: reset, agent: watchdog, params: {profile: standard}}, {name: release, agent: out-of-service}]}`)
		h.policies = append(h.policies, first)
		h.compile()
		h.in.Record = &keeperapi.Keeper{}
		record := Decide(h.in, h.world(), h.memory, h.now).Record
		if armed := record != nil && record.Status.Arm != nil; armed != c.want {
			t.Errorf("behind a plan with the trigger {%s}, one with {%s} arms its node: %t", c.better, c.own, armed)
		}
	}
}
