package kubelet

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/transport"
)

const requestTimeout = 10 * time.Second

// NodeOptions describe a node.
type NodeOptions struct {
	Name, UUID string
	Labels     map[string]string
	Taints     []corev1.Taint
	Heartbeat  Heartbeat
	// ProviderID defaults to vSphere's.
	ProviderID string
	// PodStartDelay stands in for making the sandbox and pulling images.
	PodStartDelay time.Duration
	// StandInEnv returns the variables that tell one of an Image's StandIns about the machine.
	StandInEnv func(bootID string) ([]string, error)
}

// A Node is the kubelet and the container runtime of one machine.
type Node struct {
	fleet  *Fleet
	name   string
	core   coreclient.CoreV1Interface
	leases coordinationclient.LeaseInterface

	statusChanged, heartbeatChanged bell

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced by every change
	options       NodeOptions
	boot          *boot // nil while halted
	frozen, cut   bool
	wedged        bool
	faults        podFaults
	pods          map[types.UID]*Pod
	conditions    []corev1.NodeCondition
	volumesInUse  map[corev1.UniqueVolumeName]int
	lastHeartbeat time.Time
}

// A boot is one life of a node, from Boot to Halt.
type boot struct {
	id        string
	ctx       context.Context
	end       context.CancelFunc
	tasks     sync.WaitGroup
	forwarder string
}

// AddNode creates a Node object, and returns its kubelet, which is halted until Boot.
func (f *Fleet) AddNode(ctx context.Context, options NodeOptions) (*Node, error) {
	n := &Node{
		fleet: f, name: options.Name, options: options,
		statusChanged: newBell(), heartbeatChanged: newBell(), changed: make(chan struct{}),
		pods: map[types.UID]*Pod{}, volumesInUse: map[corev1.UniqueVolumeName]int{}, conditions: healthyConditions(),
	}
	identity := transport.ImpersonationConfig{UserName: "system:node:" + n.name, Groups: []string{"system:nodes"}}
	httpClient := &http.Client{Transport: transport.NewImpersonatingRoundTripper(identity, f.transport)}
	var err error
	if n.core, err = coreclient.NewForConfigAndClient(f.config, httpClient); err != nil {
		return nil, err
	}
	coordination, err := coordinationclient.NewForConfigAndClient(f.config, httpClient)
	if err != nil {
		return nil, err
	}
	n.leases = coordination.Leases(corev1.NamespaceNodeLease)
	if _, err := n.register(ctx); err != nil {
		return nil, fmt.Errorf("adding node %q: %w", n.name, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[n.name] = n
	return n, nil
}

// Boot starts the kubelet under a new boot ID. It registers the node again if the object was deleted.
func (n *Node) Boot() {
	n.change(func() {
		if n.boot != nil {
			return
		}
		b := &boot{id: string(uuid.NewUUID())}
		b.ctx, b.end = context.WithCancel(context.Background())
		n.boot = b
		b.tasks.Go(func() { n.announce(b) })
		n.catchUp()
	})
}

// BootID returns that of the boot that runs now, or "".
func (n *Node) BootID() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.boot == nil {
		return ""
	}
	return n.boot.id
}

// Halt kills the kubelet and every pod at once, tells nobody, and returns when they are gone.
func (n *Node) Halt() {
	var b *boot
	n.change(func() {
		if b, n.boot = n.boot, nil; b != nil {
			b.end()
			clear(n.pods)
			n.wedged = false
			n.setCondition(readyCondition(true))
		}
	})
	if b != nil {
		b.tasks.Wait()
	}
}

// SetFrozen suspends or resumes the kubelet and every pod.
func (n *Node) SetFrozen(frozen bool) {
	n.change(func() {
		if n.frozen == frozen {
			return
		}
		n.frozen = frozen
		for _, pod := range n.pods {
			if frozen {
				pod.Freeze()
			} else {
				pod.Thaw()
			}
		}
		n.catchUp()
	})
}

// SetConnected cuts or mends the path to the API server, for the kubelet and for its pods.
func (n *Node) SetConnected(connected bool) {
	n.change(func() {
		n.cut = !connected
		n.catchUp()
	})
}

// SetPodStartDelay changes NodeOptions.PodStartDelay for pods that come later.
func (n *Node) SetPodStartDelay(delay time.Duration) {
	n.change(func() { n.options.PodStartDelay = delay })
}

// change applies a change under the lock and wakes whatever awaits one.
func (n *Node) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
	close(n.changed)
	n.changed = make(chan struct{})
}

// await blocks until ready, which runs under the lock, returns true.
func (n *Node) await(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		n.mu.Lock()
		done, changed := ready(), n.changed
		n.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (n *Node) online() bool { return n.boot != nil && !n.frozen && !n.cut }

// call is the kubelet's only way to the API server. It waits while the node is frozen or cut off.
func (n *Node) call(ctx context.Context, request func(context.Context) error) error {
	if err := n.await(ctx, n.online); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return request(ctx)
}

func (n *Node) podChanged(pod *corev1.Pod, gone bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.online() {
		return
	}
	// Events lag behind the cache, from which catchUp may already have learnt more.
	if current, exists, _ := n.fleet.pods.GetStore().Get(pod); !gone && exists && current.(*corev1.Pod).UID == pod.UID {
		n.deliver(current.(*corev1.Pod))
	} else if running := n.pods[pod.UID]; running != nil {
		running.forget()
	}
}

// catchUp tells the node all that it missed while it was not online.
func (n *Node) catchUp() {
	if !n.online() {
		return
	}
	n.statusChanged.ring()
	vanished := maps.Clone(n.pods)
	assigned, _ := n.fleet.pods.GetIndexer().ByIndex(byNode, n.name) // fails only for an unknown index
	for _, object := range assigned {
		pod := object.(*corev1.Pod)
		delete(vanished, pod.UID)
		n.deliver(pod)
	}
	for _, pod := range vanished {
		pod.forget()
	}
}

func (n *Node) deliver(pod *corev1.Pod) {
	if running := n.pods[pod.UID]; running != nil {
		running.update(pod)
		return
	}
	running, delay := newPod(n, n.boot, pod), n.options.PodStartDelay
	n.pods[pod.UID] = running
	n.boot.tasks.Go(func() {
		running.live(delay)
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.pods[pod.UID] == running {
			delete(n.pods, pod.UID)
		}
	})
}

// object returns the Node as last seen by the shared watch, or nil.
func (n *Node) object() *corev1.Node {
	object, _, _ := n.fleet.nodeObjects.GetStore().GetByKey(n.name)
	node, _ := object.(*corev1.Node)
	return node
}
