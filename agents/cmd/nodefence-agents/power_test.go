package main

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/ipmisim"
	"github.com/nodefence/nodefence/test/lab/devices/libvirtd"
	"github.com/nodefence/nodefence/test/lab/devices/ovirtmock"
	"github.com/nodefence/nodefence/test/lab/devices/proxmoxmock"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/devices/vspheresim"
)

func newMachine() *devices.Fake { return devices.NewFake("node1", nodeUUID) }

func startRedfish(t *testing.T, machines ...devices.Machine) (*plugin, *redfishmock.BMC) {
	bmc, err := redfishmock.Start("", machines...)
	must(t, err)
	t.Cleanup(bmc.Close)
	return newPlugin(t, "redfish", bmc.Params()), bmc
}

func startVCenter(t *testing.T, machines ...devices.Machine) *vspheresim.VCenter {
	vcenter, err := vspheresim.Start(t.Context(), "", machines...)
	must(t, err)
	t.Cleanup(vcenter.Close)
	return vcenter
}

func startVSphere(t *testing.T, machines ...devices.Machine) (*plugin, *vspheresim.VCenter) {
	vcenter := startVCenter(t, machines...)
	return newPlugin(t, "vsphere", vcenter.Params()), vcenter
}

func startIPMI(t *testing.T, machine devices.Machine) (*plugin, *ipmisim.BMC) {
	need(t, "fence_ipmilan", "ipmitool")
	bmc, err := ipmisim.Start(t.Context(), "", machine)
	must(t, err)
	t.Cleanup(bmc.Close)
	return newPlugin(t, "fence_ipmilan", bmc.Params()), bmc
}

func startOVirt(t *testing.T, machine devices.Machine) (*plugin, *ovirtmock.Engine) {
	need(t, "fence_rhevm")
	engine, err := ovirtmock.Start("", machine)
	must(t, err)
	t.Cleanup(engine.Close)
	return newPlugin(t, "fence_rhevm", engine.Params(machine.Name())).set("power_wait=0", "shell_timeout=60"), engine
}

// A rig is a power agent and its device.
type rig struct {
	*plugin
	// ignoreOff makes the device accept an off and stay on, and returns what the agent should say of that.
	ignoreOff func() string
	divert    map[string]string
	// knowsIdentity says that the device reports the machine's UUID.
	knowsIdentity bool
}

var ipAndPort = map[string]string{"ip": "{host}", "ipport": "{port}"}

var rigs = map[string]func(*testing.T, devices.Machine) rig{
	"redfish": func(t *testing.T, m devices.Machine) rig {
		p, bmc := startRedfish(t, m)
		return rig{p, func() string {
			bmc.SetQuirks(redfishmock.Quirks{IgnoreOff: true})
			return "off was accepted, but at the deadline still"
		}, map[string]string{"address": "{host}:{port}"}, true}
	},
	"vsphere": func(t *testing.T, m devices.Machine) rig {
		p, vcenter := startVSphere(t, m)
		return rig{p, func() string {
			vcenter.SetIgnoreOff(true)
			return "off was accepted, but at the deadline still"
		}, map[string]string{"server": "{host}:{port}"}, true}
	},
	"libvirt": func(t *testing.T, m devices.Machine) rig {
		host, err := libvirtd.Simulate(t.Context(), "", m)
		must(t, err)
		t.Cleanup(host.Close)
		return rig{libvirtPlugin(t, host.Params()), func() string {
			host.SetIgnoreOff(true)
			return "off was accepted, but at the deadline still"
		}, map[string]string{"hosts": "test+ssh://fencer@{host}:{port}/default?socket=/unused"}, true}
	},
	"proxmox": func(t *testing.T, m devices.Machine) rig {
		p, cluster := startProxmox(t, m)
		return rig{p, func() string {
			cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.IgnoreOff = true })
			return "off was accepted, but at the deadline still"
		}, map[string]string{"servers": "{host}:{port}"}, true}
	},
	"script": func(t *testing.T, m devices.Machine) rig {
		p, strip := startSmartPlug(t, m)
		return rig{p, func() string {
			strip.SetIgnoreOff(true)
			return "off was accepted, but at the deadline still"
		}, map[string]string{"address": "{host}:{port}"}, false}
	},
	"fence_ipmilan": func(t *testing.T, m devices.Machine) rig {
		p, bmc := startIPMI(t, m)
		return rig{p, func() string {
			bmc.SetIgnoreOff(true)
			return `switching off was not confirmed, and when last seen fence_ipmilan reads on`
		}, ipAndPort, true}
	},
	"fence_rhevm": func(t *testing.T, m devices.Machine) rig {
		p, engine := startOVirt(t, m)
		return rig{p, func() string {
			engine.SetQuirks(ovirtmock.Quirks{IgnoreOff: true})
			p.set("power_timeout=1")
			return "the device took the command and its state did not change"
		}, ipAndPort, false}
	},
}

// A watchedMachine tells the test of each command, before the device answers it.
type watchedMachine struct {
	*devices.Fake
	onCommand atomic.Pointer[func()]
}

func (m *watchedMachine) SetPower(on bool) {
	m.Fake.SetPower(on)
	if f := m.onCommand.Swap(nil); f != nil {
		(*f)()
	}
}

func eachPowerAgent(t *testing.T, test func(*testing.T, rig, *watchedMachine), except ...string) {
	t.Parallel()
	for name, start := range rigs {
		if slices.Contains(except, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := &watchedMachine{Fake: newMachine()}
			test(t, start(t, machine), machine)
		})
	}
}

func TestPowerIsSwitchedOnceAndReadBack(t *testing.T) {
	eachPowerAgent(t, func(t *testing.T, r rig, machine *watchedMachine) {
		r.check("off").reads(sdk.Running)
		r.run("status").reads(sdk.Running).changed(false)
		r.run("off").reads(sdk.Stopped).changed(true).verified(r.knowsIdentity).inferred(false)
		r.check("off").reads(sdk.Stopped).verified(r.knowsIdentity).inferred(false)
		r.run("status").reads(sdk.Stopped).verified(r.knowsIdentity)
		r.run("off").reads(sdk.Stopped).changed(false).says("already off")
		r.run("on").reads(sdk.Running).changed(true)
		same(t, "commands", machine.Actions(), "off", "on")
		if n := r.proceeds.Load(); n != 2 {
			t.Errorf("it asked to proceed %d times, want once for each command", n)
		}
	})
}

func TestAnAcceptedOffIsNoProof(t *testing.T) {
	eachPowerAgent(t, func(_ *testing.T, r rig, _ *watchedMachine) {
		r.runOut("off", r.ignoreOff()).retried().changed(true)
		r.check("off").reads(sdk.Running)
	})
}

func TestAKilledPowerAgentEndsTheSameWhenRunAgain(t *testing.T) {
	eachPowerAgent(t, func(t *testing.T, r rig, machine *watchedMachine) {
		r.check("off").reads(sdk.Running)
		r.onProceed = func() error { r.kill(); return nil }
		r.run("off").retried("crashed")
		same(t, "commands after a kill just before the off", machine.Actions())
		r.onProceed = nil

		for _, step := range []struct {
			action string
			ends   sdk.State
		}{{"off", sdk.Stopped}, {"on", sdk.Running}} {
			r.check(step.action)
			machine.onCommand.Store(new(r.process.Close))
			r.run(step.action).retried("crashed")
			r.run(step.action).reads(step.ends).changed(false)
		}
		same(t, "commands", machine.Actions(), "off", "on")
	}, "script") // it runs its program as the bridge does
}

func TestAMisspeltParameterIsNamedWithoutItsValue(t *testing.T) {
	eachPowerAgent(t, func(t *testing.T, r rig, machine *watchedMachine) {
		r.set("pasword="+devices.Password).run("off").fatal(`no parameter "pasword"`, `did you mean "password"`)
		same(t, "commands", machine.Actions())
	}, "libvirt", "proxmox") // they have no password
}

func TestPowerAgentsConform(t *testing.T) {
	eachPowerAgent(t, func(t *testing.T, r rig, machine *watchedMachine) {
		conformance.Test(t, conformance.Config{
			Command: r.command(), Env: []string{asProgram}, Name: r.agent, Node: r.node, Params: r.params,
			AllowChanges: true, Divert: r.divert, Actions: []string{"off", "status"},
			Snapshot: func(context.Context) (string, error) { return strconv.FormatBool(machine.PoweredOn()), nil },
		})
		same(t, "commands", machine.Actions(), "off", "on")
	}, "fence_ipmilan") // it takes 50 runs of Python, and fence_rhevm is behind the same bridge
}
