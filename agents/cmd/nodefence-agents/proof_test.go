package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/ovirtmock"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/devices/snmpmock"
)

// startPDU has the machine in outlet 3.
func startPDU(t *testing.T, program string, machine *devices.Fake) (*plugin, *snmpmock.Device) {
	need(t, "fence-agents", "snmp")
	pdu, err := snmpmock.Start(snmpmock.RackPDU, 3, machine)
	must(t, err)
	t.Cleanup(pdu.Close)
	host, port, _ := net.SplitHostPort(pdu.Address())
	return newPlugin(t, program, map[string]string{
		"ip": host, "ipport": port, "snmp_version": "2c", "community": devices.Password, "plug": "3", "power_wait": "0", "shell_timeout": "60",
	}), pdu
}

func TestAnOutletThatDoesNotExistIsNeverOff(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"fence_apc_snmp", "fence_tripplite_snmp", "fence_ipdu", "fence_emerson", "fence_ibmblade", "fence_intelmodular"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			p, _ := startPDU(t, program, newMachine())
			p.set("plug=9").run("off").retried("neither on nor off", "No Such Instance", "check that plug").changed(false)
		})
	}
}

func TestATrueOutletIsProof(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, pdu := startPDU(t, "fence_apc_snmp", machine)
	pdu.SetState(4)
	p.check("off").retried(`neither on nor off, but "4"`)
	pdu.SetState(0)
	p.run("off").reads(sdk.Stopped).changed(true)
	p.kill()
	p.check("off").reads(sdk.Stopped)
	same(t, "commands", machine.Actions(), "off")
}

func TestAnUnknownProgramsOffCountsOnlyAfterOurOwn(t *testing.T) {
	t.Parallel()
	p, read := startScript(t, withStatus, keepsAState)
	device := func(state string) { setScriptState(t, p, state) }
	p.set("plug=7").check("off").reads(sdk.Running)
	device("off")
	p.check("off").retried("no proof", "did not switch it off", "kubectl nodefence confirm node1")
	p.run("status").retried("no proof")
	p.run("off").retried("no proof").changed(false).expect(!strings.Contains(read("calls"), "off"), "no command")

	p.run("on").reads(sdk.Running).changed(true)
	off := p.run("off").reads(sdk.Stopped)
	p.nextJob(off).set("delay=1ms").check("off").reads(sdk.Stopped)
	p.run("off").reads(sdk.Stopped).changed(false)
	p.set("plug=8").check("off").retried("no proof")

	// The Job of the off may outlive an on.
	p.set("plug=7").check("off").reads(sdk.Stopped)
	other := newPlugin(t, p.agent, p.params)
	other.env = p.env
	p.outputs = other.nextJob(off).run("on").reads(sdk.Running).changed(true).Outputs
	device("off")
	p.check("off").retried("no proof")

	device("on")
	p.run("off").reads(sdk.Stopped)
	device("on")
	p.check("off").reads(sdk.Running)
	device("off")
	p.check("off").retried("no proof")
}

func setScriptState(t *testing.T, p *plugin, state string) {
	dir := filepath.SplitList(strings.TrimPrefix(p.env[0], "PATH="))[0]
	must(t, os.WriteFile(filepath.Join(dir, "state"), []byte(state), 0o600))
}

func TestADummysMissingFileIsNoProof(t *testing.T) {
	t.Parallel()
	need(t, "fence-agents")
	newPlugin(t, "fence_dummy", map[string]string{"status_file": filepath.Join(t.TempDir(), "missing")}).run("off").retried("no proof")
}

func TestAMessageInASlotIsProofOnlyOnTrust(t *testing.T) {
	t.Parallel()
	p, _ := startScriptAs(t, "fence_sbd", withStatus, keepsAState)
	p.runOut("off", "trust_exit_code=true").retried("in the node's slot")
	p.set("trust_exit_code=true").check("off").reads(sdk.Stopped).inferred(true)
	p.kill()
	p.check("off").retried("did not switch it off")
}

func TestAGuestThatVirshDoesNotCallRunningIsNotYetOff(t *testing.T) {
	t.Parallel()
	need(t, "fence-agents")
	ssh := filepath.Join(t.TempDir(), "ssh")
	must(t, writeProgram(t, ssh, `#!/bin/sh
printf 'password: '; read -r _
while printf '[EXPECT]# ' && read -r _ verb _; do
	case $verb in
	domstate) cat "$0.state"; echo ;;
	destroy) echo 'shut off' >"$0.state" ;;
	'') exit ;;
	esac
done
`))
	guest := func(state string) { must(t, os.WriteFile(ssh+".state", []byte(state+"\n"), 0o600)) }
	p := newPlugin(t, "fence_virsh", map[string]string{
		"ip": devices.Loopback, "ssh_path": ssh, "username": "root", "password": devices.Password, "plug": "guest", "login_timeout": "60", "shell_timeout": "60",
	})
	guest("bash: virsh: command not found")
	p.check("off").retried("no proof")

	guest("running")
	p.onProceed = func() error { guest("pmsuspended"); return nil }
	p.run("off").retried("sent no command")
	p.onProceed = nil

	guest("running")
	p.run("off").reads(sdk.Stopped)
	guest("in shutdown")
	p.check("off").retried("no proof", "shutting down")
}

func TestOVirtMustSayThatTheOneVMIsDown(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, engine := startOVirt(t, machine)
	engine.SetQuirks(ovirtmock.Quirks{NoStatus: true})
	p.run("off").retried("no proof")
	engine.SetQuirks(ovirtmock.Quirks{})
	machine.Crash()
	p.set("quiet=true").check("off").reads(sdk.Stopped)
	engine.AddVM("node1", devices.NewFake("node1", otherUUID))
	p.check("off").retried("no proof", "several VMs")
	machine.Restore()
	p.run("off").fatal("several VMs", "would switch the first off").changed(false)
}

func TestASuspendedVMIsNotOff(t *testing.T) {
	t.Parallel()
	need(t, "fence-agents")
	const ticket = "a-sessions-token"
	for program, c := range map[string]struct {
		params                []string
		login, off, suspended string
	}{
		"fence_pve": {
			[]string{"pve_node=host1"}, `{"data":{"ticket":%q,"CSRFPreventionToken":"t"}}`,
			`{"data":{"status":"stopped"}}`, `{"data":{"status":"stopped","lock":"suspended"}}`,
		},
		"fence_vmware_rest": {
			nil, `{"value":%q}`,
			`{"value":[{"vm":"vm-1","power_state":"POWERED_OFF"}]}`, `{"value":[{"vm":"vm-1","power_state":"SUSPENDED"}]}`,
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			var vm atomic.Pointer[string]
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					fmt.Fprint(w, *vm.Load())
				} else {
					fmt.Fprintf(w, c.login, ticket)
				}
			})
			p := newPlugin(t, program, map[string]string{
				"ip": server.Host(), "ipport": fmt.Sprint(server.Port()), "ssl_insecure": "true", "plug": "100",
				"username": devices.Username, "password": devices.Password, "shell_timeout": "60",
			}).set(c.params...)
			vm.Store(&c.suspended)
			p.run("off").retried("no proof", "the VM is")
			vm.Store(&c.off)
			p.check("off").reads(sdk.Stopped)
			p.neverSaid(ticket)
		})
	}
}

func TestFenceRedfishPicksNoSystemAmongSeveral(t *testing.T) {
	t.Parallel()
	need(t, "fence-agents")
	for _, machines := range [][]devices.Machine{{newMachine()}, {newMachine(), devices.NewFake("node2", otherUUID)}} {
		bmc, err := redfishmock.Start("", machines...)
		must(t, err)
		t.Cleanup(bmc.Close)
		p := newPlugin(t, "fence_redfish", map[string]string{
			"ip": bmc.Host(), "ipport": strconv.Itoa(bmc.Port()), "ssl_insecure": "true", "username": devices.Username, "password": devices.Password,
		})
		if len(machines) > 1 {
			p.run("off").retried("several systems", "systems_uri").changed(false)
			p.set("systems_uri=/redfish/v1/Systems/1")
		}
		p.check("off").reads(sdk.Running)
	}
}
