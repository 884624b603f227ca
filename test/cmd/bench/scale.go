package main

import (
	"context"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/internal/attempt"
	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/lab/controlplane"
	"github.com/nodefence/nodefence/internal/lab/kubelet"
)

const (
	smallCluster  = 10
	mediumCluster = 1000
	// busiest is how many heartbeats a second two cores carry and still have time to be measured.
	busiest  = 100
	idleTime = 30 * time.Second
	// settleTime keeps a new controller's first decisions out of its idle cost.
	settleTime = 5 * time.Second
)

// A size is a cluster to grow to.
type size struct {
	nodes, podsEach int
	configMaps      bool
	label           string
}

// scale measures one fence, memory and idle cost as one cluster grows.
func scale(ctx context.Context, b *bench) error {
	a, stop, err := b.startArena(ctx, "scale", controlplane.Options{
		AuditLog: true,
		// Slow heartbeats are no failure here, and new nodes need not queue to lose their not-ready taint.
		ControllerManagerFlags: []string{"--node-monitor-grace-period=30m", "--node-startup-grace-period=30m", "--kube-api-qps=500", "--kube-api-burst=1000"},
	})
	if err != nil {
		return err
	}
	defer stop()
	if err := a.SetClusterConfig(ctx, append([]string{"lease_timeout=10m"}, openGuards...)...); err != nil {
		return err
	}
	if err := a.Apply(ctx, []byte(workersPolicy)); err != nil {
		return err
	}
	t := b.report.table("scale", "Cluster", "One fence", "To 10 nodes", "Its CPU", "Its requests", "Memory (peak)", "CPU per heartbeat", "Idle requests a minute")
	var smallest float64
	for _, s := range []size{
		{nodes: smallCluster, label: "10 nodes"},
		{nodes: mediumCluster, podsEach: 3, label: "1,000 nodes, 3,000 pods"},
		{nodes: b.largest, configMaps: true, label: fmt.Sprintf("%d,%03d nodes with their own ConfigMaps", b.largest/1000, b.largest%1000)},
	} {
		log.Printf("  growing to %s", s.label)
		heartbeat := max(recommended.heartbeat, time.Duration(s.nodes)*time.Second/busiest)
		if err := a.growTo(ctx, s, heartbeat); err != nil {
			return err
		}
		time.Sleep(settleTime)
		idle, err := a.spend(func() error { time.Sleep(max(idleTime, heartbeat)); return nil })
		if err != nil {
			return err
		}
		var seconds, cpu, requests sample
		// One collection of the API server's garbage can double a run.
		for range 2*b.runs + 1 {
			fence, err := a.spend(func() error {
				took, err := a.measure(ctx, nodefence, hang{policy: brisk, nodes: 1, pods: 1})
				seconds = append(seconds, took)
				return err
			})
			if err != nil {
				return err
			}
			cpu = append(cpu, max(0, fence.cpu.Seconds()-idle.cpu.Seconds()*fence.length.Seconds()/idle.length.Seconds()))
			requests = append(requests, float64(fence.reads+fence.writes))
		}
		// Tidying these up later would count as a larger cluster's idle writes.
		if err := a.Client.DeleteAllOf(ctx, &attempt.FenceAttempt{}, client.InNamespace(lab.Namespace)); err != nil {
			return err
		}
		memory, peak, err := memoryOf(a.Controller().PID())
		if err != nil {
			return err
		}
		if smallest == 0 {
			smallest = seconds.median()
		}
		perHeartbeat := fmt.Sprintf("%.0f µs", float64(idle.cpu.Microseconds())/(float64(s.nodes)*idle.length.Seconds()/heartbeat.Seconds()))
		if s.nodes == smallCluster {
			perHeartbeat = "" // timers and the election outweigh so few
		}
		perMinute := func(count int) float64 { return float64(count) / idle.length.Minutes() }
		t.add(s.label, seconds.in("s"), fmt.Sprintf("%.1f×", seconds.median()/smallest), cpu.in("s"), fmt.Sprintf("%.0f", requests.median()),
			fmt.Sprintf("%d (%d) MiB", memory, peak), perHeartbeat,
			fmt.Sprintf("%.0f election, %.0f other writes, %.0f reads", perMinute(idle.election), perMinute(idle.writes), perMinute(idle.reads)))
		log.Printf("  %q", t.rows[len(t.rows)-1])
	}
	return nil
}

const workersPolicy = `
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: workers}
spec:
  selector: {matchLabels: {` + workerLabel + `: ""}}
  trigger: {when: "!node.ready || lease.stale", for: 10s}
  steps:
  - name: power
    agent: redfish
    secretName: bmc
    params: {username: fencer}
    paramsFrom: {address: "node.name + '.bmc.invalid'"}
  - {name: release, agent: out-of-service}
`

// addOwnConfigMaps gives a node a config and a method.
func (a *arena) addOwnConfigMaps(ctx context.Context, node string) error {
	for _, cm := range [][3]string{
		{"fence-method-bmc-", "method.properties", "agent_name=redfish\naddress=%s.bmc.invalid\nusername=fencer\n"},
		{"fence-config-", "config.properties", "node_name=%s\ntrigger=!node.ready || lease.stale\nisolation=cordon\npower_management=bmc\n"},
	} {
		if err := a.Client.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: cm[0] + node}, Data: map[string]string{cm[1]: fmt.Sprintf(cm[2], node)},
		}); err != nil {
			return err
		}
	}
	return nil
}

// growTo ends with a new controller, whose peak memory so includes reading the whole cluster.
func (a *arena) growTo(ctx context.Context, s size, heartbeat time.Duration) error {
	a.Controller().Stop(10 * time.Second)
	a.spreadHeartbeats(heartbeat)
	if _, err := a.grow(ctx, s.nodes, heartbeat); err != nil {
		return err
	}
	if err := each(a.NodeNames(), func(_ int, name string) error {
		if s.configMaps {
			return a.addOwnConfigMaps(ctx, name)
		}
		_, err := a.addPods(ctx, a.Node(name), s.podsEach)
		return err
	}); err != nil {
		return err
	}
	controller, err := a.StartController(ctx)
	if err != nil {
		return err
	}
	return lab.Await(ctx, "every node to be protected", func(ctx context.Context) error {
		protected, err := protectedNodes(ctx, controller)
		if err == nil && protected != s.nodes {
			err = fmt.Errorf("%d of %d are", protected, s.nodes)
		}
		return err
	})
}

// spreadHeartbeats changes the nodes' pace one after another, so that they do not all renew at once from then on.
func (a *arena) spreadHeartbeats(interval time.Duration) {
	for _, name := range a.NodeNames() {
		a.Node(name).Kubelet.SetHeartbeat(kubelet.Heartbeat{Interval: interval})
		time.Sleep(time.Second / busiest)
	}
}
