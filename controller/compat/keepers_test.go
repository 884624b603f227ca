package compat_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/checks"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// Only the nodes with keeperLabel have a keeper, and keptNode is the one whose records are stored.
const keeperLabel, keptNode = "lab.invalid/keeper", "kept1"

// recordKeepers stores the record of an armed node, and the result of its check.
func recordKeepers(t *testing.T, c *labtest.Cluster, folder string) {
	var nodes []*labtest.Node
	for _, options := range lab.Numbered("kept", 3) {
		options.Labels = map[string]string{keeperLabel: ""}
		nodes = append(nodes, c.AddWith(options))
	}
	n := nodes[0]
	n.MustHaveMethod(lab.Watchdog, "reset")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Method: []string{"fallback=reset"}})
	must(t, n.AwaitArmed(t.Context()))
	must(t, c.Client.Create(t.Context(), &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: keptNode}, Spec: api.NodeFenceSpec{NodeName: keptNode, Check: true}}))
	saveConfigMap(t, c, filepath.Join(folder, "checks.yaml"), checks.ConfigMapOf(keptNode), keptNode)
	record, err := n.Record(t.Context())
	must(t, err)
	record.ObjectMeta = metav1.ObjectMeta{Name: record.Name}
	record.SetGroupVersionKind(keeperapi.GroupVersion.WithKind("Keeper"))
	save(t, filepath.Join(folder, "keeper.yaml"), record)
}

func wantKeepersUnderstood(t *testing.T, c *labtest.Cluster, release string) {
	if filepath.Base(release) == "v0.1.0" {
		return // it had no keepers, and kept no record of checks
	}
	data, err := os.ReadFile(filepath.Join(release, "keeper.yaml"))
	must(t, err)
	data, err = yaml.YAMLToJSON(data)
	must(t, err)
	create[keeperapi.Keeper](t, c, data)

	data, err = os.ReadFile(filepath.Join(release, "checks.yaml"))
	must(t, err)
	var stored corev1.ConfigMap
	must(t, yaml.Unmarshal(data, &stored))
	again, results := stored.DeepCopy(), checks.Get(&stored, keptNode)
	checks.Set(again, keptNode, results)
	if stored.Name != checks.ConfigMapOf(keptNode) || len(results) != 1 || !results[0].Passed() || !maps.Equal(again.Data, stored.Data) {
		t.Errorf("the checks %v in %s are read as %+v", stored.Data, stored.Name, results)
	}
}
