package situation

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// OfNode is one node during one decision.
type OfNode struct {
	Facts
	World  World
	Now    time.Time
	Timers *timers.Timers
	// Working holds the fences as this decision has left them so far, oldest first.
	Working []*OfFence
}

// New begins a decision.
func New(in Facts, world World, before timers.Started, now time.Time) *OfNode {
	n := &OfNode{Facts: in, World: world, Now: now, Timers: timers.New(before, now, in.Settings.LeaseTimeout)}
	for _, stored := range in.Fences {
		n.Working = append(n.Working, n.Load(stored))
	}
	return n
}

// Kubelet returns what has been heard from the node's kubelet.
func (n *OfNode) Kubelet() facts.Liveness { return n.Leases[facts.KubeletLeases] }

// Silent reports whether the node has given no sign of life for the lease timeout.
func (n *OfNode) Silent() bool { return n.Timers.SilentFor(n.Kubelet(), n.Settings.LeaseTimeout) }

// Unreachable is Silent, also for a node that keeps no Lease and so is heard from only every few minutes.
func (n *OfNode) Unreachable() bool {
	if !n.Kubelet().Exists {
		return n.Node.ReadyUnknown()
	}
	return n.Silent()
}

// UnreachableBeforeUs reports whether Kubernetes saw a silence that this controller was not there for.
func (n *OfNode) UnreachableBeforeUs() bool {
	return n.Kubelet().Unheard && n.Node.ReadyUnknown()
}

// MayBeSilent counts a late heartbeat, since a trigger on another daemon's Lease can notice an outage before we do.
func (n *OfNode) MayBeSilent() bool {
	return n.Unreachable() || n.Kubelet().Late(n.Settings.LeaseTimeout)
}

// StampNow returns the time, as a status stores it.
func (n *OfNode) StampNow() *metav1.MicroTime { return MicroTime(n.Now) }

// FenceByUID finds a fence by its UID.
func (n *OfNode) FenceByUID(uid string) *OfFence {
	for _, f := range n.Working {
		if string(f.UID) == uid {
			return f
		}
	}
	return nil
}

// HasFence reports whether one of the node's fences has that name.
func (n *OfNode) HasFence(name string) bool {
	return slices.ContainsFunc(n.Fences, func(f *api.NodeFence) bool { return f.Name == name })
}

// FenceName derives a name for one of the node's fences.
func (n *OfNode) FenceName(parts ...string) string {
	return strings.TrimRight(n.NodeName[:min(len(n.NodeName), 200)], ".-") + "-" + Digest(5, parts...)
}

// UsesPlan reports whether a plan applies to the node, or an open fence still follows it.
func (n *OfNode) UsesPlan(name string) bool {
	return slices.ContainsFunc(n.Plans, func(p *plan.Plan) bool { return p.Name == name }) ||
		slices.ContainsFunc(n.Working, func(f *OfFence) bool { return !f.Ended() && f.Status.Plan != nil && f.Status.Plan.Name == name })
}

// ManyJobsRunning reports whether so many Jobs run that each request of one fence delays another's release.
func (n *OfNode) ManyJobsRunning() bool {
	const burstLasts = 30 * time.Second
	return n.Now.Before(n.SharedAt.Add(burstLasts)) || n.RunningJobs > max(2, n.Settings.MaxArmed)
}

// MicroTime rounds a time as the API server will.
func MicroTime(t time.Time) *metav1.MicroTime {
	return &metav1.MicroTime{Time: time.UnixMicro(t.UnixMicro())}
}

// Digest returns a short lower-case word that depends on every part.
func Digest(length int, parts ...string) string {
	joined := make([]byte, 0, 1024)
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	sum := sha256.Sum256(joined[:max(0, len(joined)-1)])
	return lowerHex.EncodeToString(sum[:10])[:length]
}

var lowerHex = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")

// NewFence returns a fence for the controller to post on this node.
func (n *OfNode) NewFence(name string, spec api.NodeFenceSpec) *api.NodeFence {
	spec.NodeName, spec.NodeUID = n.NodeName, n.Node.UID
	f := &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{api.Finalizer}}, Spec: spec}
	if !spec.Triggered {
		f.Labels = map[string]string{api.ManagedByLabel: api.ManagedBy}
	}
	return f
}

// FreeName returns the first of the names made from those parts that no fence has. Two leaders arrive at the same
// one, so only one of them can post.
func (n *OfNode) FreeName(parts ...string) string {
	for i := 0; ; i++ {
		if name := n.FenceName(slices.Concat([]string{n.Node.UID}, parts, []string{strconv.Itoa(i)})...); !n.HasFence(name) {
			return name
		}
	}
}
