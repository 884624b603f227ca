package command

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestStatusPutsASilentNodeBeforeOneThatIsWell(t *testing.T) {
	s := cluster3(t, "[{name: power, agent: redfish, secretName: s, params: {address: bmc}}, {name: release, agent: out-of-service}]", "", 0)
	s.Leases = map[string]facts.Liveness{"n2": {Exists: true, Silence: time.Minute}}
	var health []guard.Health
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		if name != "n3" {
			s.Nodes[name].Annotations, s.Nodes[name].InMaintenance = map[string]string{api.PausedAnnotation: "fans"}, true
		}
		health = append(health, guard.Health{Node: s.Nodes[name], Liveness: s.Leases[name]})
	}
	s.Health = guard.Count(slices.Values(health), s.Settings)
	var out strings.Builder
	describeCluster(s).print(console.NewPage(&out), s.Now, false)
	for _, want := range []string{
		"silent n2 left alone n2, which is down: the node is paused: fans left alone n1: the node is paused",
		"1 node down for a known reason, and 0 of the other 2",
		"kubectl nodefence why n2", "so that it can be fenced: kubectl nodefence resume n2",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
