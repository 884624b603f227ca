package catalog_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab/installed"
)

func custom(name string, effect api.Effect) *api.FenceAgent {
	return &api.FenceAgent{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.FenceAgentSpec{Image: "strip",
		Description: api.AgentDescription{Name: "strip", Actions: []api.AgentAction{{Name: "off", Effect: effect, Proves: true}}}}}
}

func TestAgentsAreFoundUnderAllTheirNames(t *testing.T) {
	c := catalog.New([]*api.FenceAgent{custom("my-strip", api.EffectStop), custom("cordon", api.EffectStop)})
	for name, want := range map[string]string{
		"fence-rhevm": "fence_rhevm", "Fence_RHEVM": "fence_rhevm", "clean-pods": "out-of-service", "uncordon": "cordon", "my_strip": "my-strip", "cordon": "cordon",
	} {
		if a, err := c.Lookup(name); err != nil || a.Name != want || (a.Runner.Image != "") != (want == "my-strip") {
			t.Errorf("%s: got %+v, %v; want %s", name, a, err, want)
		}
	}
}

func TestARefusedNameComesWithTheFix(t *testing.T) {
	c := catalog.New([]*api.FenceAgent{custom("liar", api.EffectRestore)})
	for name, want := range map[string]string{
		"redfsh": `did you mean "redfish"`, "ipmilan": `did you mean "fence_ipmilan"`, "ssh": "use redfish, vsphere, proxmox, libvirt or a ClusterLabs agent",
		"liar": "only an Observe or a Stop action can prove",
	} {
		if _, err := c.Lookup(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestEachBuiltinAgentSurvivesAFenceAgentAndHasItsAccount(t *testing.T) {
	rbac := bytes.Join(installed.Manifests(), nil)
	if len(catalog.Builtins()) == 0 {
		t.Fatal("there are no built-in agents")
	}
	for _, name := range catalog.Builtins() {
		a, _ := catalog.New(nil).Lookup(name)
		if back := catalog.ToSpec(catalog.ToDescription(a.Spec)); !reflect.DeepEqual(back, a.Spec) {
			t.Errorf("%s became %+v", name, back)
		}
		own := "nodefence-agent-" + name
		if deployed := strings.Contains(string(rbac), "name: "+own+"\n") || strings.Contains(string(rbac), "name: "+own+","); deployed != (a.Runner.ServiceAccountName == own) {
			t.Errorf("%s runs as %s, and deploy/ has %s: %v", name, a.Runner.ServiceAccountName, own, deployed)
		}
	}
}
