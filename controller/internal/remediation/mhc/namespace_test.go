//go:build capi

package mhc_test

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/nodefence/nodefence/internal/tools"
)

// insideVariable marks the second run of this program, inside the network namespace.
const insideVariable = "NODEFENCE_CAPI_INSIDE"

// inOwnNetwork reports whether the test is in a network namespace that has only loopback. If not, it runs the test again
// in one. Cluster API's webhook server listens on every interface, and has no flag for its address.
func inOwnNetwork(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		interfaces, err := net.Interfaces()
		must(t, err)
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 {
				t.Fatalf("%s is up, so this is no new network namespace: unset %s", i.Name, insideVariable)
			}
		}
		must(t, exec.CommandContext(t.Context(), "ip", "link", "set", "lo", "up").Run())
		return true
	}
	// Nothing can be downloaded in there.
	must(t, tools.InstallDebian(t.Context(), "iproute2"))
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "helm"} {
		_, err := tools.Path(t.Context(), name)
		must(t, err)
	}
	must(t, exec.CommandContext(t.Context(), "go", "mod", "download").Run())

	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		again.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	must(t, again.Run())
	return false
}
