package metal3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// host is the part of a BareMetalHost that matters here.
type host struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Online, DisablePowerOff bool
		ConsumerRef             struct{ Name string }
	}
	Status struct{ Provisioning struct{ State string } }
}

// A claim is what a providerID says of the host. Any part may be missing.
type claim struct {
	host          agentparams.Host
	uid, consumer string
}

// claimOf reads metal3://NAMESPACE/HOST/CONSUMER, the older metal3://UID, and OpenShift's baremetalhost:///NAMESPACE/HOST/UID.
func claimOf(providerID string) (c claim) {
	scheme, path, _ := strings.Cut(providerID, "://")
	parts := append(strings.Split(strings.TrimPrefix(path, "/"), "/"), "", "")
	named, _ := agentparams.ParseHost(parts[0] + "/" + parts[1])
	switch {
	case scheme == "metal3" && parts[1] == "":
		c.uid = parts[0]
	case scheme == "metal3":
		c.host, c.consumer = named, parts[2]
	case scheme == "baremetalhost":
		c.host, c.uid = named, parts[2]
	}
	return c
}

func hostOf(req sdk.Request) (agentparams.Host, error) {
	if req.Params.Has("host") {
		return agentparams.ReadHost(req.Params)
	}
	named := claimOf(req.Node.ProviderID).host
	if named.Name == "" {
		return named, sdk.Fatal(fmt.Errorf("the providerID of %s, %s, names no BareMetalHost: set the parameter host to its NAMESPACE/NAME",
			req.Node.Name, text.Quote(req.Node.ProviderID)))
	}
	return named, nil
}

var errNoHost = errors.New("there is no such BareMetalHost")

func read(ctx context.Context, client *cluster.Client, name agentparams.Host) (*host, error) {
	h := &host{}
	err := cluster.GetJSON(ctx, client, cluster.Hosts, name.Namespace, name.Name, h)
	// A cluster without Metal3 says "not found" too, but not of this name. The hold may then still stand elsewhere.
	status, _ := errors.AsType[*apierrors.StatusError](err)
	switch {
	case cluster.LacksRight(err):
		err = fmt.Errorf("%w; add %s to the chart's metal3.namespaces or, for hosts in another cluster, apply deploy/management/metal3 there and set the parameter kubeconfig",
			status, name.Namespace)
	case !apierrors.IsNotFound(err):
	case apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name != name.Name:
		err = errors.New("the cluster has no BareMetalHosts at all: set the parameter kubeconfig to reach the one that runs Metal3")
	default:
		err = fmt.Errorf("%w as %s: check the parameters host and kubeconfig", errNoHost, name)
	}
	return h, err
}

// mayHold refuses a host that is not the node's, or that the annotation would not hold off. It reports whether the
// providerID bears the host out.
func (h *host) mayHold(name agentparams.Host, node sdk.Node) (verified bool, err error) {
	c := claimOf(node.ProviderID)
	switch state := h.Status.Provisioning.State; {
	case c.host.Name != "" && c.host != name, c.uid != "" && c.uid != string(h.UID):
		err = fmt.Errorf("is not the one in the providerID of %s, %s: correct the parameter host", node.Name, text.Quote(node.ProviderID))
	case c.consumer != "" && c.consumer != h.Spec.ConsumerRef.Name:
		err = fmt.Errorf("no longer serves %s, but %s: delete the Node %s if its machine is gone", text.Quote(c.consumer), text.Quote(h.Spec.ConsumerRef.Name), node.Name)
	case h.Spec.DisablePowerOff:
		err = errors.New("has disablePowerOff, so Metal3 would reboot it and not hold it off: unset that")
	case state != "provisioned" && state != "externally provisioned":
		err = fmt.Errorf("is in the state %s, and Metal3 holds only a provisioned host off: see why it is not", text.Quote(state))
	default:
		return c != claim{}, nil
	}
	return false, sdk.Fatal(fmt.Errorf("the BareMetalHost %s %w", name, err))
}

// keptOffBy names what else makes Metal3 keep the host off, or returns "".
func (h *host) keptOffBy(own string) string {
	for _, key := range slices.Sorted(maps.Keys(h.Annotations)) {
		if key != own && strings.HasPrefix(key, "reboot.metal3.io/") {
			return "the annotation " + key
		}
	}
	if !h.Spec.Online {
		return "online: false"
	}
	return ""
}
