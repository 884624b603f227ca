package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/writes"
)

const writerImage = "lab.invalid/writer:dev"

// VolumePath is where a StatefulSet's container has its volume.
const VolumePath = "/lab-volume"

// StatefulSetOptions describe a StatefulSet of one pod, in the default namespace.
type StatefulSetOptions struct {
	Name string
	// Node is where the pod runs whenever it can.
	Node string
	// NodeSelector limits where else it may go.
	NodeSelector map[string]string
	// Volume gives the pod a ReadWriteOnce CSI volume, which has to be detached before the pod can run elsewhere.
	Volume bool
}

// A StatefulSet has one pod, which appends to a file that all nodes share.
type StatefulSet struct {
	// File is what the pod appends to.
	File string

	lab  *Lab
	name string
}

// AddStatefulSet returns once the pod runs, and writes, on the chosen node.
func (l *Lab) AddStatefulSet(ctx context.Context, options StatefulSetOptions) (*StatefulSet, error) {
	command := l.options.WriterCommand
	if command == nil {
		bin, err := buildWriter()
		if err != nil {
			return nil, err
		}
		command = []string{filepath.Join(bin, "writer")}
	}
	l.Fleet.SetImage(writerImage, kubelet.Image{Entrypoint: command, HostPrograms: true})
	file := filepath.Join(l.Dir(), options.Name+".writes")
	if err := os.RemoveAll(file); err != nil { // an earlier lab may have used this folder
		return nil, err
	}
	s, err := l.AddStatefulSetOf(ctx, options, corev1.Container{Name: "writer", Image: writerImage, Args: []string{file, "$(NODE)"}})
	if err != nil {
		return nil, err
	}
	s.File = file
	pod, err := s.AwaitMove(ctx, "")
	if err == nil && pod.Spec.NodeName != options.Node {
		err = fmt.Errorf("pod %s runs on %s: the scheduler found %s unfit for it", pod.Name, pod.Spec.NodeName, options.Node)
	}
	return s, err
}

// AddStatefulSetOf runs another container in the writer's place, with its node's name in $(NODE). It waits for nothing.
func (l *Lab) AddStatefulSetOf(ctx context.Context, options StatefulSetOptions, container corev1.Container) (*StatefulSet, error) {
	var objects []client.Object
	if options.Volume {
		objects = volumeAndClaim(options.Name)
	}
	for _, object := range append(objects, statefulSet(options, container)) {
		if err := l.Client.Create(ctx, object); err != nil {
			return nil, err
		}
	}
	return &StatefulSet{lab: l, name: options.Name}, nil
}

// Pod reads the StatefulSet's pod from the API server.
func (s *StatefulSet) Pod(ctx context.Context) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, s.lab.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: s.name + "-0"}, pod)
}

// AwaitMove waits until the pod runs, and writes, on a node other than from.
func (s *StatefulSet) AwaitMove(ctx context.Context, from string) (pod *corev1.Pod, err error) {
	err = Await(ctx, "pod "+s.name+"-0 to run and write", func(ctx context.Context) (err error) {
		if pod, err = s.Pod(ctx); err != nil {
			return err
		}
		if pod.Spec.NodeName == from || pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("it is %s on node %q", pod.Status.Phase, pod.Spec.NodeName)
		}
		writers, err := s.Writers()
		if err == nil && !slices.ContainsFunc(writers, func(w writes.Writer) bool {
			return w.Node == pod.Spec.NodeName && w.Last.After(pod.CreationTimestamp.Time)
		}) {
			err = fmt.Errorf("it has written nothing on %s", pod.Spec.NodeName)
		}
		return err
	})
	return pod, err
}

// Writers returns every process that has written to the file, oldest first.
func (s *StatefulSet) Writers() ([]writes.Writer, error) { return writes.Writers(s.File) }

// Overlaps returns the pairs of writers that were at work at the same time. Safe fencing leaves none.
func (s *StatefulSet) Overlaps() ([]writes.Overlap, error) { return writes.Overlaps(s.File) }

func statefulSet(options StatefulSetOptions, container corev1.Container) *appsv1.StatefulSet {
	container.Env = append(container.Env, corev1.EnvVar{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}})
	labels := map[string]string{"app": options.Name}
	preferred := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{options.Node}}
	pod := corev1.PodSpec{
		NodeSelector: options.NodeSelector,
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
				Weight: 100, Preference: corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{preferred}},
			}},
		}},
		AutomountServiceAccountToken: new(false),
		Containers:                   []corev1.Container{container},
	}
	if options.Volume {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: options.Name}
		pod.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: VolumePath}}
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: options.Name},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		},
	}
}

func volumeAndClaim(name string) []client.Object {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	once := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	return []client.Object{
		&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: corev1.PersistentVolumeSpec{
				Capacity: size, AccessModes: once,
				PersistentVolumeSource: corev1.PersistentVolumeSource{
					CSI: &corev1.CSIPersistentVolumeSource{Driver: kubelet.CSIDriver, VolumeHandle: name},
				},
			},
		},
		&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: once, Resources: corev1.VolumeResourceRequirements{Requests: size}},
		},
	}
}
