package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	power   = "{name: a, agent: redfish, method: a}"
	release = "{name: r, agent: out-of-service}"
)

func TestAConfigMapAndAPolicyCompileToTheSamePlan(t *testing.T) {
	const settings = "grace_timeout=9\ngiveup_retries=2\npod_template=oob"
	fromConfigMap := objects{
		cluster: settings, own: "trigger=lease.stale\npower_management=cordon m\nrecovery=workload-ready",
		"fence-method-cordon": "must_success=no",
		"fence-method-m":      "agent_name=redfish\nretries=3\nstep_timeout=45\napproval=yes\nwhen=!node.controlPlane\nsecret_name=bmc\nfallback=b",
	}.plan(t)
	fromPolicy := objects{
		cluster: settings, "fence-method-cordon": "", "fence-method-m": "", "fence-method-out-of-service": "", "fence-method-workload-ready": "",
		policy + "p": `
trigger: {when: lease.stale}
steps:
- {name: cordon, agent: cordon, method: cordon, optional: true}
- {name: m, agent: redfish, method: m, retries: 3, timeout: 45s, approval: true, when: "!node.controlPlane", secretName: bmc,
   fallback: [{name: b, agent: fence_apc_snmp, method: b}]}
- {name: out-of-service, agent: out-of-service, method: out-of-service}
recovery: [{name: workload-ready, agent: workload-ready, method: workload-ready}]`,
	}.plan(t)
	renamed := *fromPolicy
	renamed.Kind, renamed.Name = fromConfigMap.Kind, fromConfigMap.Name
	if diff := cmp.Diff(*fromConfigMap, renamed); diff != "" {
		t.Error(diff)
	}
}

func TestPlansRankByPriorityThenNameAndAConfigMapHidesPriorityZero(t *testing.T) {
	spec := func(more string) string {
		return "{trigger: {when: 'true'}, steps: [{name: c, agent: cordon}], " + more + "}"
	}
	o := objects{
		policy + "b": spec(""), policy + "a": spec(""), policy + "high": spec("priority: 1"), policy + "low": spec("priority: -1"),
		policy + "elsewhere": spec("selector: {matchLabels: {rack: '5'}}"), policy + "asked": "steps: [{name: c, agent: cordon}]",
	}
	for _, want := range []string{"[high a asked b low] []", "[high fence-config-n1 asked low] [a b]"} {
		c := o.compile()
		var names []string
		for _, p := range c.Plans {
			names = append(names, p.Name)
		}
		if got := fmt.Sprint(names, c.Hidden); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		o[own] = "power_management=a"
	}
	o[own] = "power_management="
	says(t, o.compile().Problems.Warnings(), "nothing would run, and it hides the policies")
}

func TestARepairHoldsOneNodeAtATimeAndAFenceHasNoLimitOfItsOwn(t *testing.T) {
	for steps, want := range map[string]int32{"{name: c, agent: cordon}": 1, power + "," + release: 0} {
		if p := (objects{policy + "p": "steps: [" + steps + "]"}).plan(t); p.MaxConcurrent != want {
			t.Errorf("%s: got %d", steps, p.MaxConcurrent)
		}
	}
}

func TestAnUnsafeOrWrongPolicyIsBroken(t *testing.T) {
	for _, c := range []struct{ steps, want string }{
		{release, "no step before it proves"},
		{release + "," + power, "no step before it proves"},
		{"{name: a, agent: redfish, method: a, optional: true}," + release, "no step before it proves"},
		{power + ",{name: up, agent: redfish, method: a, action: 'on'}," + release, `spec.steps[1]: "up" switches on before the release`},
		{power + "," + power, `spec.steps[1].name: another step is called "a"`},
		{"{name: a, agent: redfish}", `needs a value for "address", "username", "password"`},
		{"{name: a, agent: redfish, method: nowhere}", `spec.steps[0].method: the method "nowhere" does not exist`},
		{"{name: a, agent: redfish, method: b}", "it says \"fence_apc_snmp\", but the policy p runs this method with redfish"},
		{"{name: a, agent: redfish, method: a, params: {password: x}}", "spec.steps[0].params.password: a secret parameter cannot be in a policy"},
		{"{name: c, agent: cordon, params: {drian: 'true'}}", `spec.steps[0].params.drian: cordon has no such parameter (did you mean "drain"?)`},
		{"{name: c, agent: cordon, paramsFrom: {drain: node.roles}}", "spec.steps[0].paramsFrom.drain: the expression gives list(string)"},
	} {
		compiled := objects{policy + "p": "steps: [" + c.steps + "]"}.compile()
		if says(t, compiled.Problems.Errors(), c.want); compiled.Plans[0].Broken == "" {
			t.Errorf("%s is not broken", c.steps)
		}
	}
}

func TestABrokenFallbackDisablesOnlyItself(t *testing.T) {
	for fallback, want := range map[string]string{
		"{name: f, agent: nothing}":                               `there is no agent "nothing"`,
		"{name: f, agent: cordon}":                                "no step of the fallback can prove",
		"{name: f, agent: redfish, method: a, when: 'node.redy'}": "does not compile",
		"{name: f, agent: redfish, method: a, action: 'on'}":      "would switch the machine on before the release",
		"{name: f, agent: out-of-service}":                        "before all the proof is in",
	} {
		o := objects{policy + "p": "steps: [" + strings.TrimSuffix(power, "}") + ", fallback: [" + fallback + "]}," + release + "]"}
		if got := outline(o.plan(t)); got != "a:off r:release a-on:on" {
			t.Errorf("%s: got %s", fallback, got)
		}
		says(t, o.compile().Problems.Warnings(), want)
	}
}

func TestLabelsThatSteerASecretDrawAWarning(t *testing.T) {
	for label, warnings := range map[string]int{"bmc": 1, "node-restriction.kubernetes.io/bmc": 0} {
		o := objects{policy + "p": `steps: [{name: a, agent: redfish, secretName: s, paramsFrom: {address: "node.labels['` + label + `']"}}]`}
		if problems := o.compile().Problems; len(problems) != warnings || len(problems.Errors()) > 0 {
			t.Errorf("%s: %v", label, problems)
		}
	}
}

func TestANodeNeedsNoMethodForAStepThatItsLabelsRuleOut(t *testing.T) {
	with := func(when string) objects {
		return objects{policy + "p": fmt.Sprintf("steps: [{name: vm, agent: vsphere, method: vm, when: %q}, %s, %s]", when, power, release)}
	}
	if got := outline(with("node.labels['rack'] == '5'").plan(t)); got != "a:off r:release a-on:on" {
		t.Errorf("got %s", got)
	}
	for _, mayRun := range []string{"node.labels['rack'] == '4'", "node.labels['absent'] == '5'", "node.ready"} {
		says(t, with(mayRun).compile().Problems.Errors(), `the method "vm" does not exist`)
	}
}
