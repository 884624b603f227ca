package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/machine"
	"github.com/nodefence/nodefence/test/lab/process"
	"github.com/nodefence/nodefence/test/lab/watchdog"
)

// NodeOptions describe a node. Only Name is required.
type NodeOptions struct {
	Name      string
	Labels    map[string]string
	Taints    []corev1.Taint
	Heartbeat kubelet.Heartbeat
	// ProviderID defaults to vSphere's.
	ProviderID string
	// PodStartDelay stands in for making a pod's sandbox and pulling its images.
	PodStartDelay time.Duration
	// BootDelay is the time from power to the first heartbeat, from the second boot on. The default is two seconds.
	BootDelay time.Duration
	// Watchdog is hardware by default. Only a keeper that is given it, as by Options.Watchdog, can open it.
	Watchdog watchdog.Kind
}

// A Node is a simulated machine, its kubelet, and the devices that can power it.
type Node struct {
	*machine.Machine // Name, Crash, Hang, Cut, Restart, PoweredOn, Actions
	Kubelet          *kubelet.Node
	Watchdog         *watchdog.Watchdog

	system  *system
	lab     *Lab
	devices *nodeDevices
}

// Numbered returns options for nodes named prefix1 to prefixN.
func Numbered(prefix string, count int) []NodeOptions {
	var nodes []NodeOptions
	for i := range count {
		nodes = append(nodes, NodeOptions{Name: prefix + strconv.Itoa(i+1)})
	}
	return nodes
}

// AddNode adds a node, and returns once pods can be scheduled on it.
func (l *Lab) AddNode(ctx context.Context, options NodeOptions) (*Node, error) {
	nodes, err := l.AddNodes(ctx, options)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// AddNodes is AddNode for many at once.
func (l *Lab) AddNodes(ctx context.Context, options ...NodeOptions) ([]*Node, error) {
	nodes := make([]*Node, len(options))
	var group errgroup.Group
	group.SetLimit(16)
	for i := range options {
		group.Go(func() (err error) {
			nodes[i], err = l.bootNode(ctx, options[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, node := range nodes {
		if err := node.AwaitReady(ctx); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (l *Lab) bootNode(ctx context.Context, options NodeOptions) (*Node, error) {
	defaults, id := l.options.NodeDefaults, string(uuid.NewUUID())
	options.Heartbeat.Interval = cmp.Or(options.Heartbeat.Interval, defaults.Heartbeat.Interval)
	options.Heartbeat.ClockSkew = cmp.Or(options.Heartbeat.ClockSkew, defaults.Heartbeat.ClockSkew)
	node := &Node{lab: l}
	node.Watchdog = watchdog.New(options.Watchdog, func() { node.Reset() })
	socket := sync.OnceValues(func() (string, error) { return l.serveWatchdog(node.Watchdog) })
	var err error
	node.Kubelet, err = l.Fleet.AddNode(ctx, kubelet.NodeOptions{
		Name: options.Name, UUID: id, ProviderID: options.ProviderID, Labels: options.Labels, Taints: options.Taints,
		Heartbeat: options.Heartbeat, PodStartDelay: cmp.Or(options.PodStartDelay, defaults.PodStartDelay),
		StandInEnv: func(bootID string) ([]string, error) {
			path, err := socket()
			return []string{watchdog.BootIDVariable + "=" + bootID, watchdog.SocketVariable + "=" + path}, err
		},
	})
	if err != nil {
		return nil, err
	}
	node.system = &system{kubelet: node.Kubelet, watchdog: node.Watchdog}
	node.Machine = machine.New(options.Name, id, node.system, cmp.Or(options.BootDelay, defaults.BootDelay))
	node.devices = newNodeDevices(node)
	l.mu.Lock()
	defer l.mu.Unlock()
	// Crash also cancels a boot that is under way.
	l.nodes[options.Name], l.cleanups = node, append(l.cleanups, node.Crash)
	return node, nil
}

func (l *Lab) serveWatchdog(w *watchdog.Watchdog) (socket string, err error) {
	dir, err := process.TempDir()
	if err != nil {
		return "", err
	}
	socket = filepath.Join(dir, "watchdog")
	server, err := w.Serve(socket)
	if err == nil {
		l.onStop(func() { _ = server.Close() })
	}
	return socket, err
}

// Node returns the node of that name, or nil.
func (l *Lab) Node(name string) *Node {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.nodes[name]
}

// NodeNames returns the names of all nodes, sorted.
func (l *Lab) NodeNames() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.nodes))
}

// Object reads the Node from the API server.
func (n *Node) Object(ctx context.Context) (*corev1.Node, error) {
	object := &corev1.Node{}
	return object, n.lab.Client.Get(ctx, client.ObjectKey{Name: n.Name()}, object)
}

// Remove switches the machine off without a command, and deletes its Node, so that it counts in no later test's guards.
func (n *Node) Remove(ctx context.Context) error {
	n.Crash()
	object := &corev1.Node{}
	object.Name = n.Name()
	if err := client.IgnoreNotFound(n.lab.Client.Delete(ctx, object)); err != nil {
		return fmt.Errorf("removing node %s: %w", n.Name(), err)
	}
	n.lab.mu.Lock()
	defer n.lab.mu.Unlock()
	if n.lab.nodes[n.Name()] == n {
		delete(n.lab.nodes, n.Name())
	}
	return nil
}
