// Package vsphere switches a node's VM off and on through vCenter.
package vsphere

import (
	"context"
	"errors"
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/agents/internal/vcenter"
	"github.com/nodefence/nodefence/sdk"
)

// New returns the vsphere agent.
func New() sdk.Agent { return agent{} }

type agent struct{}

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "vsphere",
		Summary: "Powers a node's VM off and on through vCenter.",
		Params:  append(vcenter.Params(), identity.Param),
		Actions: power.Actions(),
	}
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	req.Action = power.ActionStatus
	return a.Run(ctx, req)
}

func (agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	m := &machine{req: req}
	defer m.logOut(ctx)
	return power.Run(ctx, req, m)
}

var states = map[types.VirtualMachinePowerState]power.State{
	types.VirtualMachinePowerStatePoweredOn:  power.On,
	types.VirtualMachinePowerStatePoweredOff: power.Off,
	types.VirtualMachinePowerStateSuspended:  power.Suspended,
}

// machine logs in when it is first read, and again after vCenter has ended the session.
type machine struct {
	req sdk.Request
	vm  *vcenter.VM
}

func (m *machine) Read(ctx context.Context) (reading power.Reading, err error) {
	state, err := m.state(ctx)
	if errors.Is(err, vcenter.ErrSessionEnded) {
		m.logOut(ctx)
		state, err = m.state(ctx)
	}
	if err != nil {
		return reading, fatalIfRefused(err)
	}
	name := fmt.Sprintf("VM %q", state.Name)
	if !state.Connected() {
		return reading, fmt.Errorf("%s is %s, so vCenter can neither read nor switch its power: for a crashed host use vsphere-taint, or the host's BMC",
			name, state.Connection)
	}
	// A providerID can outlive the VM that it was written for.
	verified := m.vm.ByUUID && !identity.Differ(m.req.Node.SystemUUID, state.UUID)
	if !verified {
		if verified, err = identity.Verify(m.req, name, state.UUID); err != nil {
			return reading, err
		}
	}
	known, ok := states[state.Power]
	if !ok || state.FailingOver {
		return reading, fmt.Errorf("the power of %s is not settled (it reads %q): vSphere HA may be restarting it", name, state.Power)
	}
	return power.Reading{State: known, Verified: verified, Text: fmt.Sprintf("%s reads %s", name, state.Power)}, nil
}

func (m *machine) state(ctx context.Context) (state vcenter.State, err error) {
	if m.vm == nil {
		if m.vm, err = vcenter.Open(ctx, m.req); err != nil {
			return state, err
		}
	}
	return m.vm.Read(ctx)
}

func (m *machine) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	if err := proceed(ctx); err != nil {
		return err
	}
	return fatalIfRefused(m.vm.Switch(ctx, on))
}

func (m *machine) logOut(ctx context.Context) {
	if m.vm != nil {
		m.vm.Close(ctx)
		m.vm = nil
	}
}

// fatalIfRefused stops the retries, which could lock the account.
func fatalIfRefused(err error) error {
	if errors.Is(err, vcenter.ErrRefused) {
		return sdk.Fatal(err)
	}
	return err
}
