// Package redfish switches a server through its BMC's Redfish service.
package redfish

import (
	"context"
	"slices"

	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// New returns the redfish agent.
func New() sdk.Agent { return agent{} }

type agent struct{}

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "redfish",
		Summary: "Switches a server off and on through its BMC.",
		Params: slices.Concat([]sdk.Param{
			{Name: "address", Required: true, Aliases: []string{"url", "host", "ip"}, Help: "The BMC: a host, host:port or https URL."},
			{Name: "username", Required: true, Help: "A BMC user who may control the power."},
			{Name: "password", Required: true, Secret: true, Help: "That user's password."},
			{Name: "system", Help: "The system's ID or path. Needed when the BMC has several."},
			identity.Param,
		}, endpoint.TrustParams()),
		Actions: power.Actions(),
	}
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	req.Action = power.ActionStatus
	return a.Run(ctx, req)
}

func (agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	bmc, err := endpoint.New(req.Params, "address", maxReply)
	if err != nil {
		return sdk.Result{}, err
	}
	defer bmc.Close()
	client := client{bmc: bmc, username: req.Params.String("username"), password: req.Params.String("password")}
	return power.Run(ctx, req, &system{client: client, req: req})
}
