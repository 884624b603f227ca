package vspheretaint

import (
	"context"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/vcenter"
	"github.com/nodefence/nodefence/sdk"
)

// The values of the parameter evidence.
const (
	evidenceAuto     = "auto"
	evidenceHostDown = "host-down"
	evidenceTwoGates = "two-gates"
)

// hostDown is the only state of vSphere HA that says that a host is dead.
const hostDown = "hostDown"

// A sight is one look at the node, its VM and the VM's host.
type sight struct {
	node      string
	ready     bool
	readyFrom time.Time
	vm        vcenter.State
	vmID      string
	verified  bool
	// host is read only for a VM that is lost, or all is well with.
	host vcenter.Host
}

// look reads the VM last, since it is the first to show a restart.
func (a *agent) look(ctx context.Context, req sdk.Request, vm *vcenter.VM) (sight, error) {
	node, err := a.client.Node(ctx, req.Node)
	if err != nil {
		return sight{}, err
	}
	s := sight{node: node.Name, vmID: vm.ID()}
	s.ready, s.readyFrom = cluster.Ready(node), cluster.Readiness(node).LastTransitionTime.Time
	if s.vm, err = vm.Read(ctx); err != nil {
		return sight{}, err
	}
	if identity.Differ(req.Node.SystemUUID, s.vm.UUID) {
		return sight{}, sdk.Fatal(fmt.Errorf("VM %q has the UUID %s and node %s has %s, so it is another machine: correct server, vm or the Node's providerID",
			s.vm.Name, s.vm.UUID, s.node, req.Node.SystemUUID))
	}
	s.verified = vm.ByUUID
	if s.vm.Lost() || s.ready && s.vm.Running() {
		if s.host, err = vm.ReadHost(ctx, s.vm); err != nil {
			return sight{}, err
		}
	}
	// A check should find that no proof could ever come.
	if s.ready && s.vm.Running() && s.host.HA == "" && req.Params.String("evidence") == evidenceHostDown {
		return sight{}, fmt.Errorf("vSphere HA does not watch host %s, so nothing could tell its crash from a partition: enable HA, or set evidence=auto to take that risk", s.host.Name)
	}
	return s, nil
}

// openGate says which gate does not hold, or nothing if both do.
func (s sight) openGate() string {
	switch {
	case s.vm.FailingOver:
		return fmt.Sprintf("vSphere HA is restarting VM %q", s.vm.Name)
	case s.ready:
		return fmt.Sprintf("node %s is Ready, and VM %q is %s", s.node, s.vm.Name, s.vm.Connection)
	case s.vm.Connected() && !s.vm.Running():
		return fmt.Sprintf("VM %q is connected and %s, which is maintenance and not a crashed host: switch it on, or fence it with the vsphere agent",
			s.vm.Name, s.vm.Power)
	case s.vm.Connected():
		return fmt.Sprintf("VM %q is connected and %s, so its host has not crashed: a hung guest needs the vsphere agent", s.vm.Name, s.vm.Power)
	case !s.vm.Lost():
		return fmt.Sprintf("VM %q is %s, and may be running on another host: check it in vCenter", s.vm.Name, s.vm.Connection)
	}
	return ""
}

// doubt says why what is known of the host forbids a proof, or nothing if it does not.
func (s sight) doubt(evidence string) string {
	switch {
	case evidence == evidenceTwoGates, s.host.HA == hostDown && !s.host.Connected():
		return ""
	case s.host.HA != "" && s.host.HA != hostDown:
		return fmt.Sprintf("VM %q is %s, but vSphere HA says that host %s is %s and not hostDown, so the VM may be running: check the host, or set evidence=two-gates",
			s.vm.Name, s.vm.Connection, s.host.Name, s.host.HA)
	case s.host.HA == "" && evidence == evidenceHostDown:
		return fmt.Sprintf("VM %q is %s, but vSphere HA reports nothing on host %s, and evidence=host-down needs hostDown: check the host, or enable HA",
			s.vm.Name, s.vm.Connection, s.host.Name)
	case !s.host.NotResponding():
		return fmt.Sprintf("VM %q is %s, but host %s is %s and not notResponding, so the VM may be running: check the host, or set evidence=two-gates",
			s.vm.Name, s.vm.Connection, s.host.Name, s.host.Connection)
	}
	return ""
}

// evidence names what a proof from this sight rests on.
func (s sight) evidence() string {
	if s.host.HA == hostDown {
		return evidenceHostDown
	}
	return evidenceTwoGates
}

func (s sight) gates() string {
	return fmt.Sprintf("node %s is not Ready and VM %q is %s", s.node, s.vm.Name, s.vm.Connection)
}

func (s sight) hostReport() string {
	switch s.host.HA {
	case hostDown:
		return fmt.Sprintf("vSphere HA says that host %s is down", s.host.Name)
	case "":
		return fmt.Sprintf("vSphere HA reports nothing on host %s, so a network partition cannot be ruled out", s.host.Name)
	}
	return fmt.Sprintf("vSphere HA says that host %s is %s, so a network partition cannot be ruled out", s.host.Name, s.host.HA)
}
