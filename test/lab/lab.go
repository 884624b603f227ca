// Package lab is a cluster for tests, benchmarks and play: a real control plane with nodefence installed,
// simulated nodes that run its Jobs, and simulated devices that power those nodes.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/devices/vspheresim"
	"github.com/nodefence/nodefence/test/lab/installed"
	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/udprelay"
)

// Names in the lab's cluster.
const (
	Namespace        = "nodefence-system"
	ExecutorImage    = "lab.invalid/nodefence-executor:dev"
	ClusterLabsImage = "lab.invalid/nodefence-clusterlabs:dev"
	// ShellImage holds this machine's own programs, such as sh.
	ShellImage = "lab.invalid/shell:dev"
	// PauseImage runs no process, so thousands of its pods are cheap.
	PauseImage = kubelet.PauseImage
)

const (
	shortHeartbeat   = time.Second
	defaultBootDelay = 2 * time.Second
)

// Without a logger, controller-runtime prints a stack trace after 30 seconds.
func init() { log.SetLogger(logr.Discard()) }

// Options configure a lab. The zero value gives one controller, no nodes and shortened timings.
type Options struct {
	// ControlPlane also gives the lab its folder (Dir) and its pace (StockTimings).
	ControlPlane controlplane.Options
	// Nodes adds that many nodes, from node1 up.
	Nodes int
	// NodeDefaults fills in the timings that a node's own options leave at zero.
	NodeDefaults NodeOptions
	// Binaries is the folder of nodefence's programs and of KeeperStandIn. By default they are built from this checkout when first needed.
	Binaries string
	// WriterCommand runs a StatefulSet's writer. By default test/cmd/writer is built when first needed.
	WriterCommand []string
	// Notify is the URL of a plain webhook, to which each controller posts its notifications.
	Notify string
	// ControllerFlags are given to each controller.
	ControllerFlags []string
	// NoController leaves it to the caller to StartController.
	NoController bool
	// NoInstall leaves the cluster without any of nodefence, for tests of installing it. Set NoController too.
	NoInstall bool
	// Keepers runs a keeper on each node, and makes every controller a witness.
	Keepers bool
	// KeeperSelector limits keepers to the nodes that have these labels.
	KeeperSelector map[string]string
	// Watchdog implies Keepers, and gives each of them its node's simulated watchdog.
	Watchdog bool
	// Replicas is how many controllers start. The default is one, and three with Watchdog.
	Replicas int
}

// A Lab is a running cluster. It is safe for parallel tests.
type Lab struct {
	ControlPlane *controlplane.ControlPlane
	Fleet        *kubelet.Fleet
	// Client is the administrator's, has no cache, and knows nodefence's kinds.
	Client client.WithWatch
	// UDP carries the packets of keepers and witnesses.
	UDP *udprelay.Relay

	witnessCount atomic.Int64
	options      Options
	vCenter      func() (*vspheresim.VCenter, error)

	mu          sync.Mutex
	nodes       map[string]*Node
	controllers []*Controller
	cleanups    []func()
	// vCenterOutages counts the nodes with a VM whose BMC is down.
	vCenterOutages int
}

// Start returns once the nodes and the controller are ready. The lab runs until Stop, or until this process ends.
func Start(ctx context.Context, options Options) (*Lab, error) {
	l := &Lab{options: options.withDefaults(), nodes: map[string]*Node{}, UDP: udprelay.New(sender)}
	l.onStop(l.UDP.Close)
	l.vCenter = lazyVCenter(l)
	if !options.NoController {
		// Compiling takes every core, which could make running nodes miss their heartbeats.
		if _, err := l.Binaries(); err != nil {
			return nil, err
		}
	}
	if l.options.Keepers {
		if _, err := l.keeperStandIn(); err != nil {
			return nil, err
		}
	}
	if err := l.start(ctx); err != nil {
		l.Stop()
		return nil, err
	}
	return l, nil
}

func (o Options) withDefaults() Options {
	defaults := &o.NodeDefaults
	if !o.ControlPlane.StockTimings {
		defaults.Heartbeat.Interval = cmp.Or(defaults.Heartbeat.Interval, shortHeartbeat)
	}
	defaults.BootDelay = cmp.Or(defaults.BootDelay, defaultBootDelay)
	if o.Watchdog {
		o.Keepers, o.Replicas = true, cmp.Or(o.Replicas, 3)
	}
	o.Replicas = cmp.Or(o.Replicas, 1)
	return o
}

func (l *Lab) start(ctx context.Context) (err error) {
	if l.ControlPlane, err = controlplane.Start(ctx, l.options.ControlPlane); err != nil {
		return err
	}
	l.onStop(l.ControlPlane.Stop)
	if !l.options.NoInstall {
		manifests := installed.Manifests()
		if l.options.Watchdog {
			manifests = append(manifests, installed.Watchdog()...)
		}
		if err := l.Apply(ctx, manifests...); err != nil {
			return fmt.Errorf("installing nodefence: %w", err)
		}
	}
	if l.Client, err = l.newClient(); err != nil {
		return err
	}
	if l.Fleet, err = kubelet.Start(ctx, l.ControlPlane.Config(), filepath.Join(l.Dir(), "pods")); err != nil {
		return err
	}
	l.onStop(l.Fleet.Stop)
	l.Fleet.SetImage(ShellImage, kubelet.Image{HostPrograms: true})
	if l.options.Binaries != "" {
		// A controller that the lab did not start needs them too.
		if _, err := l.offerExecutor(); err != nil {
			return err
		}
	}
	if l.options.Keepers {
		if err := l.startKeepers(ctx); err != nil {
			return fmt.Errorf("starting the keepers: %w", err)
		}
	}
	if _, err := l.AddNodes(ctx, Numbered("node", l.options.Nodes)...); err != nil || l.options.NoController {
		return err
	}
	for range l.options.Replicas {
		if _, err := l.StartController(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) newClient() (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), attemptapi.AddToScheme(scheme), keeperapi.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config := l.ControlPlane.Config()
	config.WarningHandler = rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{Deduplicate: true})
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Stop ends everything that the lab started.
func (l *Lab) Stop() {
	l.mu.Lock()
	cleanups := l.cleanups
	l.cleanups = nil
	l.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// Dir returns the folder that holds the kubeconfig and all logs.
func (l *Lab) Dir() string { return l.ControlPlane.Dir() }

// Kubeconfig returns the path of the administrator's kubeconfig.
func (l *Lab) Kubeconfig() string { return l.ControlPlane.Kubeconfig() }

// Apply applies YAML documents, as `kubectl apply --server-side` would.
func (l *Lab) Apply(ctx context.Context, manifests ...[]byte) error {
	return l.ControlPlane.Apply(ctx, manifests...)
}

func (l *Lab) onStop(cleanup func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = append(l.cleanups, cleanup)
}
