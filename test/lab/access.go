package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

// A Device is a way to fence a node.
type Device string

// The devices.
const (
	Redfish      Device = "redfish"
	VSphere      Device = "vsphere"
	VSphereTaint Device = "vsphere-taint"
	IPMI         Device = "ipmi"
	OVirt        Device = "ovirt"
	Libvirt      Device = "libvirt"
	Proxmox      Device = "proxmox"
	// Script is the script of examples/smart-plug.yaml.
	Script Device = "script"
	// EC2 is fence_aws, on a mock.
	EC2 Device = "ec2"
	// Watchdog has the profile standard, and needs Options.Watchdog.
	Watchdog Device = "watchdog"
	// Manual is a person.
	Manual Device = "manual"
)

// DeviceChoices lists the devices, for messages.
const DeviceChoices = "redfish, vsphere, vsphere-taint, ipmi, ovirt, libvirt, proxmox, ec2, script, watchdog or manual"

// Access is what a step needs in order to use a device.
type Access struct {
	Agent string
	// Params include the password.
	Params map[string]string
}

// Access starts one of the node's devices if need be, and says how to reach it.
func (n *Node) Access(device Device) (Access, error) {
	switch device {
	case Redfish:
		bmc, err := n.Redfish()
		if err != nil {
			return Access{}, err
		}
		return Access{"redfish", bmc.Params()}, nil
	case IPMI:
		bmc, err := n.IPMI()
		if err != nil {
			return Access{}, err
		}
		return Access{"fence_ipmilan", bmc.Params()}, nil
	case OVirt:
		engine, err := n.OVirt()
		if err != nil {
			return Access{}, err
		}
		return Access{"fence_rhevm", engine.Params(n.Name())}, nil
	case Libvirt:
		host, err := n.Libvirt()
		if err != nil {
			return Access{}, err
		}
		return Access{"libvirt", host.Params()}, nil
	case Proxmox:
		cluster, err := n.Proxmox()
		if err != nil {
			return Access{}, err
		}
		return Access{"proxmox", cluster.Params()}, nil
	case EC2:
		region, err := n.devices.ec2()
		if err != nil {
			return Access{}, err
		}
		return Access{"fence_aws", region.Params()}, nil
	case Script:
		strip, err := n.Strip()
		if err != nil {
			return Access{}, err
		}
		return SmartPlugAccess(context.Background(), strip)
	case Watchdog:
		if !n.lab.options.Watchdog {
			return Access{}, errors.New("the lab was not started with --watchdog, so no node could arm: run `lab down`, then `lab up --watchdog`")
		}
		return Access{keeperapi.Agent, map[string]string{keeperapi.ProfileParam: "standard"}}, nil
	case Manual:
		return Access{Agent: "manual"}, nil
	case VSphere, VSphereTaint:
		return n.vSphereAccess(device)
	}
	return Access{}, fmt.Errorf("the lab has no device %q: choose %s", device, DeviceChoices)
}

func (n *Node) vSphereAccess(device Device) (Access, error) {
	vCenter, err := n.lab.VCenter()
	if err == nil {
		_, err = n.VM()
	}
	if err != nil {
		return Access{}, err
	}
	return Access{string(device), vCenter.Params()}, nil
}
