package config_test

import (
	"strings"
	"testing"
)

const metal3 = "{name: m, agent: metal3}"

func with(step, more string) string { return strings.TrimSuffix(step, "}") + ", " + more + "}" }

func TestMetal3FollowsThePowerStep(t *testing.T) {
	for want, o := range map[string]objects{
		"m:off a:off r:release m-on:on a-on:on":                        {policy + "p": "steps: [" + metal3 + "," + power + "," + release + "]"},
		"m:off a:off r:release":                                        {policy + "p": "steps: [" + metal3 + "," + with(power, "action: 'off'") + "," + release + "]"},
		"metal3:off a:off out-of-service:release metal3-on:on a-on:on": {own: "power_management=metal3 a"},
	} {
		p := o.plan(t)
		if got := outline(p); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		hold, reboots := p.Steps[0], len(p.Steps) > 3
		if !hold.Optional || hold.Retries != 0 || hold.Proves || (hold.Undo == "on") == reboots || reboots && (!p.Steps[3].Optional || p.Steps[3].Retries != 0) {
			t.Errorf("%s: got %+v", want, p.Steps)
		}
	}
}

func TestMetal3CannotSwitchWhenThePowerStepWouldNot(t *testing.T) {
	for steps, want := range map[string]string{
		metal3 + "," + with(power, "approval: true"):             "give it that approval",
		metal3 + "," + with(power, "delay: 1m"):                  "give it that delay",
		metal3 + "," + with(power, "when: '!node.controlPlane'"): "give it that when",
		with(metal3, "action: 'off'") + "," + power:              "remove its action",
		with(metal3, "params: {host: host-0}") + "," + power:     "such as metal3/host-0",
		power + "," + metal3:                                     "just before the step that switches the machine off",
		metal3:                                                   "proves nothing",
		metal3 + "," + with(power, "action: 'off'") + ",{name: up, agent: redfish, method: a, action: 'on'}": "the action reboot",
	} {
		says(t, objects{policy + "p": "steps: [" + steps + "]"}.compile().Problems.Errors(), want)
	}
	says(t, objects{policy + "p": "steps: [" + with(power, "fallback: ["+metal3+"]") + "]"}.compile().Problems.Warnings(), "cannot be part of a fallback")
}
