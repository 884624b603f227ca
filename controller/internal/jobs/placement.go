package jobs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	nameField = "metadata.name"
	// avoidsAnnotation lists the nodes that were down when the pod was made.
	avoidsAnnotation = "nodefence.io/avoids"
)

// Placement says where a Job may run.
type Placement struct {
	// Hosts are the nodes that are up and Ready.
	Hosts []*facts.Node
	// Never lists nodes that are down or being stopped, and Rather those that may soon be.
	Never, Rather []string
	// OffNode forbids the fenced node itself, which otherwise is only avoided.
	OffNode bool
}

func (p Placement) apply(pod *corev1.PodTemplateSpec, targets []string) {
	target := func(node string) bool { return slices.Contains(targets, node) }
	never, rather := slices.Clone(p.Never), slices.Clone(p.Rather)
	if p.OffNode {
		never = slices.DeleteFunc(never, target)
		require(&pod.Spec, notOn(targets)...)
	} else {
		prefer(&pod.Spec, 100, notOn(targets))
	}
	if len(never) > 0 {
		require(&pod.Spec, notOn(never)...)
		pod.Annotations[avoidsAnnotation] = strings.Join(never, ",")
	}
	if rather = slices.DeleteFunc(rather, target); len(rather) > 0 {
		prefer(&pod.Spec, 50, notOn(rather))
	}
	sound := slices.DeleteFunc(slices.Clone(p.Hosts), func(n *facts.Node) bool { return target(n.Name) || slices.Contains(rather, n.Name) })
	more, found := lastResort(&pod.Spec, sound)
	if !found {
		more, _ = lastResort(&pod.Spec, p.Hosts)
	}
	pod.Spec.Tolerations = slices.Concat(pod.Spec.Tolerations, usual, more)
}

// Avoided returns the nodes that a pod is kept off because they were down.
func Avoided(pod *corev1.Pod) []string {
	return strings.FieldsFunc(pod.Annotations[avoidsAnnotation], func(r rune) bool { return r == ',' })
}

// notOn gives each node a requirement of its own, because a field selector takes one value.
func notOn(nodes []string) []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, node := range nodes {
		all = append(all, corev1.NodeSelectorRequirement{Key: nameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node}})
	}
	return all
}

func nodeAffinity(pod *corev1.PodSpec) *corev1.NodeAffinity {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	return pod.Affinity.NodeAffinity
}

// require adds to every term, since a node need match only one of them.
func require(pod *corev1.PodSpec, requirements ...corev1.NodeSelectorRequirement) {
	affinity := nodeAffinity(pod)
	required := cmp.Or(affinity.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{})
	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = []corev1.NodeSelectorTerm{{}}
	}
	for i := range required.NodeSelectorTerms {
		required.NodeSelectorTerms[i].MatchFields = append(required.NodeSelectorTerms[i].MatchFields, requirements...)
	}
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
}

func prefer(pod *corev1.PodSpec, weight int32, requirements []corev1.NodeSelectorRequirement) {
	affinity := nodeAffinity(pod)
	affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
		corev1.PreferredSchedulingTerm{Weight: weight, Preference: corev1.NodeSelectorTerm{MatchFields: requirements}})
}

// requirePlatform keeps a Job to nodes that can run its image, unless its PodTemplate selects a platform itself.
func requirePlatform(pod *corev1.PodSpec, runner attemptapi.Runner) {
	selector := map[string]string{corev1.LabelOSStable: "linux"}
	if inClusterLabsImage(runner) {
		selector[corev1.LabelArchStable] = "amd64"
	}
	maps.Copy(selector, pod.NodeSelector)
	pod.NodeSelector = selector
}
