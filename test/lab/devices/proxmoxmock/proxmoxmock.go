// Package proxmoxmock is as much of a Proxmox VE cluster's API as fencing needs, with the answers that only look like proof.
package proxmoxmock

import (
	"strconv"
	"sync"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// TokenID is the one token. Its secret is devices.Password.
const TokenID = devices.Username + "@pve!nodefence"

// FirstID is the ID of the first VM. Each later one has the next.
const FirstID = 100

// A Cluster has the hosts pve1, pve2 and so on. Its own server reaches all that are not dead.
type Cluster struct {
	*devices.HTTPS

	mu     sync.Mutex
	vms    []*VM
	quirks Quirks
	tasks  map[string]*task
	posts  []string
}

// Quirks are the ways in which a cluster differs from a sound and recent one.
type Quirks struct {
	// DeadHost cannot be reached by the others. They answer for it with DeadStatus, by default 595.
	DeadHost   string
	DeadStatus int
	// Hosts is how many there are, by default three.
	Hosts int
	// Old does not know overrule-shutdown.
	Old bool
	// AuditOnly takes VM.PowerMgmt from the token.
	AuditOnly bool
	// AfterList runs once, when the next list of VMs has been made.
	AfterList func()
}

// A VM is a machine in the cluster.
type VM struct {
	cluster *Cluster
	id      int
	state   State
}

// State is all that a test may change about a VM.
type State struct {
	Machine    devices.Machine
	Host, Lock string
	// Kind is qemu, lxc or template.
	Kind string
	// PendingUUID is an edit that the guest has not seen yet.
	PendingUUID string
	Paused      bool
	// Prelaunch has a process whose guest has not started, as for the backup of a stopped VM.
	Prelaunch bool
	// ShuttingDown has a shutdown task wait for the guest, which holds up a plain stop.
	ShuttingDown bool
	// IgnoreOff ends a stop's task well, and does nothing.
	IgnoreOff bool
	// HA is the state in which HA has the VM, or empty. It acts only in Round.
	HA   string
	wish string
}

// Start serves the machines, on the host pve1, at an IP address or on loopback if that is empty.
func Start(ip string, machines ...devices.Machine) (c *Cluster, err error) {
	c = &Cluster{tasks: map[string]*task{}}
	for _, machine := range machines {
		c.AddVM("pve1", machine)
	}
	c.HTTPS, err = devices.ServeHTTPS(ip, c.handler(""))
	return c, err
}

// ServeCutOff starts the server of a host that reaches no other, and so hears of no later edit.
func (c *Cluster) ServeCutOff(host string) (*devices.HTTPS, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stale := &Cluster{tasks: map[string]*task{}}
	for _, vm := range c.vms {
		stale.vms = append(stale.vms, &VM{stale, vm.id, vm.state})
	}
	return devices.ServeHTTPS(c.Host(), stale.handler(host))
}

// AddVM puts a machine on a host.
func (c *Cluster) AddVM(host string, machine devices.Machine) *VM {
	c.mu.Lock()
	defer c.mu.Unlock()
	vm := &VM{c, FirstID + len(c.vms), State{Machine: machine, Host: host, Kind: "qemu"}}
	c.vms = append(c.vms, vm)
	return vm
}

// VM returns the one with that ID.
func (c *Cluster) VM(id int) *VM {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.vms[id-FirstID]
}

// SetQuirks replaces the quirks.
func (c *Cluster) SetQuirks(quirks Quirks) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.quirks = quirks
}

// Posts returns the commands that were sent, taken or not, such as "pve1/100/stop overrule-shutdown=1".
func (c *Cluster) Posts() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string(nil), c.posts...)
}

// Params returns the proxmox agent's parameters.
func (c *Cluster) Params() map[string]string {
	return map[string]string{"servers": c.Address(), "token_id": TokenID, "token_secret": devices.Password, "thumbprint": c.Thumbprint()}
}

// ID returns the VM's ID.
func (vm *VM) ID() string { return strconv.Itoa(vm.id) }

// Edit changes the VM between two requests.
func (vm *VM) Edit(edit func(*State)) {
	vm.cluster.mu.Lock()
	defer vm.cluster.mu.Unlock()
	edit(&vm.state)
}

// Round is one of HA's, which come every 10 s in a real cluster. A stop takes three, and a start two.
func (vm *VM) Round() {
	vm.Edit(func(s *State) {
		switch on := s.Machine.PoweredOn(); {
		case s.HA == "started" && s.wish == "stopped":
			s.HA = "request_stop"
		case s.HA == "request_stop" && on:
			s.Machine.SetPower(false)
		case s.HA == "request_stop":
			s.HA = "stopped"
		case s.HA == "stopped" && s.wish == "started":
			s.HA = "started"
		case s.HA == "started" && !on:
			s.Machine.SetPower(true)
		}
	})
}
