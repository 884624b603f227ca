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
func New() sdk.Agent { return &agent{} }

// agent keeps the connection and the system's path from one call to the next: a BMC can take seconds over each
// handshake and each request, and the look before a fence pays for them.
type agent struct {
	known *system
	// knownAs holds the parameters that led to it.
	knownAs []string
}

func (*agent) Describe() sdk.Spec {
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

func (a *agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	req.Action = power.ActionStatus
	return a.Run(ctx, req)
}

func (a *agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	if err := a.connect(req.Params); err != nil {
		return sdk.Result{}, err
	}
	a.known.req = req
	result, err := power.Run(ctx, req, a.known)
	if err != nil {
		a.forget()
	}
	return result, err
}

func (a *agent) connect(params sdk.Params) error {
	var values []string
	for _, p := range a.Describe().Params {
		values = append(values, params.String(p.Name))
	}
	if slices.Equal(values, a.knownAs) {
		return nil
	}
	a.forget()
	bmc, err := endpoint.New(params, "address", maxReply)
	if err != nil {
		return err
	}
	a.known = &system{client: client{bmc: bmc, username: params.String("username"), password: params.String("password")}}
	a.knownAs = values
	return nil
}

func (a *agent) forget() {
	if a.known != nil {
		a.known.client.bmc.Close()
	}
	*a = agent{}
}
