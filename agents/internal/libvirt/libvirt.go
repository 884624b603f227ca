// Package libvirt destroys and starts a node's domain, on whichever of some libvirt hosts has it.
package libvirt

import (
	"context"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// New returns the libvirt agent.
func New() sdk.Agent { return agent{} }

type agent struct{}

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "libvirt",
		Summary: "Destroys and starts a node's VM through libvirt.",
		Params: []sdk.Param{
			{Name: "hosts", Type: sdk.List, Required: true, Aliases: []string{"uri"}, Help: "The libvirt URI of every host on which the VM can run."},
			{Name: "key", Required: true, Secret: true, Help: "The client's private key, for SSH or TLS, as PEM without a passphrase."},
			{Name: "known_hosts", Help: "For SSH: the hosts' public keys, in the format of OpenSSH's file of that name."},
			{Name: "certificate", Help: "For TLS: the client's certificate, as PEM."},
			{Name: "ca", Help: "For TLS: the issuer of the hosts' certificates, as PEM or as the absolute path of a PEM file. Unset: the image's roots."},
			{Name: "domain", Help: "The domain's name, used when none has the node's UUID. It takes verify_identity=false."},
			identity.Param,
		},
		Actions: power.Actions(),
	}
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	req.Action = power.ActionStatus
	return a.Run(ctx, req)
}

func (agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	hosts, err := hostsOf(req.Params)
	if err != nil {
		return sdk.Result{}, err
	}
	output := power.OutputName("host", req.Node.Name, req.Params.String("domain"))
	m := &machine{req: req, hosts: hosts, destroyedOn: req.Outputs[output]}
	result, err := power.Run(ctx, req, m)
	for _, h := range hosts {
		h.close()
	}
	if m.destroyedOn != "" {
		result.Outputs = map[string]string{output: m.destroyedOn}
	}
	return result, err
}
