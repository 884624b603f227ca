// Package jobs builds the Job that runs an attempt.
package jobs

import (
	"maps"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/permit"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// The labels of Jobs and their pods. The last two are shortened to what a label can hold.
const (
	Selector   = nameLabel + "=nodefence," + componentLabel + "=executor"
	NodeLabel  = "nodefence.io/node"
	FenceLabel = "nodefence.io/fence"

	nameLabel      = "app.kubernetes.io/name"
	componentLabel = "app.kubernetes.io/component"
)

// These keep a service mesh's proxy out. It needs its control plane to start, and can keep a Job from ending.
const (
	istioInject   = "sidecar.istio.io/inject"
	linkerdInject = "linkerd.io/inject"
)

const (
	root     = "/nodefence"
	executor = "nodefence-executor"
	// slowStart is how much of a Job's deadline is left for scheduling and image pulls.
	slowStart = 15 * time.Minute
)

// Options are the same for every Job.
type Options struct {
	Namespace                       string
	ExecutorImage, ClusterLabsImage string
	PullPolicy                      corev1.PullPolicy
	PullSecrets                     []string
	PriorityClass                   string
}

// Labels returns the labels of an attempt, its Job and its pod.
func Labels(task attemptapi.Task) map[string]string {
	return map[string]string{
		nameLabel: "nodefence", componentLabel: "executor", NodeLabel: labelValue(task.Node.Name), FenceLabel: labelValue(task.Fence),
	}
}

// labelValue keeps the end of a long name, where names differ.
func labelValue(name string) string {
	return strings.TrimLeft(name[max(0, len(name)-63):], "-.")
}

// Build returns the Job of one attempt, or of several that share it. template may be nil.
func Build(all []*attemptapi.FenceAttempt, template *corev1.PodTemplate, placement Placement, o Options) (*batchv1.Job, error) {
	a, task := all[0], all[0].Spec.Task
	var names, nodes []string
	var mounts api.ParamSource
	var timeout time.Duration
	for _, a := range all {
		t := a.Spec.Task
		names, nodes, timeout = append(names, a.Name), append(nodes, t.Node.Name), max(timeout, t.Timeout.Or(time.Minute))
		mounts.ConfigMaps, mounts.Secrets = append(mounts.ConfigMaps, t.Source.ConfigMaps...), append(mounts.Secrets, t.Source.Secrets...)
	}
	pod := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		// The cluster's DNS pods may be on the dead node.
		DNSPolicy:     corev1.DNSDefault,
		RestartPolicy: corev1.RestartPolicyNever, ServiceAccountName: task.Runner.ServiceAccountName, PriorityClassName: o.PriorityClass,
		EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(10)),
		SecurityContext: &corev1.PodSecurityContext{
			// The user is the image's, or the platform's: OpenShift admits only its own.
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}}
	pod.Labels, pod.Annotations = map[string]string{istioInject: "false"}, map[string]string{linkerdInject: "disabled"}
	for _, name := range o.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	if err := addContainers(&pod.Spec, task, names, mounts, o); err != nil {
		return nil, err
	}
	if template != nil {
		applyTemplate(&pod, template.Template.DeepCopy())
	}
	requirePlatform(&pod.Spec, task.Runner)
	placement.apply(&pod, nodes)
	main := &pod.Spec.Containers[0]
	main.Env = append(main.Env, corev1.EnvVar{Name: "NODEFENCE_DNS_POLICY", Value: string(pod.Spec.DNSPolicy)})
	maps.Copy(pod.Labels, Labels(task))
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: o.Namespace, Name: a.Name, Labels: Labels(task),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: attemptapi.GroupVersion.String(), Kind: "FenceAttempt", Name: a.Name, UID: a.UID}},
		},
		Spec: batchv1.JobSpec{
			// The controller owns retries. The Job controller would wait for ever for a pod on a dead node to end.
			BackoffLimit: new(int32(0)), PodReplacementPolicy: new(batchv1.Failed), Template: pod,
			ActiveDeadlineSeconds: new(int64((slowStart + permit.Shift + timeout).Seconds())),
		},
	}
	if a.Spec.Job != "" {
		share(job, a.Spec.Job, names)
	}
	return job, nil
}
