package importer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/config"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// clusterView is what the import asks of a cluster.
type clusterView struct {
	nodes map[string]*corev1.Node
	names []string
	// byShortName and byHostname lead to the Nodes' names.
	byShortName, byHostname map[string][]string
	policies                []api.FencePolicy
	configMaps              map[string]*corev1.ConfigMap
	// thumbprints are by the device's address.
	thumbprints map[string]string
	searches    int
}

// readCluster leaves j.cluster nil if there is none to ask.
func (j *job) readCluster(ctx context.Context, kube *cluster.Connection) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var nodes corev1.NodeList
	c, err := kube.Client()
	if err == nil {
		err = c.List(ctx, &nodes)
	}
	if err != nil {
		if !errors.Is(err, cluster.ErrNotConfigured) {
			j.warn(place{}, "going on without the cluster: %v", kube.Explain(err))
		}
		return
	}
	j.cluster = newClusterView(nodes.Items)
	// nodefence may not be installed yet.
	var agents api.FenceAgentList
	var policies api.FencePolicyList
	var configMaps corev1.ConfigMapList
	if c.List(ctx, &agents) == nil {
		j.catalog = catalog.New(lists.Map(agents.Items, func(a api.FenceAgent) *api.FenceAgent { return &a }))
	}
	if c.List(ctx, &policies) == nil {
		j.cluster.policies = policies.Items
	}
	if err := c.List(ctx, &configMaps, client.InNamespace(j.namespace)); err != nil {
		j.warn(place{}, "the thumbprints that the cluster may have are not kept: %v", kube.Explain(err))
	}
	j.cluster.addConfigMaps(configMaps.Items)
}

func newClusterView(nodes []corev1.Node) *clusterView {
	v := &clusterView{
		nodes: map[string]*corev1.Node{}, byShortName: map[string][]string{}, byHostname: map[string][]string{},
		configMaps: map[string]*corev1.ConfigMap{}, thumbprints: map[string]string{},
	}
	for i, n := range nodes {
		short, hostname := shortName(n.Name), n.Labels[corev1.LabelHostname]
		v.nodes[n.Name] = &nodes[i]
		v.byShortName[short], v.byHostname[hostname] = append(v.byShortName[short], n.Name), append(v.byHostname[hostname], n.Name)
	}
	v.names = slices.SortedFunc(maps.Keys(v.nodes), text.Natural)
	return v
}

func (v *clusterView) addConfigMaps(configMaps []corev1.ConfigMap) {
	for i, cm := range configMaps {
		if v.configMaps[cm.Name] = &configMaps[i]; !strings.HasPrefix(cm.Name, config.MethodPrefix) {
			continue
		}
		var d device
		for _, e := range config.ReadMethod(&cm).Params {
			d.setText(e.Key, e.Value)
		}
		if address, thumbprint := d.address(), d.get("thumbprint"); address != "" && thumbprint != "" {
			v.thumbprints[address] = thumbprint
		}
	}
}

// selected returns the names of the Nodes that a selector matches.
func (v *clusterView) selected(selector *metav1.LabelSelector) []string {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return lists.Only(v.names, func(name string) bool { return err == nil && s.Matches(labels.Set(v.nodes[name].Labels)) })
}

// without returns the Nodes that no entry is for. v may be nil.
func (v *clusterView) without(entries []*entry) []string {
	if v == nil {
		return nil
	}
	named := map[string]bool{}
	for _, e := range entries {
		if named[e.node] = true; e.anyNode {
			for _, name := range v.selected(&e.scope.selector) {
				named[name] = true
			}
		}
	}
	return lists.Only(v.names, func(name string) bool { return !named[name] })
}
