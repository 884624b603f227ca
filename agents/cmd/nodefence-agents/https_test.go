package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices"
)

// eachHTTPSAgent passes the name of the parameter that holds the address.
func eachHTTPSAgent(t *testing.T, test func(t *testing.T, p *plugin, device *devices.HTTPS, address string)) {
	t.Parallel()
	t.Run("redfish", func(t *testing.T) {
		t.Parallel()
		p, bmc := startRedfish(t, newMachine())
		test(t, p, bmc.HTTPS, "address")
	})
	t.Run("vsphere", func(t *testing.T) {
		t.Parallel()
		p, vcenter := startVSphere(t, newMachine())
		test(t, p, vcenter.HTTPS, "server")
	})
	t.Run("proxmox", func(t *testing.T) {
		t.Parallel()
		p, cluster := startProxmox(t, newMachine())
		test(t, p, cluster.HTTPS, "servers")
	})
}

func serve(t *testing.T, handler http.HandlerFunc) *devices.HTTPS {
	server, err := devices.ServeHTTPS("", handler)
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

func TestCertificatesAreCheckedUnlessInsecure(t *testing.T) {
	eachHTTPSAgent(t, func(t *testing.T, p *plugin, device *devices.HTTPS, _ string) {
		other := serve(t, http.NotFound)
		file := filepath.Join(t.TempDir(), "ca.pem")
		must(t, os.WriteFile(file, []byte(device.CA()), 0o600))
		trusting := func(pairs ...string) outcome {
			return p.set("ca=", "thumbprint=", "insecure=").set(pairs...).check("off")
		}
		trusting().fatal("is not trusted", "set ca", "thumbprint="+device.Thumbprint(), "insecure=true")
		trusting("insecure=false").fatal("is not trusted")
		trusting("ca=" + other.CA()).fatal("is not trusted")
		trusting("thumbprint="+other.Thumbprint()).fatal(device.Thumbprint(), "correct thumbprint")
		trusting("thumbprint="+other.Thumbprint(), "insecure=true").fatal("correct thumbprint")
		trusting("thumbprint=12").fatal(`"thumbprint"`, "SHA-256")
		trusting("ca=nonsense").fatal(`"ca"`, "BEGIN CERTIFICATE")
		trusting("ca="+file+".missing").fatal(`"ca"`, "give the PEM itself", "in the image")
		for _, good := range []string{"ca=" + device.CA(), "ca=" + file, "thumbprint=" + strings.ToLower(device.Thumbprint()), "insecure=true"} {
			trusting(good).reads(sdk.Running)
		}
	})
}

func TestAnUnreachableDeviceIsNeverOff(t *testing.T) {
	eachHTTPSAgent(t, func(_ *testing.T, p *plugin, device *devices.HTTPS, address string) {
		p.run("off").reads(sdk.Stopped)
		device.SetUnreachable(true)
		p.check("off").retried("cannot reach "+device.Address(), "check "+address)
		p.run("off").retried("cannot reach").changed(false)
		device.SetUnreachable(false)
		device.SetLatency(patience)
		p.runOut("off", "did not answer in time").retried("check " + address)
		device.SetLatency(0)
		p.check("off").reads(sdk.Stopped)
	})
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	eachHTTPSAgent(t, func(_ *testing.T, p *plugin, device *devices.HTTPS, address string) {
		for _, good := range []string{device.Address(), device.URL(), device.URL() + "/", " " + device.Address() + " "} {
			p.set(address + "=" + good).check("off").reads(sdk.Running)
		}
		p.set(address+"=http://"+device.Address()).check("off").fatal(address, "password in the clear")
		p.set(address+"=ftp://"+device.Address()).check("off").fatal(address, "write a host")
		p.set(address+"=https://user:"+devices.Password+"@"+device.Address()).check("off").fatal(address, "take the login out")
		p.set(address + "=").check("off").fatal(`needs the parameter "` + address)
	})
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	eachHTTPSAgent(t, func(t *testing.T, p *plugin, _ *devices.HTTPS, address string) {
		endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for spaces, err := []byte(strings.Repeat(" ", 1<<16)), error(nil); err == nil; {
				_, err = w.Write(spaces)
			}
		})
		limit := map[string]string{"redfish": "1 MiB", "vsphere": "32 MiB", "proxmox": "16 MiB"}[p.agent]
		p.set(address+"="+endless.Address(), "thumbprint=", "insecure=true").check("off").retried("more than "+limit, address)
	})
}

func TestSomeOtherWebServerIsNamedAsSuch(t *testing.T) {
	eachHTTPSAgent(t, func(t *testing.T, p *plugin, _ *devices.HTTPS, address string) {
		page := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Welcome</html>")) })
		for _, server := range []*devices.HTTPS{page, serve(t, http.NotFound)} {
			p.set(address+"="+server.Address(), "thumbprint=", "insecure=true").check("off").retried(server.Address(), "check "+address)
		}
	})
}

func TestTheLoginFollowsNoRedirectToAnotherHost(t *testing.T) {
	eachHTTPSAgent(t, func(t *testing.T, p *plugin, _ *devices.HTTPS, address string) {
		var reached atomic.Bool
		elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL()+r.URL.Path, http.StatusTemporaryRedirect)
		})
		o := p.set(address+"="+front.Address(), "thumbprint=", "insecure=true").check("off")
		o.expect(o.err != nil && !reached.Load(), "an error, and no request to the other host").says(address)
	})
}
