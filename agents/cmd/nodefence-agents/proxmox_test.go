package main

import (
	"strings"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/proxmoxmock"
)

const firstVM = proxmoxmock.FirstID

func startProxmox(t *testing.T, machines ...devices.Machine) (*plugin, *proxmoxmock.Cluster) {
	cluster, err := proxmoxmock.Start("", machines...)
	must(t, err)
	t.Cleanup(cluster.Close)
	return newPlugin(t, "proxmox", cluster.Params()), cluster
}

func TestProxmoxFindsTheVM(t *testing.T) {
	t.Parallel()
	p, cluster := startProxmox(t, devices.NewFake("node1", otherUUID))
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.PendingUUID = nodeUUID })
	cluster.AddVM("pve2", devices.NewFake("worker", nodeUUID)).Edit(func(vm *proxmoxmock.State) { vm.PendingUUID = otherUUID })
	for _, kind := range []string{"lxc", "template"} {
		cluster.AddVM("pve2", newMachine()).Edit(func(vm *proxmoxmock.State) { vm.Kind = kind })
	}
	for _, c := range []struct{ providerID, systemUUID, vmid string }{
		{"", nodeUUID, ""},
		{"k3s://node1", strings.ToUpper(swappedUUID), ""},
		{"proxmox://region-1/101", nodeUUID, ""},
		{"proxmox://" + nodeUUID, "", ""},
		{"proxmox://" + otherUUID, nodeUUID, ""},
		{"proxmox://region-1/100", nodeUUID, "101"},
	} {
		p.node.ProviderID, p.node.SystemUUID = c.providerID, c.systemUUID
		// The mock's list calls every VM stopped.
		p.set("vmid=" + c.vmid).check("off").reads(sdk.Running).says("VM 101 on pve2").verified(true)
	}
	p.set("vmid=").run("off").fatal("VM 100 on pve1", otherUUID, "another machine")
	p.set("vmid=7").run("off").retried("lists no VM 7", "VM.Audit")
	p.node = sdk.Node{Name: "node1", SystemUUID: "44444444-4455-6677-8899-aabbccddeeff"}
	p.set("vmid=").run("off").retried("none of the 2 VMs", "VM.Audit")
	p.node.SystemUUID = ""
	p.run("off").fatal("no system UUID", "set vmid")
	p.set("vmid=100").run("off").fatal("verify_identity=false")
	p.set("verify_identity=false").check("off").reads(sdk.Running).verified(false)
	same(t, "commands", cluster.Posts())
}

func TestProxmoxComparesTheUUIDOfAnIDThatItKnows(t *testing.T) {
	t.Parallel()
	machine, stranger := newMachine(), devices.NewFake("stranger", otherUUID)
	p, cluster := startProxmox(t, machine)
	p.check("off").says("VM 100")
	stranger.Crash()
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Machine = stranger })
	p.check("off").retried("none of the 1 VMs")
	cluster.AddVM("pve1", machine)
	p.run("off").reads(sdk.Stopped).says("VM 101")
	same(t, "commands", cluster.Posts(), "pve1/101/stop overrule-shutdown=1")
}

func TestProxmoxTakesNoRestoredCopyForTheVM(t *testing.T) {
	t.Parallel()
	restored := newMachine()
	p, cluster := startProxmox(t, restored)
	original := cluster.AddVM("pve2", newMachine())
	p.run("off").fatal("2 VMs have the UUID", "VM 100 on pve1", "VM 101 on pve2")
	cluster.SetQuirks(proxmoxmock.Quirks{DeadHost: "pve2"})
	p.run("off").retried("VM 101 on pve2 could be the node's")
	original.Edit(func(vm *proxmoxmock.State) { vm.Machine = devices.NewFake("renamed", nodeUUID) })
	restored.Crash()
	p.check("off").retried("may be only a copy", "VM 101 on pve2")
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Machine = devices.NewFake("a-running-copy", nodeUUID) })
	p.run("off").retried("VM 101 on pve2 could be the node's")
	same(t, "commands", cluster.Posts())
}

func TestProxmoxFencesWhileAnotherHostIsDead(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	cluster.AddVM("pve2", devices.NewFake("node2", otherUUID))
	cluster.SetQuirks(proxmoxmock.Quirks{DeadHost: "pve2"})
	silent := serve(t, nil)
	silent.SetLatency(patience)
	cutOff, err := cluster.ServeCutOff("pve2")
	must(t, err)
	t.Cleanup(cutOff.Close)
	cluster.SetLatency(20 * time.Millisecond) // so the host that is cut off answers first
	p.set("servers="+silent.Address()+", "+cutOff.Address()+"\n"+cluster.Address(), "thumbprint=", "insecure=true")
	off := p.run("off").reads(sdk.Stopped).verified(true)
	off.expect(!off.MayHaveMoved, "no MayHaveMoved, as most hosts agree")
	p.nextJob(off).run("on").reads(sdk.Running)
	same(t, "commands", machine.Actions(), "off", "on")
}

func TestProxmoxDoesNotBelieveAHostThatHasLostTheVM(t *testing.T) {
	t.Parallel()
	died, moved := newMachine(), newMachine()
	p, cluster := startProxmox(t, died)
	died.Crash()
	stale, err := cluster.ServeCutOff("pve1")
	must(t, err)
	t.Cleanup(stale.Close)
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Host, vm.Machine = "pve2", moved })
	p.set("servers="+stale.Address(), "thumbprint=", "insecure=true")
	for _, action := range []string{"off", "on"} {
		p.run(action).retried("calls VM 100 on pve1 stopped", "only 1 of 3 hosts", "quorum").changed(false)
	}
	cluster.SetLatency(20 * time.Millisecond) // so the stale server answers first
	p.set("servers=" + stale.Address() + "," + cluster.Address()).check("off").reads(sdk.Running).says("on pve2")
}

func TestProxmoxBelievesHalfAClusterOnlyOfAVMThatItStopped(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	cluster.SetQuirks(proxmoxmock.Quirks{Hosts: 2, DeadHost: "pve2"})
	off := p.run("off").reads(sdk.Stopped)
	p.nextJob(off).check("off").reads(sdk.Stopped)
	newPlugin(t, "proxmox", cluster.Params()).check("off").retried("only 1 of 2 hosts")
	p.nextJob(off).run("on").reads(sdk.Running)
}

func TestProxmoxStartsAVMOnlyAfterItsBackup(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	machine.Crash()
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Lock, vm.Prelaunch = "backup", true })
	p.check("off").reads(sdk.Unknown).says("prelaunch")
	p.run("on").waits("the lock backup").changed(false)
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Lock, vm.Prelaunch = "", false })
	p.run("on").reads(sdk.Running)
	same(t, "commands", machine.Actions(), "on")
}

func TestProxmoxProvesNothingOfADeadHostUntilHAHasMovedTheVM(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	machine.Crash()
	for _, status := range []int{595, 596} {
		cluster.SetQuirks(proxmoxmock.Quirks{DeadHost: "pve1", DeadStatus: status})
		p.run("off").retried("No route to host", "may still run").changed(false)
	}
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Host, vm.HA = "pve2", "started" })
	cluster.VM(firstVM).Round()
	p.check("off").reads(sdk.Running).says("VM 100 on pve2")
}

func TestProxmoxStopsAPausedVMAndOneThatIsShuttingDown(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	vm := cluster.VM(firstVM)
	vm.Edit(func(vm *proxmoxmock.State) { vm.Paused, vm.ShuttingDown = true, true })
	p.check("off").reads(sdk.Running).says("paused")
	p.run("off").reads(sdk.Stopped)

	machine.Restore()
	cluster.SetQuirks(proxmoxmock.Quirks{Old: true})
	p.run("off").reads(sdk.Stopped)
	same(t, "commands", cluster.Posts(), "pve1/100/stop overrule-shutdown=1", "pve1/100/stop overrule-shutdown=1", "pve1/100/stop")

	machine.Restore()
	vm.Edit(func(vm *proxmoxmock.State) { vm.ShuttingDown = true })
	p.runOut("off", "has not ended").retried("another task")
}

func TestProxmoxNeitherBelievesNorResumesAHibernatedVM(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	machine.Crash()
	cluster.VM(firstVM).Edit(func(vm *proxmoxmock.State) { vm.Lock = "suspended" })
	p.run("status").reads(sdk.Unknown).says("stopped, with the lock suspended")
	p.run("off").retried("is hibernated")
	p.run("on").retried("old memory")
	same(t, "commands", cluster.Posts())
}

func TestProxmoxWaitsForALockAndFollowsAMigration(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	vm := cluster.VM(firstVM)
	vm.Edit(func(vm *proxmoxmock.State) { vm.Lock = "backup" })
	p.run("off").waits("the lock backup").changed(false)
	p.set("lock_wait=0").run("off").retried("qm unlock 100")

	vm.Edit(func(vm *proxmoxmock.State) { vm.Lock = "migrate" })
	machine.Crash() // the process has left this host, and the config has not
	p.check("off").reads(sdk.Unknown)
	machine.Restore()
	cluster.SetQuirks(proxmoxmock.Quirks{AfterList: func() { vm.Edit(func(vm *proxmoxmock.State) { vm.Host, vm.Lock = "pve2", "" }) }})
	p.run("off").reads(sdk.Stopped)
	same(t, "commands", cluster.Posts(), "pve2/100/stop overrule-shutdown=1")
}

func TestProxmoxSaysWhyACommandFailed(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	vm := cluster.VM(firstVM)
	p.onProceed = func() error { vm.Edit(func(vm *proxmoxmock.State) { vm.Lock = "snapshot" }); return nil }
	p.run("off").retried("switching off failed", "VM is locked (snapshot)")
	vm.Edit(func(vm *proxmoxmock.State) { vm.Lock = "" })
	p.onProceed = func() error { vm.Edit(func(vm *proxmoxmock.State) { vm.Host = "pve2" }); return nil }
	p.run("off").retried("500 Configuration file 'nodes/pve1/qemu-server/100.conf' does not exist")
	cluster.SetQuirks(proxmoxmock.Quirks{AuditOnly: true})
	p.run("off").fatal("Permission check failed", "both the token and its user")
	p.set("token_secret=wrong").run("off").fatal("refused the login", "token_secret")
	p.set("token_id=" + proxmoxmock.TokenID + "=" + devices.Password).run("off").fatal("USER@REALM!NAME")
	p.set("token_id="+proxmoxmock.TokenID+"\n", "token_secret="+devices.Password+"\r\n").check("off").reads(sdk.Running)
	same(t, "commands", machine.Actions())
}

func TestProxmoxBelievesAStopOnlyOnceHAHasRecordedIt(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, cluster := startProxmox(t, machine)
	vm := cluster.VM(firstVM)
	vm.Edit(func(vm *proxmoxmock.State) { vm.HA = "started" })
	// Each new reading lets HA take its next round, so a hasty agent would return with rounds to go.
	p.onProgress = func(string) { vm.Round() }
	p.run("off").reads(sdk.Stopped).says("HA has it as stopped")
	p.run("on").reads(sdk.Running)

	machine.Crash()
	p.check("off").reads(sdk.Unknown).says("stopped, and HA has it as started")
	p.run("off").reads(sdk.Stopped).changed(true)
	vm.Round()
	same(t, "commands", cluster.Posts(), "pve1/100/stop", "pve1/100/start", "pve1/100/stop")
	same(t, "what HA did", machine.Actions(), "off", "on")
}
