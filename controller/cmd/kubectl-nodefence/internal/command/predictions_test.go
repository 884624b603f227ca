package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// cluster3 is three control-plane nodes, of which the last few are down, and one policy with these steps, if any.
func cluster3(t *testing.T, steps, settings string, down int) *survey.Survey {
	t.Helper()
	files := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: fence-cluster-config}, data: {config.properties: %q}}", settings)
	if steps != "" {
		files += "\n---\n{apiVersion: nodefence.io/v1alpha1, kind: FencePolicy, metadata: {name: p}, spec: {selector: {}, trigger: {when: lease.stale}, steps: " + steps + "}}"
	}
	s := &survey.Survey{
		Inventory: inventory.FromFiles(manifest.Parse("f", []byte(files)), "ns"), Kube: cluster.NewConnection(), Client: withoutPods(), CEL: expr.New(),
		Controller: survey.Controller{Running: true}, Fences: map[string][]*api.NodeFence{}, Now: time.Now(),
	}
	if len(s.Findings) > 0 {
		t.Fatal(s.Findings)
	}
	s.Compiler = config.New(s.Inventory, s.CEL)
	s.Settings, _ = s.Compiler.Settings()
	var health []guard.Health
	for i, name := range []string{"n1", "n2", "n3"} {
		s.Nodes[name] = &facts.Node{Name: name, UID: name, Ready: i < 3-down, EverReady: true, ControlPlane: true, Roles: []string{"control-plane"}}
		health = append(health, guard.Health{Node: s.Nodes[name], FailedAt: s.Now})
	}
	s.Health = guard.Count(slices.Values(health), s.Settings)
	return s
}

// The simulation holds core.Predict to what the controller then does. This holds both commands to it.
func TestWhyAndFenceNameTheSameBlockers(t *testing.T) {
	power := func(action string) string {
		return "[{name: power, agent: redfish, action: " + action + ", secretName: s, params: {address: bmc}}, {name: release, agent: out-of-service}]"
	}
	vm := func(evidence string) string {
		return "[{name: vm, agent: vsphere-taint, secretName: s, params: {server: vc, evidence: " + evidence + "}}]"
	}
	fencedOnce := func(s *survey.Survey) {
		f, ago := fence.Planned(s.Compiler.ForNode(s.Nodes["n1"]).Plans[0]), new(metav1.NewMicroTime(s.Now.Add(-time.Minute)))
		f.Spec.Triggered, f.Status.EndedAt = true, ago
		f.Status.Steps[0].Changed, f.Status.Steps[0].StartedAt = true, ago
		s.Fences["n1"] = []*api.NodeFence{f.NodeFence}
	}
	maintain := func(s *survey.Survey) { s.Nodes["n1"].InMaintenance = true }
	for name, c := range map[string]struct {
		steps, settings string
		down            int
		arrange         func(*survey.Survey)
		want            string
	}{
		"nothing in the way":             {power("reboot"), "", 0, nil, ""},
		"a storm, and inferred proof":    {vm("two-gates"), "", 2, nil, "storm guard"},
		"a storm, and a host seen down":  {vm("host-down"), "", 2, nil, ""},
		"a quorum":                       {power("reboot"), "", 1, nil, "quorum guard"},
		"a quorum, and observed proof":   {power("status"), "", 1, nil, ""},
		"flapping":                       {power("reboot"), "flap_limit=1", 0, fencedOnce, "1 time within 1h, so another needs approval"},
		"a pause":                        {power("reboot"), "paused=true", 0, nil, "paused"},
		"a pause, and no plan":           {"", "paused=true", 0, nil, "paused"},
		"maintenance":                    {power("reboot"), "", 0, maintain, "nothing is switched on"},
		"maintenance, and nothing is on": {power("'off'"), "", 0, maintain, ""},
	} {
		s := cluster3(t, c.steps, c.settings, c.down)
		if c.arrange != nil {
			c.arrange(s)
		}
		answer, err := ask(context.Background(), s, "n1")
		if err != nil || len(answer.Blockers) != min(len(c.want), 1) || c.want != "" && !strings.Contains(answer.Blockers[0].Message, c.want) {
			t.Errorf("%s: why gives %v, %v; want %q", name, answer.Blockers, err, c.want)
		}
		if c.steps == "" {
			continue
		}
		r, err := newRequest(s, s.Nodes["n1"], api.NodeFenceSpec{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		warnings := strings.Join(requests{r}.warnings(s), "\n")
		if blocked := strings.Contains(warnings, "will block it") || strings.Contains(warnings, "would stay off"); blocked != (c.want != "") || !strings.Contains(warnings, c.want) {
			t.Errorf("%s: fence warns %q, want %q", name, warnings, c.want)
		}
	}
}

func withoutPods() client.WithWatch {
	return fake.NewClientBuilder().WithIndex(&corev1.Pod{}, "spec.nodeName", func(client.Object) []string { return nil }).Build()
}
