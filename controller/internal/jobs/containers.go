package jobs

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func addContainers(pod *corev1.PodSpec, task attemptapi.Task, attempts []string, mounts api.ParamSource, o Options) error {
	tmp := path.Join(root, "tmp")
	main := container("executor", o.ExecutorImage, o, append([]string{executor, "run"}, attempts...)...)
	main.Env = []corev1.EnvVar{
		{Name: "NODEFENCE_ROOT", Value: root}, {Name: "TMPDIR", Value: tmp}, {Name: "HOME", Value: tmp},
		fieldEnv("POD_NAME", "metadata.name"), fieldEnv("POD_NAMESPACE", "metadata.namespace"),
	}
	pod.Containers = []corev1.Container{main}
	mount(pod, tmp, false, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	mountParams(pod, mounts)
	switch runner := task.Runner; {
	case inClusterLabsImage(runner):
		if pod.Containers[0].Image = o.ClusterLabsImage; o.ClusterLabsImage == "" {
			return fmt.Errorf("%s needs the ClusterLabs image: start the controller with --clusterlabs-image", task.Agent)
		}
	case runner.Family == attemptapi.Script:
		runInUsersImage(pod, runner.Image, o, runner.Command...)
	case runner.Family == attemptapi.Custom:
		runInUsersImage(pod, runner.Image, o)
	}
	return nil
}

func mount(pod *corev1.PodSpec, dir string, readOnly bool, source corev1.VolumeSource) corev1.VolumeMount {
	main, m := &pod.Containers[0], corev1.VolumeMount{Name: fmt.Sprint("nodefence-", len(pod.Volumes)), MountPath: dir, ReadOnly: readOnly}
	pod.Volumes, main.VolumeMounts = append(pod.Volumes, corev1.Volume{Name: m.Name, VolumeSource: source}), append(main.VolumeMounts, m)
	return m
}

// mountParams makes every mount optional, so that the executor starts and can say which one is missing.
func mountParams(pod *corev1.PodSpec, from api.ParamSource) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(from.ConfigMaps))) {
		mount(pod, params.ConfigMapDir(root, name), true, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true),
		}})
	}
	var secrets []string
	for _, s := range from.Secrets {
		if !slices.Contains(secrets, s.Name) {
			secrets = append(secrets, s.Name)
			mount(pod, params.SecretDir(root, s.Name), true, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.Name, Optional: new(true)}})
		}
	}
}

// runInUsersImage copies the executor, and those plugins of ours, into an image that holds only the user's plugin or program.
func runInUsersImage(pod *corev1.PodSpec, image string, o Options, plugins ...string) {
	bin := mount(pod, path.Join(root, "bin"), true, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	install := container("install", o.ExecutorImage, o, append([]string{executor, "install", bin.MountPath}, plugins...)...)
	install.VolumeMounts = []corev1.VolumeMount{{Name: bin.Name, MountPath: bin.MountPath}}
	pod.InitContainers = []corev1.Container{install}
	main := &pod.Containers[0]
	main.Image, main.Command[0] = image, path.Join(bin.MountPath, executor)
}

// inClusterLabsImage is also true of a script without an image of its own: the executor's has no interpreter.
func inClusterLabsImage(r attemptapi.Runner) bool {
	return r.Family == attemptapi.ClusterLabs || r.Family == attemptapi.Script && r.Image == ""
}

func container(name, image string, o Options, command ...string) corev1.Container {
	return corev1.Container{
		Name: name, Image: image, Command: command, ImagePullPolicy: cmp.Or(o.PullPolicy, corev1.PullIfNotPresent),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("48Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func fieldEnv(name, field string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}}}
}
