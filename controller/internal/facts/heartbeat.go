package facts

import (
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
)

// KubeletLeases is the namespace of the kubelets' Leases.
const KubeletLeases = corev1.NamespaceNodeLease

// LeaderLease is the Lease that the leading controller holds, in its own namespace.
const LeaderLease = "nodefence-controller"

// Heartbeat names a node's last sign of life. Its times are the node's own, so they are only ever compared for equality.
type Heartbeat string

// NewHeartbeat joins the marks of a Node and of its Lease.
func NewHeartbeat(node, lease string) Heartbeat { return Heartbeat(lease + "|" + node) }

// NodeHeartbeat returns the parts of a Node that only its kubelet changes.
func NodeHeartbeat(n *corev1.Node) string {
	reported := ""
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Reason != "NodeStatusNeverUpdated" && !c.LastHeartbeatTime.IsZero() {
			reported = strconv.FormatInt(c.LastHeartbeatTime.Unix(), 10)
		}
	}
	boot := n.Status.NodeInfo.BootID
	return reported + "|" + boot[:min(len(boot), 64)]
}

// LeaseHeartbeat returns a Lease's last renewal, or "" for no Lease.
func LeaseHeartbeat(l *coordinationv1.Lease) string {
	if l == nil || l.Spec.RenewTime == nil {
		return ""
	}
	return strconv.FormatInt(l.Spec.RenewTime.UnixMicro(), 10)
}

// After reports whether the node has been heard from since an earlier heartbeat. A deleted Lease is no sign of life.
func (h Heartbeat) After(earlier Heartbeat) bool {
	if h == earlier {
		return false
	}
	was := strings.SplitN(string(earlier), "|", 3)
	for i, part := range strings.SplitN(string(h), "|", 3) {
		if part != "" && (i >= len(was) || part != was[i]) {
			return true
		}
	}
	return false
}

// Report returns the part of the heartbeat that changes only when the kubelet writes its Node's status.
func (h Heartbeat) Report() string {
	_, report, _ := strings.Cut(string(h), "|")
	return report
}

// Boot returns the part that changes only when the machine boots.
func (h Heartbeat) Boot() string {
	_, boot, _ := strings.Cut(h.Report(), "|")
	return boot
}

// Liveness is what the controller has seen of one Lease, on its own clock.
type Liveness struct {
	Exists bool
	// HeardAt is when it saw the last heartbeat arrive. It is zero if it has seen none.
	HeardAt time.Time
	// Silence has accrued only while the controller's view was live.
	Silence time.Duration
	// Unheard says that nothing has arrived since the view became live, so the true silence may be longer.
	Unheard bool
	// Interval is the usual time between heartbeats, or zero if unknown.
	Interval time.Duration
}

// Stale reports whether the Lease has been silent for the timeout.
func (p Liveness) Stale(timeout time.Duration) bool { return p.Exists && p.Silence >= timeout }

// Late reports whether the Lease has missed its usual heartbeat, or may have.
func (p Liveness) Late(timeout time.Duration) bool {
	usual := timeout * 3 / 4
	if p.Interval > 0 {
		usual = max(p.Interval*9/8, p.Interval+time.Second)
	}
	return p.Exists && (p.Unheard || p.Silence >= usual)
}

// Unsure reports whether the Lease may be stale without the controller knowing.
func (p Liveness) Unsure(timeout time.Duration) bool {
	return p.Exists && p.Unheard && p.Silence < timeout
}
