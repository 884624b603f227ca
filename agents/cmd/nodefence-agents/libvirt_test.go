package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	virt "github.com/digitalocean/go-libvirt"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab/devices/libvirtd"
)

// A libvirtHost is the real daemon, with its test driver.
type libvirtHost struct {
	*libvirtd.Daemon
	t *testing.T
}

func startLibvirt(t *testing.T, config ...string) libvirtHost {
	daemon, err := libvirtd.Start(t.Context(), libvirtd.Options{Config: strings.Join(config, "\n")})
	must(t, err)
	t.Cleanup(daemon.Close)
	return libvirtHost{daemon, t}
}

func libvirtPlugin(t *testing.T, params map[string]string) *plugin {
	p := newPlugin(t, "libvirt", params)
	t.Cleanup(func() { p.neverSaid(strings.Split(params["key"], "\n")[1]) })
	return p
}

func (h libvirtHost) define(name, uuid string) virt.Domain {
	domain, err := h.Define(name, uuid)
	must(h.t, err)
	return domain
}

func (h libvirtHost) boot(name, uuid string) virt.Domain {
	domain := h.define(name, uuid)
	must(h.t, h.DomainCreate(domain))
	return domain
}

func (h libvirtHost) wantActive(domain virt.Domain, want bool) {
	h.t.Helper()
	active, err := h.DomainIsActive(domain)
	if must(h.t, err); (active != 0) != want {
		h.t.Fatalf("%s on %s: active is %d, want %t", domain.Name, h.TLSAddress(), active, want)
	}
}

func TestLibvirtConformsOverTLS(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	domain := host.boot("worker", nodeUUID)
	p := libvirtPlugin(t, host.TLSParams())
	conformance.Test(t, conformance.Config{
		Command: p.command(), Env: []string{asProgram}, Name: p.agent, Node: p.node, Params: p.params,
		AllowChanges: true, Divert: map[string]string{"hosts": "test+tls://{host}:{port}/default"},
		Snapshot: func(context.Context) (string, error) {
			active, err := host.DomainIsActive(domain)
			return fmt.Sprint(active), err
		},
	})
}

func TestLibvirtFindsTheDomain(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	p := libvirtPlugin(t, host.TLSParams())
	namesake := host.boot("node1", otherUUID)
	p.run("off").retried("no host has a domain", nodeUUID)
	p.set("domain=node1").run("off").fatal(otherUUID, "another machine")
	p.set("verify_identity=false").check("off").reads(sdk.Running).verified(false)
	host.boot("swapped", swappedUUID)
	p.check("off").reads(sdk.Running).says(`"swapped"`).verified(true)
	host.define("straight", nodeUUID)
	p.run("off").fatal("different VMs", `"swapped"`, `"straight"`)
	host.wantActive(namesake, true)
}

func TestLibvirtBelievesOnlyShutOff(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	p := libvirtPlugin(t, host.TLSParams())
	// The test driver reads such a file afresh for each connection.
	stage := func(state virt.DomainState, more string) *plugin {
		file := filepath.Join(t.TempDir(), "node.xml")
		domain := libvirtd.TestDomain("worker", nodeUUID, fmt.Sprintf("<test:runstate>%d</test:runstate>%s", state, more))
		must(t, os.WriteFile(file, []byte("<node>"+domain+"</node>"), 0o600))
		return p.set("hosts=test+tls://" + host.TLSAddress() + file)
	}
	for state, words := range map[virt.DomainState]string{
		virt.DomainPaused: "paused", virt.DomainShutdown: "shutting down", virt.DomainCrashed: "crashed", virt.DomainPmsuspended: "suspended",
	} {
		stage(state, "").run("status").reads(sdk.Running).says("reads " + words)
		p.run("off").reads(sdk.Stopped).changed(true)
	}
	forgotten := stage(virt.DomainShutoff, "").check("off").reads(sdk.Stopped)
	forgotten.expect(forgotten.MayHaveMoved, "MayHaveMoved, as the host does not know why it is off")
	stage(virt.DomainShutoff, "<test:hasmanagedsave/>").check("off").reads(sdk.Unknown).says("reads saved")

	domain := host.boot("worker", nodeUUID)
	must(t, host.DomainCoreDump(domain, filepath.Join(t.TempDir(), "core"), virt.DumpCrash))
	crashed := p.set("hosts=" + host.TLSParams()["hosts"]).check("off").reads(sdk.Stopped)
	crashed.expect(!crashed.MayHaveMoved, "no MayHaveMoved")
}

func TestLibvirtNeitherBelievesNorResumesASavedDomain(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	p, domain := libvirtPlugin(t, host.TLSParams()), host.boot("worker", nodeUUID)
	for _, save := range []func() error{
		func() error { return host.DomainSave(domain, filepath.Join(t.TempDir(), "memory")) },
		func() error { return host.DomainManagedSave(domain, 0) },
	} {
		must(t, save())
		p.run("status").reads(sdk.Unknown).says("reads saved")
		p.run("off").retried("reads saved").changed(false)
		p.run("on").retried("old memory", "--force-boot")
		host.wantActive(domain, false)
		must(t, host.DomainCreate(domain))
	}
}

func TestLibvirtDoesNotAskForAGracefulDestroy(t *testing.T) {
	t.Parallel()
	// The test driver obeys either kind, so only the daemon's log tells them apart.
	log := filepath.Join(t.TempDir(), "calls")
	host := startLibvirt(t, `log_filters = "1:libvirt.domain"`, `log_outputs = "1:file:`+log+`"`, "")
	host.boot("worker", nodeUUID)
	libvirtPlugin(t, host.TLSParams()).run("off").reads(sdk.Stopped)
	calls, err := os.ReadFile(log)
	must(t, err)
	var flags []string
	for _, call := range regexp.MustCompile(`virDomainDestroyFlags:.*flags=(\w+)`).FindAllSubmatch(calls, -1) {
		flags = append(flags, string(call[1]))
	}
	same(t, "the flags of each destroy", flags, "0x0")
}

func TestLibvirtLeavesATransientDomain(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	p := libvirtPlugin(t, host.TLSParams())
	domain, err := host.DomainCreateXML(libvirtd.TestDomain("worker", nodeUUID, ""), 0)
	must(t, err)
	p.check("off").fatal("transient", "virsh define")
	p.run("off").fatal("transient")
	must(t, host.DomainDestroy(domain))
	p.run("off").retried("no host has a domain")
}

func TestLibvirtAsksEveryHost(t *testing.T) {
	t.Parallel()
	first, second := startLibvirt(t), startLibvirt(t)
	stale, live := first.boot("worker", nodeUUID), second.boot("worker", nodeUUID)
	p := libvirtPlugin(t, first.TLSParams()).set("known_hosts="+second.SSHParams()["known_hosts"],
		"hosts="+first.TLSParams()["hosts"]+", "+second.SSHParams()["hosts"])
	p.run("off").retried("if one is a copy").changed(false)
	must(t, first.DomainManagedSave(stale, 0))
	p.check("off").retried(first.TLSAddress()+" reads saved", "managedsave-remove")
	p.run("off").retried("reads saved").changed(false)
	must(t, first.DomainCreate(stale))
	must(t, first.DomainDestroy(stale))
	p.check("off").reads(sdk.Running).says(second.SSHAddress())

	off := p.run("off").reads(sdk.Stopped).verified(true)
	p.run("on").retried("nothing tells where it ran last")
	p.nextJob(off).run("on").reads(sdk.Running)
	first.wantActive(stale, false)
	second.wantActive(live, true)

	// So both ends of a migration look.
	must(t, first.DomainCreate(stale))
	must(t, first.DomainSuspend(stale))
	off = p.run("off").reads(sdk.Stopped)
	first.wantActive(stale, false)
	second.wantActive(live, false)
	p.nextJob(off).run("on").reads(sdk.Running).says(second.SSHAddress())

	thaw := second.Freeze()
	p.runOut("off", "did not answer in time").retried("every one of hosts must answer").changed(false)
	thaw()
	second.Close()
	p.check("off").retried("cannot reach libvirt on " + second.SSHAddress())
}

func TestLibvirtChecksCertificates(t *testing.T) {
	t.Parallel()
	host, stranger := startLibvirt(t), libvirtd.NewAuthority()
	host.boot("worker", nodeUUID)
	p := libvirtPlugin(t, host.TLSParams())
	with := func(pairs ...string) outcome {
		p.params = host.TLSParams()
		return p.set(pairs...).check("off")
	}
	with().reads(sdk.Running)
	with("ca=").fatal("is not trusted", "set ca")
	with("ca=" + stranger.Certificate).fatal("is not trusted")
	with("certificate=").fatal("set certificate")
	with("key=" + stranger.Key).fatal("are not a pair")
	with("key="+stranger.Key, "certificate="+stranger.Certificate).retried("hung up on the client's certificate")
	with("hosts=" + startLibvirt(t, `auth_tls = "sasl"`).TLSParams()["hosts"]).fatal("SASL")
}

func TestLibvirtChecksSSHKeys(t *testing.T) {
	t.Parallel()
	host := startLibvirt(t)
	domain, good := host.boot("worker", nodeUUID), host.SSHParams()
	p := libvirtPlugin(t, good)
	with := func(pairs ...string) *plugin {
		p.params = good
		return p.set(pairs...)
	}
	private, public := libvirtd.NewSSHKey()
	name, key, _ := strings.Cut(good["known_hosts"], " ")
	for _, lines := range []string{good["known_hosts"], "# a comment\r\n\r\n" + knownhosts.HashHostname(name) + " " + strings.TrimSpace(key) + "\r\n"} {
		with("known_hosts=" + lines).check("off").reads(sdk.Running)
	}
	for _, lines := range []string{knownhosts.Line([]string{host.SSHAddress()}, public), "kvm2.example.com " + key, good["known_hosts"] + "@revoked * " + key} {
		with("known_hosts="+lines).run("off").fatal("host key SHA256:", "is not trusted", name)
	}
	with("known_hosts=").run("off").fatal("set known_hosts")
	with("known_hosts="+good["known_hosts"]+key).run("off").fatal(`"known_hosts"`, "line 2")
	with("key="+private).run("off").fatal("refused the login", "authorized_keys")
	with("key="+key).run("off").fatal(`"key"`, "private key")
	with("hosts="+good["hosts"]+"-absent").run("off").retried("socket does not open", "allows forwarding")
	host.wantActive(domain, true)
}
