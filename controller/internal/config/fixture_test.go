package config_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	own     = "fence-config-n1"
	cluster = "fence-cluster-config"
	// policy starts the key of a FencePolicy's spec.
	policy = "policy/"
)

var (
	cel = expr.New()
	n1  = &facts.Node{Name: "n1", Roles: []string{"worker"}, Labels: map[string]string{"rack": "4"}}
)

// objects maps a ConfigMap's name to its properties, and "policy/NAME" to a spec in YAML.
type objects map[string]string

// devices are methods that every test can name.
var devices = objects{
	"fence-method-a-n1":     "agent_name=redfish",
	"fence-method-b-n1":     "agent_name=fence_apc_snmp",
	"fence-method-a-off-n1": "agent_name=redfish\naction=off",
	"fence-method-a-on-n1":  "agent_name=redfish\naction=on",
	"fence-method-b-off-n1": "agent_name=fence_apc_snmp\naction=OFF",
	"fence-method-b-on-n1":  "agent_name=fence_apc_snmp\naction=on",
	"fence-method-look-n1":  "agent_name=redfish\naction=status",
	"fence-method-maybe-n1": "agent_name=redfish\nmust_success=no",
	"fence-method-san-n1":   "agent_name=fence_brocade",
	"fence-method-esx-n1":   "agent_name=vsphere-taint",
}

func (o objects) ConfigMap(name string) *corev1.ConfigMap {
	text, ok := o[name]
	if !ok {
		return nil
	}
	key := "template.properties"
	if name == cluster || strings.HasPrefix(name, config.NodeConfigPrefix) {
		key = "config.properties"
	} else if strings.HasPrefix(name, config.MethodPrefix) {
		key = "method.properties"
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: text}}
}

func (o objects) ConfigMapNames() []string { return slices.Sorted(maps.Keys(o)) }

func (o objects) FenceAgents() []*api.FenceAgent { return nil }

func (o objects) Policies() (policies []*api.FencePolicy) {
	for key, spec := range o {
		if name, ok := strings.CutPrefix(key, policy); ok {
			p := &api.FencePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.FencePolicySpec{Selector: &metav1.LabelSelector{}}}
			if err := yaml.UnmarshalStrict([]byte(spec), &p.Spec); err != nil {
				panic(err)
			}
			policies = append(policies, p)
		}
	}
	return policies
}

func (o objects) compile() config.Compiled {
	all := maps.Clone(devices)
	maps.Copy(all, o)
	return config.New(all, cel).ForNode(n1)
}

// plan returns the node's best plan, which must compile.
func (o objects) plan(t *testing.T) *plan.Plan {
	t.Helper()
	c := o.compile()
	if len(c.Plans) == 0 || len(c.Problems.Errors()) > 0 {
		t.Fatalf("%q: %d plans, %v", o, len(c.Plans), c.Problems)
	}
	return c.Plans[0]
}

// outline gives name:action for each step, in brackets for a fallback.
func outline(p *plan.Plan) string {
	var words []string
	for _, s := range p.Steps {
		word := s.Name + ":" + s.Action
		if s.FallbackFor != "" {
			word = "(" + word + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// says fails unless one of the problems holds the text.
func says(t *testing.T, problems config.Problems, want string) {
	t.Helper()
	if !slices.ContainsFunc(problems, func(p config.Problem) bool { return strings.Contains(p.String(), want) }) {
		t.Errorf("want %q among %v", want, problems)
	}
}
