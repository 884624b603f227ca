//go:build vms

package main

import (
	"testing"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices/libvirtd"
)

// emptyGuest runs only its BIOS.
const emptyGuest = `<domain type="qemu"><name>worker</name><uuid>` + nodeUUID + `</uuid><memory unit="MiB">16</memory>
<os><type arch="x86_64">hvm</type></os><devices><controller type="usb" model="none"/><memballoon model="none"/></devices></domain>`

func startQEMUHost(t *testing.T) libvirtHost {
	must(t, tools.InstallDebian(t.Context(), "qemu-system-x86"))
	daemon, err := libvirtd.Start(t.Context(), libvirtd.Options{QEMU: true})
	must(t, err)
	t.Cleanup(daemon.Close)
	return libvirtHost{daemon, t}
}

func (h libvirtHost) bootEmptyGuest() virt.Domain {
	domain, err := h.DomainDefineXML(emptyGuest)
	must(h.t, err)
	must(h.t, h.DomainCreate(domain))
	return domain
}

func TestQEMUGuestIsFollowedToAnotherHost(t *testing.T) {
	t.Parallel()
	from, to := startQEMUHost(t), startQEMUHost(t)
	domain := from.bootEmptyGuest()
	_, err := from.DomainMigratePerform3Params(domain, virt.OptString{"qemu+unix:///session?socket=" + to.Socket()}, nil, nil,
		virt.MigrateLive|virt.MigratePeer2peer|virt.MigrateTunnelled|virt.MigratePersistDest)
	must(t, err)
	p := libvirtPlugin(t, from.TLSParams())
	p.run("off").retried("migrated away", "list the host that it went to")

	p.set("hosts=" + from.TLSParams()["hosts"] + "," + to.TLSParams()["hosts"])
	p.check("off").reads(sdk.Running).says(to.TLSAddress())
	off := p.run("off").reads(sdk.Stopped).verified(true).changed(true)
	off.expect(off.MayHaveMoved, "MayHaveMoved, which rules out an early release")
	p.check("off").retried("this fence has not destroyed it")
	p.nextJob(off).check("off").reads(sdk.Stopped)
	p.run("on").reads(sdk.Running)
	from.wantActive(domain, false)
	to.wantActive(domain, true)

	must(t, from.Restart(t.Context()))
	forgotten := p.set("hosts=" + from.TLSParams()["hosts"]).check("off").reads(sdk.Stopped)
	forgotten.expect(forgotten.MayHaveMoved, "MayHaveMoved, as the host has forgotten the migration")
}

func TestQEMUGuestThatWasSavedIsNotOffAfterItsHostRestarts(t *testing.T) {
	t.Parallel()
	host := startQEMUHost(t)
	must(t, host.DomainManagedSave(host.bootEmptyGuest(), 0))
	must(t, host.Restart(t.Context()))
	libvirtPlugin(t, host.SSHParams()).run("status").reads(sdk.Unknown).says("reads saved")
}
