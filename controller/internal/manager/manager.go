// Package manager is the controller as a process: watches, leader election, workers and the HTTP endpoints.
package manager

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/observe"
	"github.com/nodefence/nodefence/controller/internal/reconcile"
	"github.com/nodefence/nodefence/controller/internal/remediation/mhc"
	"github.com/nodefence/nodefence/controller/internal/view"
)

// Options configure the controller.
type Options struct {
	Config      *rest.Config
	Jobs        jobs.Options
	Witness     WitnessOptions
	HTTPAddress string
	Log         *slog.Logger
	// NotifyDir holds the URLs to post notifications to. If it is empty, none are sent.
	NotifyDir string
	// ClusterName, if set, is in each of them.
	ClusterName string
	// ClusterAPI says where MachineHealthChecks ask, if any do.
	ClusterAPI mhc.Options
	// ShareJobsAfter is passed to the reconciler.
	ShareJobsAfter int
}

type manager struct {
	options    Options
	identity   string
	client     client.WithWatch
	view       *view.View
	observer   *observe.Observer
	reconciler *reconcile.Reconciler
	witness    witnessing
	takenUp    atomic.Bool
	// queue is set while this process leads.
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[string]]
	// leading keeps one term from overlapping the next.
	leading sync.Mutex
}

// Run runs the controller until ctx ends.
func Run(ctx context.Context, o Options) error {
	// The API server's own fairness limits us better than a fixed rate that a burst of fences would hit.
	o.Config.QPS = -1
	host, _ := os.Hostname()
	m := &manager{options: o, identity: host[:min(len(host), 63)] + "_" + strings.ToLower(rand.Text()[:10])}
	var err error
	now := steadyClock()
	if o.Witness.Address.IsValid() {
		if m.witness, err = startWitness(ctx, o.Witness, m.identity, now, o.Log); err != nil {
			return fmt.Errorf("starting the witness on %s: %w", o.Witness.Address, err)
		}
	}
	if m.client, err = NewClient(o.Config); err != nil {
		return err
	}
	events, err := typedcorev1.NewForConfig(o.Config)
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: events.Events("")})
	registry := prometheus.NewRegistry()
	m.observer = observe.New(o.Log, broadcaster.NewRecorder(m.client.Scheme(), corev1.EventSource{Component: "nodefence"}), registry)
	m.view = view.New(view.Options{Controller: m.identity, CEL: expr.New(), Now: now, Witness: m.witness.Witness, Changed: m.enqueue})
	m.reconciler = &reconcile.Reconciler{API: server{m.client}, View: m.view, Observer: m.observer, Jobs: o.Jobs, ShareJobsAfter: o.ShareJobsAfter}
	if err := m.serve(ctx, registry); err != nil {
		return fmt.Errorf("--http-address: %w", err)
	}

	// A standby watches too, so that it knows each node's silence when it takes over.
	for kind := range view.Pods {
		go m.watch(ctx, kind)
	}
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return m.view.Synced(), nil }) != nil {
		return nil
	}
	o.Log.Info("watching the cluster", "identity", m.identity, "namespace", o.Jobs.Namespace)
	go wait.UntilWithContext(ctx, func(context.Context) { m.view.Tick() }, view.TickEvery)
	if m.witness.Witness != nil {
		go m.keepRoster(ctx)
	}
	return m.campaign(ctx)
}

// steadyClock starts at the wall clock's time, and then ignores its jumps.
func steadyClock() func() time.Time {
	start := time.Now()
	return func() time.Time { return start.Add(time.Since(start)) }
}

func (m *manager) enqueue(node string) {
	if queue := m.queue.Load(); queue != nil {
		(*queue).Add(node)
	}
}
