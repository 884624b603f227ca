package importer

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/internal/text"
)

func shortName(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}

func nodeName(written string) string { return strings.TrimSuffix(strings.ToLower(written), ".") }

// find returns the Nodes that a name may stand for. Two long names in different domains are different machines'.
func (v *clusterView) find(name string) []string {
	switch short := shortName(name); {
	case v.nodes[name] != nil:
		return []string{name}
	case short != name && v.nodes[short] != nil:
		return []string{short}
	case v.byShortName[name] != nil:
		return v.byShortName[name]
	}
	return v.byHostname[name]
}

// match gives each entry its Node's name, and drops those that their own selector rules out.
func (j *job) match(entries []*entry) []*entry {
	return slices.DeleteFunc(entries, func(e *entry) bool {
		if e.anyNode || e.leftOut {
			return false
		}
		switch name := nodeName(e.node); {
		case len(validation.IsDNS1123Subdomain(name)) > 0:
			j.leaveOut(e, "no Node can have that name: write it as kubectl get nodes does")
		case j.cluster != nil:
			j.matchNode(e, name)
		case len(validation.IsValidLabelValue(name)) > 0:
			j.leaveOut(e, "the name is too long to be its label %s, by which a policy selects it: import with the cluster", corev1.LabelHostname)
		default:
			e.node, e.hostname = name, name
		}
		if e.leftOut || j.cluster == nil || selects(&e.scope.selector, j.cluster.nodes[e.node]) {
			return false
		}
		j.warn(e.at, "the NodeHealthCheck %s does not select %s, so its policy does not either", e.scope.name, e.node)
		return true
	})
}

func (j *job) matchNode(e *entry, name string) {
	const mostSearches = 50 // each reads every name
	v := j.cluster
	found := v.find(name)
	if len(found) > 1 {
		j.leaveOut(e, "it may be any of the Nodes %s: write the whole name", text.Some(found, 5))
		return
	} else if len(found) == 0 {
		near := ""
		if v.searches++; v.searches <= mostSearches {
			near = text.Suggest(name, v.names)
		}
		j.leaveOut(e, "the cluster has no such Node%s: correct the name, or pass --no-cluster", near)
		return
	}
	e.node, e.hostname = found[0], v.nodes[found[0]].Labels[corev1.LabelHostname]
	if e.hostname == "" || len(v.byHostname[e.hostname]) > 1 {
		j.leaveOut(e, "a policy selects it by its label %s, which is missing or also another Node's: give it one of its own", corev1.LabelHostname)
	} else if own := config.NodeConfigPrefix + e.node; v.configMaps[own] != nil {
		j.warn(e.at, "the ConfigMap %s hides the imported policy from its node: delete it when the policy is to take over", own)
	}
}

func selects(selector *metav1.LabelSelector, n *corev1.Node) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(n.Labels))
}
