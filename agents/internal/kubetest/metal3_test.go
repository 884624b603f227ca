package kubetest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/agents/internal/metal3"
	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	operator "github.com/nodefence/nodefence/test/lab/metal3"
)

var metal3Installed = sync.OnceValue(func() error {
	admission, err := os.ReadFile("../../../deploy/management/metal3/admission.yaml")
	if err != nil {
		return err
	}
	return shared.Apply(context.Background(), []byte(operator.CRD), admission)
})

// hosts is a world with the BareMetalHost "host", and an account that has a management cluster's rights on it.
type hosts struct {
	*world
	account *rest.Config
}

func newHosts(t *testing.T) hosts {
	w := newWorld(t)
	must(t, metal3Installed())
	rights, err := os.ReadFile("../../../deploy/management/metal3/rights.yaml")
	must(t, err)
	w.apply("%s", strings.NewReplacer("metadata: {", "metadata: {namespace: WORLD, ", "metadata:\n", "metadata:\n  namespace: WORLD\n").Replace(string(rights)))
	w.apply("%s", operator.Host(w.name, "host"))
	w.id.ProviderID = "metal3://" + w.name + "/host/host"
	h := hosts{world: w}
	h.account, err = shared.ServiceAccountConfig(w.ctx, w.name, "nodefence-agent-metal3")
	must(t, err)
	w.await("the rights to count", func() error { return h.patch(h.account, `{}`) })
	return h
}

func (h hosts) patch(as *rest.Config, patch string) error {
	return kubernetes.NewForConfigOrDie(as).RESTClient().Patch(types.MergePatchType).AbsPath(operator.Path(h.name, "host")).Body([]byte(patch)).Do(h.ctx).Error()
}

func (h hosts) metadata() metav1.ObjectMeta {
	var host metav1.PartialObjectMetadata
	body, err := h.api.Discovery().RESTClient().Get().AbsPath(operator.Path(h.name, "host")).DoRaw(h.ctx)
	must(h.t, err)
	must(h.t, json.Unmarshal(body, &host))
	return host.ObjectMeta
}

func (h hosts) agent() sdk.Agent {
	return metal3.New(func() (*rest.Config, error) { return rest.CopyConfig(h.account), nil })
}

func (h hosts) run(action, fence string, values map[string]string) reply {
	params, err := h.agent().Describe().Bind(values)
	must(h.t, err)
	result, err := h.agent().Run(h.ctx, sdk.Request{Action: action, Node: h.id, Fence: fence, Params: params})
	return reply{result, err, h.t}
}

func TestMetal3Conforms(t *testing.T) {
	h := newHosts(t)
	kubeconfig := func(host string) string {
		config, path := rest.CopyConfig(h.account), filepath.Join(t.TempDir(), "kubeconfig")
		config.Host = host
		must(t, controlplane.WriteKubeconfig(path, config))
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
	conformance.Test(t, conformance.Config{
		Agent: metal3.New(nil), Node: h.id, AllowChanges: true,
		Params:   map[string]string{"kubeconfig": kubeconfig(h.account.Host)},
		Divert:   map[string]string{"kubeconfig": kubeconfig("https://{host}:{port}")},
		Snapshot: func(context.Context) (string, error) { return fmt.Sprint(h.metadata().Annotations), nil },
	})
}

func TestMetal3LiftsOnlyItsOwnFencesHoldAndProvesNothing(t *testing.T) {
	h := newHosts(t)
	must(t, h.patch(shared.Config(), `{"metadata":{"annotations":{"reboot.metal3.io/theirs":""}},"status":{"poweredOn":false}}`))
	first := h.run("off", "first", nil).succeeds("is held off")
	equal(t, "observed, and verified", fmt.Sprint(first.Observed, first.Verified), "Unknown true")
	h.run("off", "second", nil).succeeds()
	h.run("on", "first", nil).succeeds("but by the annotation reboot.metal3.io/nodefence-")
	says(t, fmt.Sprint(h.metadata().Annotations), `{"mode":"hard","fence":"second"}`)
	h.run("on", "second", nil).succeeds("but by the annotation reboot.metal3.io/theirs")
	equal(t, "the annotations", h.metadata().Annotations, map[string]string{"reboot.metal3.io/theirs": ""})
	h.run("on", "first", map[string]string{"host": h.in("deleted")}).succeeds("is gone")
}

func TestMetal3HoldsOnlyTheNodesOwnHost(t *testing.T) {
	h := newHosts(t)
	uid, named := string(h.metadata().UID), map[string]string{"host": h.in("host")}
	for _, c := range []struct {
		providerID string
		params     map[string]string
		refusal    string
	}{
		{"baremetalhost:///" + h.in("host/") + uid, nil, ""},
		{"metal3://" + uid, named, ""},
		{"", named, ""},
		{"metal3://" + uid, nil, "set the parameter host"},
		{"metal3://../host/host", nil, "names no BareMetalHost"},
		{"metal3://another-uid", named, "is not the one in the providerID"},
		{"metal3://" + h.in("neighbour/host"), named, "is not the one in the providerID"},
		{"metal3://" + h.in("host/earlier"), nil, `no longer serves "earlier"`},
		{"", map[string]string{"host": "host"}, "such as metal3/host-0"},
		{h.id.ProviderID, map[string]string{"kubeconfig": "/etc/kubeconfig"}, "is no kubeconfig"},
		{h.id.ProviderID, map[string]string{"kubeconfig": "users: [{name: u, user: {exec: {command: login}}}]"}, "a program or a file"},
		{h.id.ProviderID, map[string]string{"kubeconfig": "kind: Config"}, "no current context"},
	} {
		h.id.ProviderID = c.providerID
		if r := h.run("off", "f", c.params); c.refusal != "" {
			r.isFatal(c.refusal)
		} else {
			equal(t, c.providerID+" verifies", r.succeeds().Verified, c.providerID != "")
			h.run("on", "f", c.params).succeeds()
		}
		equal(t, "the annotations", h.metadata().Annotations, nil)
	}
	h.id.ProviderID = ""
	h.run("off", "f", map[string]string{"host": h.in("typo")}).fails("there is no such BareMetalHost")
	h.run("off", "f", map[string]string{"host": "default/host"}).fails("add default to the chart's metal3.namespaces")
	must(t, h.patch(shared.Config(), `{"status":{"provisioning":{"state":"deprovisioning"}}}`))
	h.run("off", "f", named).isFatal("only a provisioned host")
	must(t, h.patch(shared.Config(), `{"spec":{"disablePowerOff":true}}`))
	h.run("off", "f", named).isFatal("disablePowerOff")
}

func TestMetal3sAccountChangesNothingButItsAnnotations(t *testing.T) {
	h := newHosts(t)
	must(t, h.patch(shared.Config(), `{"metadata":{"annotations":{"reboot.metal3.io/theirs":""}}}`))
	for _, patch := range []string{
		`{"spec":{"image":{"url":"another"}}}`, `{"metadata":{"labels":{"a":"b"}}}`,
		`{"metadata":{"annotations":{"baremetalhost.metal3.io/detached":""}}}`, `{"metadata":{"annotations":{"reboot.metal3.io/theirs":null}}}`,
	} {
		h.await("a refusal of "+patch, func() error {
			err := kubernetes.NewForConfigOrDie(h.account).RESTClient().Patch(types.MergePatchType).AbsPath(operator.Path(h.name, "host")).
				Param("dryRun", "All").Body([]byte(patch)).Do(h.ctx).Error()
			if !strings.Contains(fmt.Sprint(err), "may change only") {
				return fmt.Errorf("got %w", err)
			}
			return nil
		})
	}
	h.run("off", "f", nil).succeeds()
	h.run("on", "f", nil).succeeds()
}
