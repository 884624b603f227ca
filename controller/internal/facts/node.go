package facts

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/internal/pause"
)

const (
	// RolePrefix starts each label that gives a node a role.
	RolePrefix = "node-role.kubernetes.io/"
	// ExcludeLabel is the one that NodeHealthCheck honours.
	ExcludeLabel = "remediation.medik8s.io/exclude-from-remediation"
	// joinWindow is how long after its creation a node that turns unready is still taken to be joining, when no
	// controller has seen it Ready.
	joinWindow = 10 * time.Minute
)

// NewNode reads a Node. previous is the last reading under that name, or nil: a Node keeps no history of its own.
func NewNode(n *corev1.Node, previous *Node) *Node {
	firstSight := previous == nil || previous.UID != string(n.UID)
	if firstSight {
		previous = &Node{}
	}
	out := &Node{
		Name: n.Name, UID: string(n.UID), ProviderID: n.Spec.ProviderID, SystemUUID: n.Status.NodeInfo.SystemUUID,
		Labels: n.Labels, Annotations: n.Annotations, Unschedulable: n.Spec.Unschedulable,
		Conditions: make(map[string]Condition, len(n.Status.Conditions)), EverReady: previous.EverReady, bootID: n.Status.NodeInfo.BootID,
	}
	for key := range n.Labels {
		if role, ok := strings.CutPrefix(key, RolePrefix); ok {
			out.Roles = append(out.Roles, role)
		}
	}
	slices.Sort(out.Roles)
	for _, t := range n.Spec.Taints {
		out.Taints = append(out.Taints, Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	for _, c := range n.Status.Conditions {
		out.Conditions[string(c.Type)] = Condition{Status: string(c.Status), Reason: c.Reason, Message: c.Message}
		if c.Type == corev1.NodeReady {
			out.Ready = c.Status == corev1.ConditionTrue
			out.EverReady = out.EverReady || out.Ready || firstSight && wasReady(n, c)
			if !out.Ready {
				out.unreadySince = c.LastTransitionTime.Time
			}
		}
	}
	out.ControlPlane = len(out.Quorums()) > 0
	ready := out.Conditions[string(corev1.NodeReady)]
	out.ShuttingDown = out.is("GracefulNodeShutdownInProgress") ||
		strings.Contains(ready.Message, "node is shutting down") ||
		// The node controller overwrites the kubelet's last words once it falls silent.
		previous.ShuttingDown && ready.Status == string(corev1.ConditionUnknown)
	out.pauseEnd = pause.End(n.Annotations)
	out.InMaintenance = out.Attended() || Excluded(out.Labels)
	return out
}

// Attended reports whether a person has paused the node, or a maintenance condition says that one is at work on it.
func (n *Node) Attended() bool {
	_, paused := n.Paused()
	return paused || n.is("MaintenancePlanned") || n.is("MaintenanceInProgress") || n.is("DrainInProgress") || n.is("Drained")
}

// ReadyUnknown reports whether Kubernetes has given up hearing from the node's kubelet.
func (n *Node) ReadyUnknown() bool {
	return n.Conditions[string(corev1.NodeReady)].Status == string(corev1.ConditionUnknown)
}

// UnreadySince is when Ready last changed, by the clock of whoever wrote it. It is zero for a node that is Ready.
func (n *Node) UnreadySince() time.Time { return n.unreadySince }

// BootID is the boot that the kubelet last reported.
func (n *Node) BootID() string { return n.bootID }

// Excluded reports whether a Node's labels ask that it be left alone. In doubt, they do.
func Excluded(labels map[string]string) bool {
	return labels[ExcludeLabel] != "" && labels[ExcludeLabel] != "false"
}

// wasReady guesses from the Node alone, for one that has not been watched: Unknown overwrites what the kubelet last said.
func wasReady(n *corev1.Node, ready corev1.NodeCondition) bool {
	switch {
	case ready.Status == corev1.ConditionTrue:
		return true
	case ready.Reason == "NodeStatusNeverUpdated":
		return false
	case ready.Status == corev1.ConditionUnknown:
		// Its kubelet reported, and then fell silent: whatever it ran may be stranded there.
		return true
	}
	return ready.LastTransitionTime.Sub(n.CreationTimestamp.Time) > joinWindow
}

func (n *Node) is(condition string) bool {
	return n.Conditions[condition].Status == string(corev1.ConditionTrue)
}

// Paused returns the value of the pause annotation, and whether it pauses the node.
func (n *Node) Paused() (string, bool) { return pause.Note(n.Annotations) }

// Quorum is a group of nodes of which a majority must stay up.
type Quorum string

// The groups that the quorum guard protects.
const (
	QuorumControlPlane Quorum = "control-plane"
	QuorumEtcd         Quorum = "etcd"
)

// Quorums returns the groups that the node belongs to.
func (n *Node) Quorums() []Quorum {
	var groups []Quorum
	if slices.ContainsFunc(n.Roles, func(r string) bool { return r == "control-plane" || r == "master" || r == "controlplane" }) {
		groups = append(groups, QuorumControlPlane)
	}
	if slices.Contains(n.Roles, "etcd") {
		groups = append(groups, QuorumEtcd)
	}
	return groups
}
