package lab

import (
	"context"
	"fmt"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab/kubelet"
)

const (
	// KeeperName is the name of the keeper's program, its DaemonSet and its ServiceAccount.
	KeeperName = "nodefence-keeper"
	// KeeperStandIn is the program that simulated nodes run in its place.
	KeeperStandIn = "lab-keeper"

	keeperImage = "lab.invalid/nodefence-keeper:dev"
)

var keeperLabels = map[string]string{"app.kubernetes.io/name": KeeperName}

// keeperStandIn keeps simulated nodes from the real program, which would use this machine's boot ID and watchdog.
func (l *Lab) keeperStandIn() (map[string]string, error) {
	bin, err := l.binariesOr(buildKeeper)
	return map[string]string{KeeperName: filepath.Join(bin, KeeperStandIn)}, err
}

func (l *Lab) startKeepers(ctx context.Context) error {
	standIns, err := l.keeperStandIn()
	if err != nil {
		return err
	}
	l.Fleet.SetImage(keeperImage, kubelet.Image{Entrypoint: []string{KeeperName}, StandIns: standIns})
	args := []string{"--namespace", Namespace, "--node", "$(NODE_NAME)", "--state-dir", "/state"}
	if l.options.Watchdog {
		args = append(args, "--watchdog-device", "simulated")
	}
	pod := restricted(corev1.Container{
		Name: "keeper", Image: keeperImage, Args: args,
		Env:          []corev1.EnvVar{{Name: "NODE_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}},
		VolumeMounts: []corev1.VolumeMount{{Name: "state", MountPath: "/state"}},
	})
	pod.ServiceAccountName, pod.NodeSelector = KeeperName, l.options.KeeperSelector
	pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Volumes = []corev1.Volume{{Name: "state", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	return l.Client.Create(ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: KeeperName},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: keeperLabels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: keeperLabels}, Spec: pod},
		},
	})
}

// restricted returns a pod that the Pod Security level of nodefence's namespace lets in.
func restricted(container corev1.Container) corev1.PodSpec {
	container.SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	return corev1.PodSpec{Containers: []corev1.Container{container}}
}

// A Keeper is the pod of the lab's DaemonSet on one node.
type Keeper struct {
	*kubelet.Pod // Kill, Freeze, Thaw, Running
	// Object is what to delete in order to evict it.
	Object *corev1.Pod
}

// Keeper waits until a keeper runs on the node, and returns it.
func (n *Node) Keeper(ctx context.Context) (keeper Keeper, err error) {
	err = Await(ctx, "a keeper to run on "+n.Name(), func(ctx context.Context) error {
		var pods corev1.PodList
		if err := n.lab.Client.List(ctx, &pods, client.InNamespace(Namespace), client.MatchingLabels(keeperLabels),
			client.MatchingFields{"spec.nodeName": n.Name()}); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if running, err := n.lab.Fleet.Pod(&pod); err == nil && running.Running() && pod.DeletionTimestamp == nil {
				keeper = Keeper{running, &pod}
				return nil
			}
		}
		return fmt.Errorf("none of its %d keeper pods runs", len(pods.Items))
	})
	return keeper, err
}

// Record reads the record of the node's keeper.
func (n *Node) Record(ctx context.Context) (*keeperapi.Keeper, error) {
	record := &keeperapi.Keeper{}
	return record, n.lab.Client.Get(ctx, client.ObjectKey{Name: n.Name()}, record)
}

// AwaitRecord waits until holds is true of the record. what completes "waiting for node1's keeper to ...".
func (n *Node) AwaitRecord(ctx context.Context, what string, holds func(*keeperapi.Keeper) bool) (record *keeperapi.Keeper, err error) {
	err = Await(ctx, n.Name()+"'s keeper to "+what, func(ctx context.Context) (err error) {
		if record, err = n.Record(ctx); err != nil || holds(record) {
			return err
		}
		return fmt.Errorf("its record has the spec %+v and the status %+v", record.Spec, record.Status)
	})
	return record, err
}

// AwaitHeard waits until the record says that the witnesses hear the keeper.
func (n *Node) AwaitHeard(ctx context.Context) error {
	_, err := n.AwaitRecord(ctx, "be heard", func(k *keeperapi.Keeper) bool { return k.Status.Hearing == keeperapi.Heard })
	return err
}

// AwaitEarlyRelease waits until the record says that a loss of power would be released without a wait for the Lease.
func (n *Node) AwaitEarlyRelease(ctx context.Context) error {
	_, err := n.AwaitRecord(ctx, "allow an early release", func(k *keeperapi.Keeper) bool {
		return k.Status.Hearing == keeperapi.Heard && k.Status.NoEarlyRelease == ""
	})
	return err
}

// AwaitArmed waits until the node is armed in the boot that runs now.
func (n *Node) AwaitArmed(ctx context.Context) error {
	_, err := n.AwaitRecord(ctx, "arm", func(k *keeperapi.Keeper) bool {
		return k.Spec.State == keeperapi.Armed && k.ArmedIn(n.Kubelet.BootID())
	})
	return err
}
