package lab

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab/devices/ec2mock"
	"github.com/nodefence/nodefence/test/lab/devices/ipmisim"
	"github.com/nodefence/nodefence/test/lab/devices/libvirtd"
	"github.com/nodefence/nodefence/test/lab/devices/ovirtmock"
	"github.com/nodefence/nodefence/test/lab/devices/powerstrip"
	"github.com/nodefence/nodefence/test/lab/devices/proxmoxmock"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/devices/vspheresim"
)

// nodeDevices start on first use, so that a node without any costs nothing.
type nodeDevices struct {
	redfish     func() (*redfishmock.BMC, error)
	ipmi        func() (*ipmisim.BMC, error)
	oVirt       func() (*ovirtmock.Engine, error)
	libvirt     func() (*libvirtd.Simulator, error)
	proxmox     func() (*proxmoxmock.Cluster, error)
	vm          func() (*vspheresim.VM, error)
	strip       func() (*powerstrip.Strip, error)
	ec2         func() (*ec2mock.Region, error)
	outage      outage
	hostCrashed atomic.Bool
}

func newNodeDevices(n *Node) *nodeDevices {
	l, ctx, d := n.lab, context.Background(), &nodeDevices{}
	ip := l.options.ControlPlane.Address
	d.redfish = webDevice(l, &d.outage, func() (*redfishmock.BMC, error) { return redfishmock.Start(ip, n.Machine) })
	d.ipmi = lazyDevice(l, func() (*ipmisim.BMC, error) {
		if err := install(ctx, "fence_ipmilan", "ipmitool", "ipmi_sim"); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, Patience)
		defer cancel()
		bmc, err := ipmisim.Start(ctx, ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return bmc, d.outage.add(ipmiSwitch(bmc.SetUnreachable))
	})
	d.oVirt = webDevice(l, &d.outage, func() (*ovirtmock.Engine, error) { return ovirtmock.Start(ip, n.Machine) }, "fence_rhevm")
	d.libvirt = webDevice(l, &d.outage, func() (*libvirtd.Simulator, error) { return libvirtd.Simulate(ctx, ip, n.Machine) })
	d.proxmox = webDevice(l, &d.outage, func() (*proxmoxmock.Cluster, error) { return proxmoxmock.Start(ip, n.Machine) })
	d.strip = webDevice(l, &d.outage, func() (*powerstrip.Strip, error) { return powerstrip.Start(ip, n.Machine) })
	d.ec2 = webDevice(l, &d.outage, func() (*ec2mock.Region, error) { return ec2mock.Start(ip, n.Machine) }, "fence_aws")
	d.vm = sync.OnceValues(func() (*vspheresim.VM, error) {
		vCenter, err := l.VCenter()
		if err != nil {
			return nil, err
		}
		vm, err := vCenter.AddVM(ctx, n.Machine, vspheresim.Placement{})
		if err != nil {
			return nil, err
		}
		return vm, d.outage.add(l.vCenterSwitch(vCenter))
	})
	return d
}

type switchable interface {
	SetUnreachable(bool)
	Close()
}

// webDevice is a lazyDevice that runs in this process, and is part of an outage. It first installs what its agent needs.
func webDevice[D switchable](l *Lab, o *outage, start func() (D, error), needs ...string) func() (D, error) {
	return lazyDevice(l, func() (device D, err error) {
		if err = install(context.Background(), needs...); err != nil {
			return device, err
		}
		if device, err = start(); err != nil {
			return device, err
		}
		return device, o.add(func(unreachable bool) error {
			device.SetUnreachable(unreachable)
			return nil
		})
	})
}

func lazyVCenter(l *Lab) func() (*vspheresim.VCenter, error) {
	return lazyDevice(l, func() (*vspheresim.VCenter, error) {
		return vspheresim.Start(context.Background(), l.options.ControlPlane.Address)
	})
}

// lazyDevice starts a device when it is first asked for, and closes it with the lab. A start that failed is tried again.
func lazyDevice[D interface{ Close() }](l *Lab, start func() (D, error)) func() (D, error) {
	var mu sync.Mutex
	var device D
	var started bool
	return func() (_ D, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !started {
			if device, err = start(); err == nil {
				started = true
				l.onStop(device.Close)
			}
		}
		return device, err
	}
}

func install(ctx context.Context, names ...string) error {
	for _, name := range names {
		if _, err := tools.Path(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// VCenter returns the lab's one vCenter simulator.
func (l *Lab) VCenter() (*vspheresim.VCenter, error) { return l.vCenter() }

// Redfish returns the machine's Redfish BMC.
func (n *Node) Redfish() (*redfishmock.BMC, error) { return n.devices.redfish() }

// IPMI returns the machine's IPMI BMC, and installs ipmi_sim, ipmitool and the ClusterLabs agents if need be.
func (n *Node) IPMI() (*ipmisim.BMC, error) { return n.devices.ipmi() }

// OVirt returns an oVirt engine that manages the machine, and installs the ClusterLabs agents if need be.
func (n *Node) OVirt() (*ovirtmock.Engine, error) { return n.devices.oVirt() }

// Libvirt returns a libvirt host that has the machine as a domain, and installs libvirt's daemon and sshd if need be.
func (n *Node) Libvirt() (*libvirtd.Simulator, error) { return n.devices.libvirt() }

// Proxmox returns a Proxmox cluster that has the machine as a VM.
func (n *Node) Proxmox() (*proxmoxmock.Cluster, error) { return n.devices.proxmox() }

// Strip returns a power strip with the machine in outlet 1.
func (n *Node) Strip() (*powerstrip.Strip, error) { return n.devices.strip() }

// VM returns the machine as vCenter shows it, on an ESXi host of its own.
func (n *Node) VM() (*vspheresim.VM, error) { return n.devices.vm() }

// CrashHost crashes the node's ESXi host, and the node with it. vSphere HA reports the host as down.
func (n *Node) CrashHost() error {
	vm, err := n.VM()
	if err == nil {
		n.devices.hostCrashed.Store(true)
		vm.CrashHost(vspheresim.HostDown)
	}
	return err
}

// Restore ends a crash, a hang, a cut, an isolation, a wedge and a CrashHost, and records no power command.
func (n *Node) Restore() {
	if n.devices.hostCrashed.Swap(false) {
		vm, _ := n.VM() // CrashHost has made it
		vm.RestoreHost()
	}
	n.Kubelet.SetWedged(false)
	n.Machine.Restore()
}
