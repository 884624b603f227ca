// Package metal3 is the agent that keeps Metal3 from switching a fenced host back on.
package metal3

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

type agent struct{ own func() (*rest.Config, error) }

// New returns the agent. Without a kubeconfig among its parameters, it looks for hosts in the cluster that own finds.
func New(own func() (*rest.Config, error)) sdk.Agent { return agent{own} }

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "metal3",
		Summary: "Has Metal3 hold a BareMetalHost off while its BMC is asked for proof.",
		Params: []sdk.Param{
			{Name: "host", Help: "The BareMetalHost, as NAMESPACE/NAME. By default, the one in the Node's providerID."},
			{Name: "kubeconfig", Secret: true, Help: "The text of a kubeconfig for the cluster that has the hosts, if that is another."},
		},
		Actions: []sdk.Action{
			// The power step waits for this one, so a cluster that does not answer is soon given up.
			{Name: power.ActionOff, Effect: sdk.Stop, Timeout: 5 * time.Second, Help: "Sets a reboot annotation, on which Metal3 cuts the power and keeps it off."},
			{Name: power.ActionOn, Effect: sdk.Restore, Timeout: 30 * time.Second, Help: "Removes that annotation, on which Metal3 switches the host on."},
		},
	}
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	return a.visit(ctx, req, false)
}

func (a agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	return a.visit(ctx, req, true)
}

// visit never reports the power: a host's status.poweredOn is a copy of a cache, and keeps its value when that is unknown.
func (a agent) visit(ctx context.Context, req sdk.Request, change bool) (result sdk.Result, err error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	name, err := hostOf(req)
	if err != nil {
		return result, err
	}
	client := cluster.New(func() (*rest.Config, error) { return a.config(req.Params) })
	hold := req.Action == power.ActionOff
	h, err := read(ctx, client, name)
	switch {
	case errors.Is(err, errNoHost) && !hold:
		return sdk.Result{Message: fmt.Sprintf("the BareMetalHost %s is gone, and its hold with it", name)}, nil
	case err != nil:
		return result, err
	case hold:
		if result.Verified, err = h.mayHold(name, req.Node); err != nil {
			return result, err
		}
	}
	// Each fence has a key of its own, and Metal3 waits until all are gone.
	sum := sha256.Sum256([]byte(req.Fence))
	key := fmt.Sprintf("reboot.metal3.io/nodefence-%x", sum[:5])
	_, held := h.Annotations[key]
	if change && held != hold {
		var value *string
		if hold {
			// Metal3's default is a soft shutdown, which a hung machine ignores.
			text, _ := json.Marshal(reboot{Mode: "hard", Fence: req.Fence})
			value = new(string(text))
		}
		if err := client.Annotate(ctx, req, cluster.Hosts, name.Namespace, name.Name, key, value); err != nil {
			return result, err
		}
		result.Changed, held = true, hold
	}
	result.Message = fmt.Sprintf("the BareMetalHost %s is not held off by this fence", name)
	if held {
		result.Message = fmt.Sprintf("the BareMetalHost %s is held off by the annotation %s", name, key)
	} else if other := h.keptOffBy(key); other != "" {
		result.Message += ", but by " + other
	}
	return result, nil
}

// reboot is the annotation's value. Metal3 reads only the mode.
type reboot struct {
	Mode  string `json:"mode"`
	Fence string `json:"fence"`
}
