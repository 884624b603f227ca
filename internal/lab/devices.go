package lab

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/nodefence/nodefence/internal/lab/devices/ipmisim"
	"github.com/nodefence/nodefence/internal/lab/devices/ovirtmock"
	"github.com/nodefence/nodefence/internal/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/internal/lab/devices/vspheresim"
	"github.com/nodefence/nodefence/internal/lab/programs"
)

// nodeDevices start on first use, so that a node without any costs nothing.
type nodeDevices struct {
	redfish     func() (*redfishmock.BMC, error)
	ipmi        func() (*ipmisim.BMC, error)
	oVirt       func() (*ovirtmock.Engine, error)
	vm          func() (*vspheresim.VM, error)
	hostCrashed atomic.Bool
}

func newNodeDevices(n *Node) *nodeDevices {
	l, ctx := n.lab, context.Background()
	ip := l.options.ControlPlane.Address
	return &nodeDevices{
		redfish: lazyDevice(l, func() (*redfishmock.BMC, error) { return redfishmock.Start(ip, n.Machine) }),
		ipmi: lazyDevice(l, func() (*ipmisim.BMC, error) {
			if err := install(ctx, "fence_ipmilan", "ipmitool", "ipmi_sim"); err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(ctx, Patience)
			defer cancel()
			return ipmisim.Start(ctx, ip, n.Machine)
		}),
		oVirt: lazyDevice(l, func() (*ovirtmock.Engine, error) {
			if err := install(ctx, "fence_rhevm"); err != nil {
				return nil, err
			}
			return ovirtmock.Start(ip, n.Machine)
		}),
		vm: sync.OnceValues(func() (*vspheresim.VM, error) {
			vCenter, err := l.VCenter()
			if err != nil {
				return nil, err
			}
			return vCenter.AddVM(ctx, n.Machine, vspheresim.Placement{})
		}),
	}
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
		if _, err := programs.Path(ctx, name); err != nil {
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

// Restore ends a crash, a hang, a cut and a CrashHost, and records no power command.
func (n *Node) Restore() {
	if n.devices.hostCrashed.Swap(false) {
		vm, _ := n.VM() // CrashHost has made it
		vm.RestoreHost()
	}
	n.Machine.Restore()
}
