package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/ovirtmock"
)

func TestIPMIFailuresNameTheFix(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, bmc := startIPMI(t, machine)
	p.set("password=not-the-password").run("off").retried("fence_ipmilan status exited with 1", "username, password")
	p.neverSaid("not-the-password")
	p.params = bmc.Params()
	p.set("ipport=many").run("off").fatal(`"ipport"`, "whole number")
	p.params = bmc.Params()
	p.set("ip=").run("off").fatal("You have to enter fence address", "correct the method's parameters")
	p.params = bmc.Params()
	p.set("ipmitool_path=/nowhere/ipmitool").run("off").fatal("add what is missing to the image")
	p.params = bmc.Params()
	must(t, bmc.SetUnreachable(t.Context(), true))
	p.set("power_timeout=1").run("off").retried("check ip, ipport")
	same(t, "commands", machine.Actions())
}

func TestAnAddressCannotCarryACommand(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, bmc := startIPMI(t, machine)
	p.set("ip=" + devices.Loopback + " chassis power off").check("status").fatal(`"ip" holds white space`)
	p.params = bmc.Params()
	p.set("ip=", "port_as_ip=true", "plug="+devices.Loopback+" chassis power off").check("status").fatal(`"plug" holds white space`)
	p.params = bmc.Params()
	p.set("username=fencer\naction=off").check("status").fatal(`"username" holds a line break`)
	same(t, "commands", machine.Actions())
}

func TestOVirtFailuresNameTheFix(t *testing.T) {
	t.Parallel()
	machine := newMachine()
	p, engine := startOVirt(t, machine)
	good := p.params
	// Passed on as it is, ssl_insecure=false would switch the check off.
	p.set("ssl=true", "ssl_insecure=false").run("off").retried("certificate", "ssl_insecure=true")
	p.set("ssl=", "ssl_insecure=").run("off").retried("certificate") // and not plain HTTP
	p.params = good
	p.set("plug=node2").run("off").retried("check plug")
	p.set("plug=node1,node2").run("off").fatal("names several")
	p.params = good
	engine.SetQuirks(ovirtmock.Quirks{EchoPassword: true})
	p.set("password=not-the-password", "verbose=true").run("off").retried("check username and password")
	eventually(t, "the program's log has arrived", func() bool { return strings.Contains(p.transcript(), "for password [redacted]") })
	p.neverSaid("not-the-password")
	p.params = good
	engine.SetUnreachable(true)
	p.run("off").retried("check ip, ipport")
	same(t, "commands", machine.Actions())
}

func TestValuesReachTheProgramAsTyped(t *testing.T) {
	t.Parallel()
	p, engine := startOVirt(t, newMachine())
	marker := filepath.Join(t.TempDir(), "ran")
	for _, password := range []string{"$(touch " + marker + ")`touch " + marker + "`", `"quoted"`, " spaces at the ends ", `a=b #c\'d`} {
		engine.AddLogin("user@internal", password)
		p.set("username=user@internal", "password="+password).check("off").reads(sdk.Running)
		p.neverSaid(password)
	}
	p.set("password=pässwörd").check("off").fatal("only ASCII")
	p.neverSaid("ä", `\xe4`)
	if _, err := os.Stat(marker); err == nil {
		t.Error("a password was run as a command")
	}
}

func TestOldParameterNamesWork(t *testing.T) {
	t.Parallel()
	p, engine := startOVirt(t, newMachine())
	p.params = map[string]string{
		"ipaddr": engine.Host(), "ipport": fmt.Sprint(engine.Port()), "login": devices.Username, "passwd": devices.Password,
		"port": "node1", "ssl": "true", "ssl-insecure": "yes", "disable-http-filter": "true", "shell_timeout": "1m",
	}
	p.check("off").reads(sdk.Running)
}
