package main

import (
	"context"
	"log"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/internal/keeper"
	"github.com/nodefence/nodefence/internal/keeper/daemon"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
)

// direct leaves the lab's relay out, which would cost more than the witness.
const direct = "--witness-advertise="

const (
	// startSpacing keeps the keepers' starts from swamping the API server.
	startSpacing = 15 * time.Millisecond
	// rareHeartbeat leaves the cores to the keepers.
	rareHeartbeat = 5 * time.Minute
	// noChecks is for nodes that all have a plan, and so would each get a Job once.
	noChecks = "check_interval=0"
)

// A swarm's nodes run no pods.
var bareControlPlane = controlplane.Options{APIServerOnly: true, SpareCPU: true}

// swarm is the load generator. It runs the shipped keeper's code in this process, once for each node. Each has its own
// key, socket, rights and connection to the API server. They stop when ctx ends.
func (a *arena) swarm(ctx context.Context, nodes []*lab.Node, device func() keeper.Device) {
	for _, n := range nodes {
		config := a.ControlPlane.Config()
		config.Impersonate = rest.ImpersonationConfig{
			UserName: "system:serviceaccount:" + lab.Namespace + ":" + lab.KeeperName,
			Extra:    map[string][]string{"authentication.kubernetes.io/node-name": {n.Name()}},
		}
		o := daemon.Options{Config: config, Namespace: lab.Namespace, Node: n.Name(), BootID: n.Kubelet.BootID(), Device: device(), Log: slog.New(slog.DiscardHandler)}
		go func() {
			if err := daemon.Run(ctx, o); err != nil {
				log.Printf("the keeper of %s: %v", o.Node, err)
			}
		}()
		time.Sleep(startSpacing)
	}
}

// A stopwatch is a watchdog that resets nothing, and notes whether it would have.
type stopwatch struct {
	mu      sync.Mutex
	timeout time.Duration
	// fed is zero while it does not count.
	fed, closed time.Time
	fired       bool
}

func (*stopwatch) Inspect() (keeper.Model, error) { return keeper.Model{Name: "stopwatch"}, nil }

func (s *stopwatch) Open(timeout time.Duration) (time.Duration, error) {
	s.touch(func() { s.timeout, s.fed = timeout, time.Now() })
	return timeout, nil
}

func (s *stopwatch) Feed() error {
	s.touch(func() { s.fed = time.Now() })
	return nil
}

func (s *stopwatch) Close() error {
	s.touch(func() { s.fed, s.closed = time.Time{}, time.Now() })
	return nil
}

func (s *stopwatch) touch(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fired = s.fired || !s.fed.IsZero() && time.Since(s.fed) > s.timeout
	change()
}
