package jobs_test

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/internal/attempt"
)

func TestAJobSelectsNodesThatCanRunItsImage(t *testing.T) {
	const system, arch = corev1.LabelOSStable, corev1.LabelArchStable
	for name, c := range map[string]struct {
		family     attempt.Family
		own, wants map[string]string
	}{
		"a built-in agent":                  {attempt.Builtin, nil, map[string]string{system: "linux"}},
		"a ClusterLabs agent":               {attempt.ClusterLabs, nil, map[string]string{system: "linux", arch: "amd64"}},
		"a PodTemplate with a platform too": {attempt.ClusterLabs, map[string]string{arch: "arm64"}, map[string]string{system: "linux", arch: "arm64"}},
	} {
		a := &attempt.FenceAttempt{Spec: attempt.Spec{Task: attempt.Task{Runner: attempt.Runner{Family: c.family}}}}
		template := &corev1.PodTemplate{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{NodeSelector: c.own}}}
		job, err := jobs.Build(a, template, jobs.Placement{}, jobs.Options{ClusterLabsImage: "clusterlabs"})
		if err != nil {
			t.Fatal(err)
		}
		if got := job.Spec.Template.Spec.NodeSelector; !maps.Equal(got, c.wants) {
			t.Errorf("%s selects %v, want %v", name, got, c.wants)
		}
	}
}
