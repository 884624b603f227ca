// Package proxmox stops and starts a node's VM through the API of a Proxmox VE cluster.
package proxmox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// New returns the proxmox agent.
func New() sdk.Agent { return &agent{found: map[string]string{}} }

// agent keeps a VM's ID from one call to the next, since finding it takes a request for every VM.
type agent struct{ found map[string]string }

func (*agent) Describe() sdk.Spec {
	actions := power.Actions()
	for i := range actions {
		if actions[i].Effect != sdk.Observe {
			actions[i].Timeout = 2 * time.Minute // HA takes several rounds of 10 s
		}
	}
	return sdk.Spec{
		Name:    "proxmox",
		Summary: "Stops and starts a node's VM through Proxmox VE.",
		Params: slices.Concat([]sdk.Param{
			{Name: "servers", Type: sdk.List, Required: true, Aliases: []string{"server"}, Help: "Hosts of one cluster, of which any will do: each a host, host:port or https URL."},
			{Name: "token_id", Required: true, Help: "An API token, as USER@REALM!NAME."},
			{Name: "token_secret", Required: true, Secret: true, Help: "That token's secret."},
			{Name: "vmid", Type: sdk.Int, Help: "The VM's ID. Unset: it is found from the Node."},
			{Name: "lock_wait", Type: sdk.Duration, Default: "5m", Help: "How long to wait for a lock, such as a backup's, before a try counts as failed."},
			identity.Param,
		}, endpoint.TrustParams()),
		Actions: actions,
	}
}

func (a *agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	req.Action = power.ActionStatus
	return a.Run(ctx, req)
}

func (a *agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	servers, err := serversOf(req.Params)
	if err != nil {
		return sdk.Result{}, err
	}
	output := power.OutputName("vmid", req.Params.String("servers"), req.Node.SystemUUID, req.Node.ProviderID)
	hostOutput := power.OutputName("host", output)
	m := &machine{req: req, servers: servers, found: cmp.Or(a.found[output], req.Outputs[output]), stoppedOn: req.Outputs[hostOutput]}
	result, err := power.Run(ctx, req, m)
	for _, s := range servers {
		s.Close()
	}
	a.found[output] = m.found
	result.Outputs = map[string]string{output: m.found, hostOutput: m.stoppedOn}
	maps.DeleteFunc(result.Outputs, func(_, value string) bool { return value == "" })
	return result, err
}
