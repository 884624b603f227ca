package kubelet

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StockInterval is how often a real kubelet renews its Lease.
const StockInterval = 10 * time.Second

// Heartbeat says how a node renews its Lease.
type Heartbeat struct {
	// Interval defaults to StockInterval.
	Interval time.Duration
	// ClockSkew is added to the times in the Lease and in the node's conditions.
	ClockSkew time.Duration
}

// SetHeartbeat changes how the node heartbeats, starting with a renewal now.
// An Interval of zero keeps the present one.
func (n *Node) SetHeartbeat(heartbeat Heartbeat) {
	n.change(func() {
		heartbeat.Interval = cmp.Or(heartbeat.Interval, n.options.Heartbeat.Interval)
		n.options.Heartbeat = heartbeat
	})
	n.heartbeatChanged.ring()
}

// LastHeartbeat returns when the API server last accepted a renewal, by the true clock.
func (n *Node) LastHeartbeat() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lastHeartbeat
}

func (n *Node) heartbeat() Heartbeat {
	n.mu.Lock()
	defer n.mu.Unlock()
	heartbeat := n.options.Heartbeat
	heartbeat.Interval = cmp.Or(heartbeat.Interval, StockInterval)
	return heartbeat
}

func (n *Node) keepLease(ctx context.Context, owner *corev1.Node) {
	holder := leaseHolder{node: n, owner: metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: n.name, UID: owner.UID}}
	for first := true; retry(ctx, func() error { return holder.renew(ctx) }); first = false {
		n.mu.Lock()
		n.lastHeartbeat = time.Now()
		n.mu.Unlock()
		n.statusChanged.ring() // in case the node was marked Unknown meanwhile
		pause := n.heartbeat().Interval
		if first {
			pause = rand.N(pause) // nodes that boot together should not beat together
		}
		select {
		case <-ctx.Done():
			return
		case <-n.heartbeatChanged:
		case <-time.After(pause):
		}
	}
}

type leaseHolder struct {
	node  *Node
	owner metav1.OwnerReference
	lease *coordinationv1.Lease // as last written; nil when it has to be read
}

func (h *leaseHolder) renew(ctx context.Context) error {
	n := h.node
	if err := n.await(ctx, n.online); err != nil {
		return err
	}
	stamp := metav1.NewMicroTime(time.Now().Add(n.heartbeat().ClockSkew))
	return n.call(ctx, func(ctx context.Context) (err error) {
		if h.lease, err = h.write(ctx, stamp); err != nil {
			h.lease = nil
		}
		return err
	})
}

func (h *leaseHolder) write(ctx context.Context, stamp metav1.MicroTime) (lease *coordinationv1.Lease, err error) {
	n := h.node
	if lease = h.lease; lease == nil {
		if lease, err = n.leases.Get(ctx, n.name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
		} else if err != nil {
			return nil, err
		}
	}
	if object := n.object(); object != nil {
		h.owner.UID = object.UID
	}
	lease.OwnerReferences = []metav1.OwnerReference{h.owner}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &n.name, LeaseDurationSeconds: new(int32(40)), RenewTime: &stamp}
	if lease.ResourceVersion == "" {
		return n.leases.Create(ctx, lease, metav1.CreateOptions{})
	}
	return n.leases.Update(ctx, lease, metav1.UpdateOptions{})
}
