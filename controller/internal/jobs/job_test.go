package jobs_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func TestAJobSelectsNodesThatCanRunItsImage(t *testing.T) {
	const system, arch = corev1.LabelOSStable, corev1.LabelArchStable
	for name, c := range map[string]struct {
		family     attemptapi.Family
		own, wants map[string]string
	}{
		"a built-in agent":                  {attemptapi.Builtin, nil, map[string]string{system: "linux"}},
		"a ClusterLabs agent":               {attemptapi.ClusterLabs, nil, map[string]string{system: "linux", arch: "amd64"}},
		"a script without an image":         {attemptapi.Script, nil, map[string]string{system: "linux", arch: "amd64"}},
		"a PodTemplate with a platform too": {attemptapi.ClusterLabs, map[string]string{arch: "arm64"}, map[string]string{system: "linux", arch: "arm64"}},
	} {
		a := &attemptapi.FenceAttempt{Spec: attemptapi.Spec{Task: attemptapi.Task{Runner: attemptapi.Runner{Family: c.family}}}}
		template := &corev1.PodTemplate{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{NodeSelector: c.own}}}
		job, err := jobs.Build([]*attemptapi.FenceAttempt{a}, template, jobs.Placement{}, jobs.Options{ClusterLabsImage: "clusterlabs"})
		if err != nil {
			t.Fatal(err)
		}
		if got := job.Spec.Template.Spec.NodeSelector; !maps.Equal(got, c.wants) {
			t.Errorf("%s selects %v, want %v", name, got, c.wants)
		}
	}
}

func build(t *testing.T, template *corev1.PodTemplate, placement jobs.Placement) *batchv1.Job {
	t.Helper()
	a := &attemptapi.FenceAttempt{}
	a.Spec.Task.Node.Name = "target"
	job, err := jobs.Build([]*attemptapi.FenceAttempt{a}, template, placement, jobs.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func parse(t *testing.T, manifest string) *corev1.PodTemplate {
	t.Helper()
	template := &corev1.PodTemplate{}
	if err := yaml.UnmarshalStrict([]byte(manifest), template); err != nil {
		t.Fatal(err)
	}
	return template
}

func TestAJobNeedsNoClusterDNSNoMeshAndNoFixedUserUnlessItsTemplateAsks(t *testing.T) {
	const plain = `Default, istio "false", linkerd "disabled", user -1:-1`
	for manifest, want := range map[string]string{
		"": plain,
		"template: {metadata: {labels: {a: b}, annotations: {c: d}}, spec: {securityContext: {runAsUser: 0}}}":         plain,
		"template: {spec: {dnsPolicy: ClusterFirst, securityContext: {runAsUser: 7, runAsGroup: 8}}}":                  `ClusterFirst, istio "false", linkerd "disabled", user 7:8`,
		"template: {metadata: {labels: {sidecar.istio.io/inject: 'true'}, annotations: {linkerd.io/inject: enabled}}}": `Default, istio "true", linkerd "enabled", user -1:-1`,
		"template: {metadata: {annotations: {sidecar.istio.io/inject: 'true'}}}":                                       `Default, istio "", linkerd "disabled", user -1:-1`,
	} {
		var template *corev1.PodTemplate
		if manifest != "" {
			template = parse(t, manifest)
		}
		pod := build(t, template, jobs.Placement{}).Spec.Template
		ids, unset := pod.Spec.SecurityContext, new(int64(-1))
		got := fmt.Sprintf("%s, istio %q, linkerd %q, user %d:%d", pod.Spec.DNSPolicy, pod.Labels["sidecar.istio.io/inject"],
			pod.Annotations["linkerd.io/inject"], *cmp.Or(ids.RunAsUser, unset), *cmp.Or(ids.RunAsGroup, unset))
		if got != want || !*ids.RunAsNonRoot {
			t.Errorf("%q gives %s, and runAsNonRoot %t; want %s", manifest, got, *ids.RunAsNonRoot, want)
		}
	}
}

func TestTheJobControllerNeverReplacesAPod(t *testing.T) {
	if spec := build(t, nil, jobs.Placement{}).Spec; *spec.BackoffLimit != 0 || *spec.PodReplacementPolicy != batchv1.Failed || spec.PodFailurePolicy != nil {
		t.Errorf("the Job is %+v", spec)
	}
}

func TestAJobToleratesOtherTaintsOnlyWhenNoNodeIsFreeOfThem(t *testing.T) {
	// Each host is its name and then its taints, as key:effect.
	for name, c := range map[string]struct {
		hosts, rather, want []string
	}{
		"a free node":              {hosts: []string{"a db:NoSchedule", "b slow:PreferNoSchedule"}},
		"RKE's etcd role":          {hosts: []string{"a db:NoSchedule", "b node-role.kubernetes.io/etcd:NoExecute node-role.kubernetes.io/controlplane:NoSchedule"}},
		"only reserved nodes":      {hosts: []string{"a gpu:NoSchedule db:NoSchedule", "b db:NoSchedule"}, want: []string{"db", "gpu"}},
		"NoSchedule goes first":    {hosts: []string{"a edge:NoExecute", "b db:NoSchedule"}, want: []string{"db"}},
		"only NoExecute":           {hosts: []string{"a edge:NoExecute"}, want: []string{"edge"}},
		"the free one is fenced":   {hosts: []string{"target", "a db:NoSchedule"}, want: []string{"db"}},
		"the free one is suspect":  {hosts: []string{"a", "b db:NoSchedule"}, rather: []string{"a"}, want: []string{"db"}},
		"all are suspect":          {hosts: []string{"a db:NoSchedule"}, rather: []string{"a"}, want: []string{"db"}},
		"the free one has Windows": {hosts: []string{"windows", "a db:NoSchedule"}, want: []string{"db"}},
		"nodes that can run nothing": {hosts: []string{
			"a db:NoSchedule node.kubernetes.io/out-of-service:NoExecute", "b node.kubernetes.io/not-ready:NoSchedule",
			"c node.kubernetes.io/unreachable:NoSchedule", "d node.kubernetes.io/disk-pressure:NoSchedule",
		}},
	} {
		placement := jobs.Placement{Rather: c.rather}
		for _, host := range c.hosts {
			words := strings.Fields(host)
			node := &facts.Node{Name: words[0], Labels: map[string]string{corev1.LabelOSStable: "linux"}}
			if node.Name == "windows" {
				node.Labels[corev1.LabelOSStable] = "windows"
			}
			for _, taint := range words[1:] {
				key, effect, _ := strings.Cut(taint, ":")
				node.Taints = append(node.Taints, facts.Taint{Key: key, Effect: effect})
			}
			placement.Hosts = append(placement.Hosts, node)
		}
		pod := build(t, nil, placement).Spec.Template.Spec
		var got []string
		for _, toleration := range pod.Tolerations[len(build(t, nil, jobs.Placement{}).Spec.Template.Spec.Tolerations):] {
			got = append(got, toleration.Key)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the Job also tolerates %q, want %q", name, got, c.want)
		}
		if jobs.Lacks(&corev1.Pod{Spec: pod}, placement.Hosts) {
			t.Errorf("%s: the new Job would be replaced at once", name)
		}
	}
}
