// Package vspheretaint releases the workloads of a VM whose ESXi host has crashed. It never touches power.
package vspheretaint

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/release"
	"github.com/nodefence/nodefence/agents/internal/vcenter"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

const (
	actionProve   = "prove"
	actionRelease = "release"
	actionUndo    = "undo"
)

// New returns the agent for the client's cluster.
func New(client *cluster.Client) sdk.Agent { return &agent{client: client} }

type agent struct {
	client *cluster.Client
	timer  timer
	// lastObstacle is what prove last said that it was waiting for.
	lastObstacle string
}

func (*agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:          "vsphere-taint",
		Summary:       "Releases the workloads of a VM whose ESXi host has crashed.",
		DefaultAction: actionRelease,
		Params: slices.Concat(vcenter.Params(), []sdk.Param{
			{Name: "grace", Type: sdk.Duration, Default: "60s", Help: "How long the node must be not Ready and the VM lost, without a break."},
			{Name: "poll", Type: sdk.Duration, Default: "2s", Help: "The time between readings, from 100ms to 20s. The VM is also watched."},
			{
				Name: "evidence", Default: evidenceHostDown, Choices: []string{evidenceAuto, evidenceHostDown, evidenceTwoGates},
				Help: "What vSphere HA must say of the host: hostDown, or nothing while it is notResponding (auto), hostDown (host-down), or anything (two-gates).",
			},
		}, release.Params()),
		Actions: []sdk.Action{
			{
				Name: actionProve, Effect: sdk.Observe, Proves: true, Timeout: 2 * time.Minute,
				Help: "Wait until the node has been not Ready and the VM lost for the grace.",
			},
			{
				Name: actionRelease, Effect: sdk.Release, ProvedBy: actionProve, Undo: actionUndo, Timeout: 2 * time.Minute,
				Help: "Read the VM again, then taint the node out of service and force-delete its pods.",
			},
			{Name: actionUndo, Effect: sdk.Restore, Help: "Lift our taint once the node is Ready, the VM connected and the old pods gone."},
		},
	}
}

func (a *agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	if err := agentparams.Poll(req.Params); err != nil {
		return sdk.Result{}, err
	}
	switch req.Action {
	case actionRelease:
		return a.previewRelease(ctx, req)
	case actionUndo:
		return a.previewUndo(ctx, req)
	}
	return a.glance(ctx, req)
}

func (a *agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	if err := agentparams.Poll(req.Params); err != nil {
		return sdk.Result{}, err
	}
	switch req.Action {
	case actionProve:
		return a.prove(ctx, req)
	case actionRelease:
		return a.release(ctx, req)
	case actionUndo:
		return a.undo(ctx, req)
	}
	return sdk.Result{}, sdk.Fatal(fmt.Errorf("there is no action %q: use prove, release or undo", req.Action))
}
