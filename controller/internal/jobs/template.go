package jobs

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// applyTemplate takes a PodTemplate's placement, network, pull secrets and resources. What the pod runs, as whom and
// with which mounts is not the template's to say.
func applyTemplate(pod, template *corev1.PodTemplateSpec) {
	to, from := &pod.Spec, template.Spec
	pod.Labels, pod.Annotations = template.Labels, template.Annotations
	to.NodeSelector, to.Affinity, to.Tolerations = from.NodeSelector, from.Affinity, from.Tolerations
	to.TopologySpreadConstraints, to.SchedulerName, to.RuntimeClassName = from.TopologySpreadConstraints, from.SchedulerName, from.RuntimeClassName
	to.PriorityClassName = cmp.Or(from.PriorityClassName, to.PriorityClassName)
	to.HostNetwork, to.HostAliases, to.DNSPolicy, to.DNSConfig = from.HostNetwork, from.HostAliases, from.DNSPolicy, from.DNSConfig
	to.ImagePullSecrets = append(to.ImagePullSecrets, from.ImagePullSecrets...)
	if from.NodeName != "" {
		// Through the scheduler, so that a node which must be avoided still is.
		require(to, corev1.NodeSelectorRequirement{Key: nameField, Operator: corev1.NodeSelectorOpIn, Values: []string{from.NodeName}})
	}
	if user := cmp.Or(from.SecurityContext, &corev1.PodSecurityContext{}).RunAsUser; user != nil && *user != 0 {
		to.SecurityContext.RunAsUser = user
	}
	if len(from.Containers) == 0 {
		return
	}
	main, given := &to.Containers[0], from.Containers[0]
	// A later variable wins, so ours go last.
	main.Env = slices.Concat(given.Env, main.Env)
	if len(given.Resources.Requests)+len(given.Resources.Limits) > 0 {
		main.Resources = given.Resources
		for i := range to.InitContainers {
			to.InitContainers[i].Resources = given.Resources
		}
	}
}
