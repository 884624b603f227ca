package agentparams_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

func listing(t *testing.T, name, value string) sdk.Params {
	spec := sdk.Spec{Params: []sdk.Param{{Name: name, Type: sdk.List}, {Name: "certificate"}, {Name: "known_hosts"}}}
	params, err := spec.Bind(map[string]string{name: value, "certificate": "set", "known_hosts": "set"})
	if err != nil {
		t.Fatal(err)
	}
	return params
}

func TestProxmoxServers(t *testing.T) {
	for servers, want := range map[string]string{
		"pve1, pve2:443 fd00::1":            "[https://pve1:8006 https://pve2:443 https://[fd00::1]:8006]",
		"https://pve1:8006/api2/json":       "[https://pve1:8006]",
		"https://pve1:8006/#v1:0:18:4:::::": "[https://pve1:8006]",
		"https://proxy.example.com":         "[https://proxy.example.com]",
		"pve1;pve2":                         "write a host",
		",":                                 "at least one",
	} {
		if got := fmt.Sprint(agentparams.ProxmoxServers(listing(t, "servers", servers))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", servers, got, want)
		}
	}
}

func TestLibvirtHosts(t *testing.T) {
	for hosts, want := range map[string]string{
		"qemu://kvm1/system qemu+tls://[fd00::1]:1/system/": "[{kvm1:16514 qemu:///system  []} {[fd00::1]:1 qemu:///system  []}]",
		"qemu+ssh://me@kvm1/system":                         "[{kvm1:22 qemu:///system me [/run/libvirt/libvirt-sock /run/libvirt/virtqemud-sock]}]",
		"xen+ssh://me@kvm1:2222/system?socket=/s":           "[{kvm1:2222 xen:///system me [/s]}]",
		"kvm1":                                   "in URI 1, write qemu+ssh://",
		"qemu:///system":                         "write qemu+ssh://",
		"qemu://kvm1":                            "write qemu+ssh://",
		"qemu://kvm1/system,qemu+tcp://k/system": "in URI 2, use +ssh or +tls",
		"qemu+ssh://kvm1/system":                 "name the user",
		"qemu+ssh://me:hunter2@kvm1/system":      "take the password out",
		"qemu+ssh://me@kvm1/system?no_verify=1":  "take out every option",
		"qemu://a/system;qemu://b/system":        "with commas",
		"qemu://kvm1/system qemu://KVM1/system":  "list each host once",
	} {
		if got := fmt.Sprint(agentparams.LibvirtHosts(listing(t, "hosts", hosts))); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", hosts, got, want)
		}
	}
}
