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
	d.redfish = lazyDevice(l, func() (*redfishmock.BMC, error) {
		bmc, err := redfishmock.Start(ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return bmc, d.outage.add(webSwitch(bmc))
	})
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
	d.oVirt = lazyDevice(l, func() (*ovirtmock.Engine, error) {
		if err := install(ctx, "fence_rhevm"); err != nil {
			return nil, err
		}
		engine, err := ovirtmock.Start(ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return engine, d.outage.add(webSwitch(engine))
	})
	d.libvirt = lazyDevice(l, func() (*libvirtd.Simulator, error) {
		host, err := libvirtd.Simulate(ctx, ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return host, d.outage.add(webSwitch(host))
	})
	d.proxmox = lazyDevice(l, func() (*proxmoxmock.Cluster, error) {
		cluster, err := proxmoxmock.Start(ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return cluster, d.outage.add(webSwitch(cluster))
	})
	d.strip = lazyDevice(l, func() (*powerstrip.Strip, error) {
		strip, err := powerstrip.Start(ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return strip, d.outage.add(webSwitch(strip))
	})
	d.ec2 = lazyDevice(l, func() (*ec2mock.Region, error) {
		if err := install(ctx, "fence_aws"); err != nil {
			return nil, err
		}
		region, err := ec2mock.Start(ip, n.Machine)
		if err != nil {
			return nil, err
		}
		return region, d.outage.add(webSwitch(region))
	})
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
