package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/kubelet"
)

const (
	// policyLabel says which policy covers a node, workerLabel marks those that stay up, and keeperLabel those with a keeper.
	policyLabel = "lab.invalid/policy"
	workerLabel = "lab.invalid/worker"
	keeperLabel = "lab.invalid/keeper"
	patience    = 10 * time.Minute
	// chartReplicas is how many controllers the chart runs by default.
	chartReplicas = 2
)

// Victims fail together, and must not hold each other up or run each other's Jobs.
var openGuards = []string{"max_concurrent=100%", "storm_threshold=100%", "pod_template=workers"}

// An arena is a lab with Kubernetes' own timings and rate limits, which notes when each pod goes.
type arena struct {
	*lab.Lab
	victims atomic.Int64
	workers int

	mu   sync.Mutex
	gone map[string][]time.Time
}

func (b *bench) startArena(ctx context.Context, name string, options lab.Options) (_ *arena, stop func(), err error) {
	if options.ControlPlane.StockTimings = true; b.logs != "" {
		options.ControlPlane.Dir, options.ControlPlane.AuditLog = filepath.Join(b.logs, name), true
	}
	options.Binaries, options.KeeperSelector = b.binaries, map[string]string{keeperLabel: ""}
	a := &arena{gone: map[string][]time.Time{}}
	if a.Lab, err = lab.Start(ctx, options); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stop = func() { cancel(); a.Stop() }
	if err = a.prepare(ctx); err != nil {
		stop()
	}
	return a, stop, err
}

func (a *arena) prepare(ctx context.Context) error {
	pods := informers.NewSharedInformerFactoryWithOptions(a.ControlPlane.Client(), 0, informers.WithNamespace(metav1.NamespaceDefault)).Core().V1().Pods().Informer()
	if _, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: a.podWent}); err != nil {
		return err
	}
	go pods.RunWithContext(ctx)
	manifests := [][]byte{lab.JobsOn("workers", workerLabel)}
	for _, p := range policies {
		manifests = append(manifests, p.manifest())
	}
	return errors.Join(a.Apply(ctx, manifests...), a.set(ctx))
}

// set makes these the only settings beside the open guards.
func (a *arena) set(ctx context.Context, settings ...string) error {
	return a.SetClusterConfig(ctx, slices.Concat(openGuards, settings)...)
}

func (a *arena) podWent(object any) {
	// A watch that falls too far behind is replaced by a list.
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	if pod, ok := object.(*corev1.Pod); ok {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.gone[pod.Spec.NodeName] = append(a.gone[pod.Spec.NodeName], time.Now())
	}
}

// grow adds workers until there are that many, and returns the new ones. Each of the marks is a label without a value.
func (a *arena) grow(ctx context.Context, workers int, heartbeat time.Duration, marks ...string) ([]*lab.Node, error) {
	labels := map[string]string{workerLabel: ""}
	for _, mark := range marks {
		labels[mark] = ""
	}
	var options []lab.NodeOptions
	for ; a.workers < workers; a.workers++ {
		options = append(options, lab.NodeOptions{Name: "worker" + strconv.Itoa(a.workers+1), Labels: labels, Heartbeat: kubelet.Heartbeat{Interval: heartbeat}})
	}
	return a.AddNodes(ctx, options...)
}

// growKept is grow for workers whose keepers are heard.
func (a *arena) growKept(ctx context.Context, workers int) ([]*lab.Node, error) {
	nodes, err := a.grow(ctx, workers, kubelet.StockInterval, keeperLabel)
	for _, n := range nodes {
		if err := n.AwaitHeard(ctx); err != nil {
			return nil, err
		}
	}
	return nodes, err
}

func (a *arena) patch(ctx context.Context, node, patch string) error {
	_, err := a.ControlPlane.Client().CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func (a *arena) addPods(ctx context.Context, n *lab.Node, count int) (names []string, err error) {
	pods := make([]*corev1.Pod, count)
	for i := range pods {
		pods[i] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint(n.Name(), "-", i)},
			Spec:       corev1.PodSpec{NodeName: n.Name(), Containers: []corev1.Container{{Name: "app", Image: lab.PauseImage}}},
		}
		if err := a.Client.Create(ctx, pods[i]); err != nil {
			return nil, err
		}
		names = append(names, pods[i].Name)
	}
	for _, pod := range pods {
		if err := a.AwaitObject(ctx, "run", pod, func() bool { return pod.Status.Phase == corev1.PodRunning }); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// awaitGone returns when the last of the victim's pods went. Waiting makes no API request.
func (a *arena) awaitGone(ctx context.Context, v *victim, pods int) (time.Time, error) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		a.mu.Lock()
		gone := a.gone[v.Name()]
		a.mu.Unlock()
		if len(gone) >= pods {
			return gone[pods-1], nil
		}
	}
	return time.Time{}, fmt.Errorf("the pods of %s never went", v.Name())
}

// remove takes the victims away, and waits until no Job is left to disturb the next run.
func (a *arena) remove(ctx context.Context, victims []*victim) error {
	if err := each(victims, func(_ int, v *victim) error { return v.Remove(ctx) }); err != nil {
		return err
	}
	return a.awaitNoJobs(ctx)
}

func (a *arena) awaitNoJobs(ctx context.Context) error {
	return lab.Await(ctx, "the Jobs to end", func(ctx context.Context) error {
		var pods corev1.PodList
		if err := a.Client.List(ctx, &pods, client.InNamespace(lab.Namespace), client.HasLabels{batchv1.JobNameLabel}); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning {
				return fmt.Errorf("%s is %s", pod.Name, pod.Status.Phase)
			}
		}
		return nil
	})
}

// each works on many things at once.
func each[T any](items []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(64)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	return group.Wait()
}
