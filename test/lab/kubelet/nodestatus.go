package kubelet

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/internal/tools"
)

const loopback = "127.0.0.1"

// SetCondition makes the node report a condition from now on. A Ready condition lasts until the node halts.
func (n *Node) SetCondition(condition corev1.NodeCondition) {
	n.change(func() { n.setCondition(condition) })
	n.statusChanged.ring()
}

// SetReady makes the node report Ready as True or False. It heartbeats either way.
func (n *Node) SetReady(ready bool) { n.SetCondition(readyCondition(ready)) }

func (n *Node) setCondition(condition corev1.NodeCondition) {
	n.conditions = append(slices.DeleteFunc(n.conditions, ofType(condition.Type)), condition)
}

func ofType(kind corev1.NodeConditionType) func(corev1.NodeCondition) bool {
	return func(c corev1.NodeCondition) bool { return c.Type == kind }
}

func readyCondition(ready bool) corev1.NodeCondition {
	if ready {
		return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}
	}
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", Message: "container runtime is down"}
}

func healthyConditions() []corev1.NodeCondition {
	return []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
		readyCondition(true),
	}
}

// register creates the Node as the administrator, since a kubelet may not give itself role labels.
func (n *Node) register(ctx context.Context) (*corev1.Node, error) {
	labels := map[string]string{corev1.LabelHostname: n.name, corev1.LabelOSStable: runtime.GOOS, corev1.LabelArchStable: runtime.GOARCH}
	if len(n.name) > 63 {
		labels[corev1.LabelHostname] = n.options.UUID
	}
	maps.Copy(labels, n.options.Labels)
	annotations := map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"), corev1.ResourcePods: resource.MustParse("250"),
	}
	return n.fleet.admin.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: labels, Annotations: annotations},
		Spec:       corev1.NodeSpec{ProviderID: cmp.Or(n.options.ProviderID, "vsphere://"+n.options.UUID), Taints: n.options.Taints},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: n.name}},
			NodeInfo: corev1.NodeSystemInfo{
				SystemUUID: n.options.UUID, KubeletVersion: "v" + tools.KubernetesVersion,
				OperatingSystem: runtime.GOOS, Architecture: runtime.GOARCH, ContainerRuntimeVersion: "lab://1",
			},
		},
	}, metav1.CreateOptions{})
}

// announce finds or registers the Node, then keeps its Lease and its status up to date for the whole boot.
func (n *Node) announce(b *boot) {
	var object *corev1.Node
	find := func(ctx context.Context) (err error) {
		if object, err = n.core.Nodes().Get(ctx, n.name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			object, err = n.register(ctx)
		}
		return err
	}
	if !retry(b.ctx, func() error { return n.call(b.ctx, find) }) {
		return
	}
	owner := object
	b.tasks.Go(func() { n.keepLease(b.ctx, owner) })
	post := func(ctx context.Context) error {
		if cached := n.object(); cached != nil && newer(cached, object) {
			object = cached
		}
		posted, err := n.postStatus(ctx, b, object)
		if err == nil {
			object = posted
		}
		return client.IgnoreNotFound(err) // like a real kubelet, it registers only when it starts
	}
	for retry(b.ctx, func() error { return n.call(b.ctx, post) }) {
		select {
		case <-n.statusChanged:
		case <-b.ctx.Done():
			return
		}
	}
}

// postStatus writes only if the node has something new to say.
func (n *Node) postStatus(ctx context.Context, b *boot, current *corev1.Node) (*corev1.Node, error) {
	n.mu.Lock()
	status := current.Status
	status.NodeInfo.BootID = b.id
	status.VolumesInUse = slices.Sorted(maps.Keys(n.volumesInUse))
	status.Conditions = mergeConditions(status.Conditions, n.conditions, time.Now().Add(n.options.Heartbeat.ClockSkew))
	n.mu.Unlock()
	if equality.Semantic.DeepEqual(status, current.Status) {
		return current, nil
	}
	updated := *current
	updated.Status = status
	return n.core.Nodes().UpdateStatus(ctx, updated.DeepCopy(), metav1.UpdateOptions{})
}

// mergeConditions keeps the conditions that others wrote, and the times of those that did not change.
func mergeConditions(current, ours []corev1.NodeCondition, now time.Time) []corev1.NodeCondition {
	merged := slices.Clone(current)
	for _, condition := range ours {
		condition.LastHeartbeatTime, condition.LastTransitionTime = metav1.NewTime(now), metav1.NewTime(now)
		i := slices.IndexFunc(merged, ofType(condition.Type))
		switch {
		case i < 0:
			merged = append(merged, condition)
		case merged[i].Status != condition.Status:
			merged[i] = condition
		default:
			merged[i].Reason, merged[i].Message = condition.Reason, condition.Message
		}
	}
	return merged
}

func newer(a, b metav1.Object) bool {
	order, _ := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion()) // both are the API server's
	return order > 0
}
