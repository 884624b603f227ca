//go:build vms

// Package vms_test runs the shipped images under real kubelets, in QEMU guests. See docs/lab.md.
package vms_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/tools"
)

// insideVariable marks the second run of this program, inside the network namespace.
const insideVariable = "NODEFENCE_VMS_INSIDE"

var (
	root, _ = filepath.Abs("../..")
	// work holds the prepared disk, which the next run reuses if nothing in it has changed, and the logs.
	work    = filepath.Join(root, ".lab", "vms")
	logs    = filepath.Join(work, "logs")
	cluster *Cluster
)

func TestMain(m *testing.M) {
	log.SetFlags(log.Ltime)
	ctx, start := context.Background(), outside
	if os.Getenv(insideVariable) != "" {
		start = func(ctx context.Context) error { return inside(ctx, m) }
	}
	if err := start(ctx); err != nil {
		log.Fatalf("%v\nthe logs are in %s", err, logs)
	}
}

// outside does all that needs the network, and then starts again in a namespace that has none.
func outside(ctx context.Context) error {
	if err := tools.InstallDebian(ctx, "qemu-system-x86", "e2fsprogs", "iproute2", "openipmi", "libvirt-daemon", "libwrap0"); err != nil {
		return err
	}
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl", "helm", "sshd"} {
		if _, err := tools.Path(ctx, name); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(logs), os.MkdirAll(logs, 0o750)); err != nil {
		return err
	}
	archives, err := buildImages(ctx)
	if err != nil {
		return err
	}
	if err := prepareDisk(ctx, archives); err != nil {
		return err
	}
	again := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), insideVariable+"=1", "NO_PROXY=*"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		again.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return again.Run()
}

func inside(ctx context.Context, m *testing.M) (err error) {
	if err := makeNetwork(ctx); err != nil {
		return err
	}
	cluster = &Cluster{}
	defer cluster.Stop()
	if err := cluster.Start(ctx); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("a test failed")
	}
	return nil
}

// makeNetwork joins one tap per guest to a bridge. There is no default route. The taps have an owner, so that a QEMU
// that libvirt starts without privileges can open them.
func makeNetwork(ctx context.Context) error {
	script := "link set lo up\nlink add bridge0 type bridge\naddress add " + hostAddress + "/24 dev bridge0\nlink set bridge0 up\n"
	for number := 1; number <= guestCount; number++ {
		script += fmt.Sprintf("tuntap add tap%d mode tap user 0\nlink set tap%[1]d master bridge0 up\nroute add 10.244.%[1]d.0/24 via 192.168.77.1%[1]d\n", number)
	}
	return ip(ctx, script)
}

func ip(ctx context.Context, script string) error {
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(script)
	_, err := command.Output(cmd)
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
