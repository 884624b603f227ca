package main

import (
	"os"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices"
)

func TestIPMIRefusesAnotherMachineHoweverSlowItsBMC(t *testing.T) {
	t.Parallel()
	machine := devices.NewFake("node2", otherUUID)
	machine.SetPower(false)
	p, _ := startIPMI(t, machine)
	tool, _ := recordTool(t, `case "$*" in *status*) sleep 8;; esac; exec ipmitool "$@"`)
	p.set("ipmitool_path="+tool, "power_timeout=120").check("off").reads(sdk.Stopped).verified(false)
	machine.SetPower(true)
	p.run("off").fatal("another machine")
	same(t, "commands", machine.Actions(), "off", "on")
}

func TestIPMIRefusesAnotherMachine(t *testing.T) {
	t.Parallel()
	machine := devices.NewFake("node2", otherUUID)
	p, _ := startIPMI(t, machine)
	p.check("off").fatal("the BMC 127.0.0.1", "another machine")
	p.run("off").fatal("another machine")
	same(t, "commands", machine.Actions())
	p.set("verify_identity=false").run("off").reads(sdk.Stopped).verified(false)
}

func TestIPMIAsksForTheGUIDOnceAndGoesOnWithoutOne(t *testing.T) {
	t.Parallel()
	machine := devices.NewFake("node2", otherUUID)
	p, _ := startIPMI(t, machine)
	tool, lines := recordTool(t, `case "$*" in *raw*) echo 'Invalid command' >&2; exit 1;; esac; exec ipmitool "$@"`)
	p.set("ipmitool_path="+tool, "password=wrong").check("off").retried()
	if ran := lines(); strings.Contains(ran, "raw") {
		t.Errorf("a wrong password was tried twice:\n%s", ran)
	}
	p.set("password=" + devices.Password).run("off").reads(sdk.Stopped).verified(false)
	if ran := lines(); strings.Count(ran, "raw 0x06 0x37") != 1 {
		t.Errorf("want one question for the GUID:\n%s", ran)
	}
}

// This runs before the parallel tests, as a reading of off that is starved of CPU leaves no time to ask for the GUID.
func TestIPMISwitchesOnWhatItsFenceSwitchedOffWhateverTheGUID(t *testing.T) {
	machine, neighbour := devices.NewFake("node2", otherUUID), devices.NewFake("node3", otherUUID)
	p, _ := startIPMI(t, machine)
	tool, _ := recordTool(t, `case "$*" in *raw*) [ -e "$0.answers" ] || exit 1;; esac; exec ipmitool "$@"`)
	off := p.set("ipmitool_path=" + tool).run("off").reads(sdk.Stopped)
	must(t, os.WriteFile(tool+".answers", nil, 0o600))

	p.nextJob(outcome{}).run("on").fatal("another machine")
	p.nextJob(off).check("off").fatal("another machine")

	// The address was changed in mid-fence, to that of a machine which someone else has switched off.
	neighbour.SetPower(false)
	other, _ := startIPMI(t, neighbour)
	other.set("ipmitool_path=" + tool).nextJob(off).run("on").fatal("another machine")
	same(t, "the neighbour's commands", neighbour.Actions(), "off")

	p.nextJob(off).run("on").reads(sdk.Running).verified(false).says("another machine")
	same(t, "commands", machine.Actions(), "off", "on")
}
