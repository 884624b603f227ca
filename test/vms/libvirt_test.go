//go:build vms

package vms_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"testing"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/libvirtd"
)

// The domain's name is not the node's, so only its UUID can lead to it. QEMU opens the tap itself, since libvirt
// would set it up again, which an ordinary user may not.
const domainXML = `<domain type="qemu" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0">
<name>vm%[1]d</name><uuid>%[2]s</uuid><memory unit="MiB">1536</memory><features><acpi/></features>
<os><type arch="x86_64">hvm</type><kernel>%[3]s</kernel><initrd>%[4]s</initrd><cmdline>%[5]s</cmdline></os>
<devices>
  <disk type="file"><driver type="raw" cache="unsafe"/><source file="%[6]s"/><target dev="vda"/></disk>
  <disk type="file"><driver type="raw"/><source file="%[7]s"/><target dev="vdb"/><readonly/></disk>
  <disk type="file"><driver type="raw" cache="unsafe"/><source file="%[8]s"/><target dev="vdc"/><shareable/></disk>
  <serial type="file"><source path="%[9]s" append="on"/></serial><serial type="null"/>
  <controller type="usb" model="none"/><memballoon model="none"/>
</devices>
<qemu:commandline>
  <qemu:arg value="-netdev"/><qemu:arg value="tap,id=net,ifname=tap%[1]d,script=no,downscript=no"/>
  <qemu:arg value="-device"/><qemu:arg value="virtio-net-pci,netdev=net,romfile=,addr=0x10,mac=52:54:00:77:00:%02[1]x"/>
</qemu:commandline></domain>`

const libvirtPolicy = `
apiVersion: v1
kind: Secret
metadata: {name: libvirt-login, namespace: ` + lab.Namespace + `}
stringData: {hosts: %q, key: %q, known_hosts: %q}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: libvirt}
spec:
  selector: {matchLabels: {kubernetes.io/hostname: %s}}
  trigger: {when: "!node.ready || lease.stale", for: 30s}
  steps:
  - {name: power, agent: libvirt, action: reboot, secretName: libvirt-login}
  - {name: release, agent: out-of-service}
`

func TestLibvirtDestroysAndStartsAGuest(t *testing.T) {
	s, ctx := newStory(t, false), t.Context()
	host, domain := s.moveToLibvirt()
	params := host.SSHParams()
	must(t, cluster.apply(ctx, fmt.Sprintf(statefulSet, "store", sleepImage, s.Name())))
	s.awaitPod("store", true)
	must(t, cluster.apply(ctx, fmt.Sprintf(libvirtPolicy, params["hosts"], params["key"], params["known_hosts"], s.Name())))
	cluster.removeAfter(t, &v1alpha1.FencePolicy{}, "", "libvirt")
	history, boot := watchDomain(t, host), s.bootID(ctx)

	s.failedAt = time.Now()
	log.Print(s.Name(), " is paused")
	must(t, host.DomainSuspend(domain))
	s.awaitFence("release the node", func(status v1alpha1.NodeFenceStatus) bool { return status.ReleasedAt != nil })
	replacement := s.awaitPod("store", false)
	s.awaitFence("recover", func(status v1alpha1.NodeFenceStatus) bool { return status.Phase == v1alpha1.PhaseRecovered })

	if len(history) != 2 {
		t.Fatalf("libvirt reports %d stops and starts, want one of each", len(history))
	}
	stop, start, status := <-history, <-history, s.fence.Status
	if stop.Event != int32(virt.DomainEventStopped) || stop.Detail != int32(virt.DomainEventStoppedDestroyed) || start.Detail != int32(virt.DomainEventStartedBooted) {
		t.Errorf("libvirt reports %+v and %+v, want destroyed and booted", stop, start)
	}
	if status.Proof != v1alpha1.ProofObserved || status.ReleasedAt.Time.Before(stop.at) || s.bootID(ctx) == boot {
		t.Errorf("want observed proof, a release after the stop at %v, and a boot other than %s: %+v", stop.at, boot, status)
	}
	t.Logf("from the pause: destroyed %v, released %v, started %v, pod Running elsewhere %v, recovered %v", s.sinceFault(stop.at),
		s.sinceFault(status.ReleasedAt.Time), s.sinceFault(start.at), s.sinceFault(replacement.runningAt), s.sinceFault(status.EndedAt.Time))
}

// moveToLibvirt has a daemon run the guest from the same disk, until the test ends.
func (s *story) moveToLibvirt() (*libvirtd.Daemon, virt.Domain) {
	t, ctx := s.t, s.t.Context()
	host, err := libvirtd.Start(ctx, libvirtd.Options{IP: hostAddress, QEMU: true})
	must(t, err)
	t.Cleanup(func() {
		host.Close()
		s.awaitBoot(context.Background(), s.Restore)
	})
	domain, err := host.DomainDefineXML(fmt.Sprintf(domainXML, s.number, s.uuid, kernel, initramfs, kernelOptions+s.variables(),
		s.disk, s.config, sharedDisk, filepath.Join(logs, s.Name()+".log")))
	must(t, err)
	must(t, s.run(ctx, "sync"))
	s.Crash()
	s.awaitBoot(ctx, func() { must(t, host.DomainCreate(domain)) })
	return host, domain
}

func (s *story) bootID(ctx context.Context) string {
	var node corev1.Node
	must(s.t, cluster.Get(ctx, client.ObjectKey{Name: s.Name()}, &node))
	return node.Status.NodeInfo.BootID
}

func (s *story) awaitBoot(ctx context.Context, start func()) {
	last := s.bootID(ctx)
	start()
	must(s.t, await(ctx, s.Name()+" to boot", func(ctx context.Context) error {
		if s.bootID(ctx) == last {
			return errors.New("its Node shows the last boot")
		}
		return cluster.nodesAreWell(ctx)
	}))
}

type domainEvent struct {
	virt.DomainEventLifecycleMsg
	at time.Time
}

// watchDomain collects the daemon's own account of stops and starts.
func watchDomain(t *testing.T, host *libvirtd.Daemon) <-chan domainEvent {
	events, err := host.LifecycleEvents(t.Context())
	must(t, err)
	history := make(chan domainEvent, 16)
	go func() {
		for e := range events {
			if kind := virt.DomainEventType(e.Event); kind == virt.DomainEventStopped || kind == virt.DomainEventStarted {
				history <- domainEvent{e, time.Now()}
			}
		}
	}()
	return history
}
