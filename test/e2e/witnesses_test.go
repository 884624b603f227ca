package e2e_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"

	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
	"github.com/nodefence/nodefence/test/lab/udprelay"
)

const (
	// pastSilence is twice the default keeper_timeout.
	pastSilence = 6 * time.Second
	// pastReset is longer than a node with the profile standard runs without grants.
	pastReset = 12 * time.Second
)

func leaderOf(c *labtest.Cluster) (leader *lab.Controller) {
	c.Eventually("a leader", func(ctx context.Context) (err error) {
		if leader, err = c.Leader(ctx); err != nil {
			return err
		}
		return unless(slices.Contains(c.RunningControllers(), leader), "the last one has ended")
	})
	return leader
}

func awaitMetric(c *labtest.Cluster, line string) {
	c.Eventually("the metric "+line, func(ctx context.Context) error {
		metrics, _ := leaderOf(c).Get(ctx, "/metrics")
		return unless(strings.Contains(metrics, "\n"+line+"\n"), "the leader does not show it")
	})
}

// inTurn runs parts that concern the whole lab, and after each has verify look at it.
func inTurn(t *testing.T, c *labtest.Cluster, verify func(*testing.T), parts ...part) {
	for _, p := range parts {
		t.Run(p.name, func(t *testing.T) { p.run(t, c.For(t)) })
		if verify(t); t.Failed() {
			t.Fatalf("stopping after %q", p.name)
		}
	}
}

func witnessesFail(t *testing.T) {
	c := labtest.Unhurried(t, lab.Options{Keepers: true, Replicas: 2, NodeDefaults: stock})
	var nodes []*labtest.Node
	for _, options := range lab.Numbered("rack", 10) {
		nodes = append(nodes, c.AddWith(options))
		nodes[len(nodes)-1].MustProtect(lab.Redfish, lab.ConfigOptions{})
	}
	allHeard := func(t *testing.T) {
		awaitMetric(c.For(t), fmt.Sprintf(`nodefence_keepers{hearing="heard"} %d`, len(c.NodeNames())))
		for _, n := range nodes {
			must(t, n.AwaitEarlyRelease(t.Context()))
		}
	}
	allHeard(t)

	inTurn(t, c, func(t *testing.T) {
		allHeard(t)
		for _, n := range nodes {
			if fences := triggered(t, n); len(fences) > 0 {
				t.Errorf("%s got a fence: %s", n.Name(), fences[0].Spec.Reason)
			}
		}
	}, part{"the leader is cut off", func(_ *testing.T, c *labtest.Cluster) {
		defer leaderOf(c).CutOff()()
		lasts(pastSilence)
	}}, part{"the leader is frozen", func(_ *testing.T, c *labtest.Cluster) {
		leader := leaderOf(c)
		leader.Freeze()
		lasts(4 * time.Second) // past keeper_timeout, and too short to end its lead
		leader.Thaw()
	}}, part{"a fifth of all packets is lost", func(_ *testing.T, c *labtest.Cluster) {
		defer c.UDP.Impair(udprelay.Path{}, udprelay.Fault{Loss: 0.2, Delay: 50 * time.Millisecond})()
		lasts(pastSilence)
	}}, part{"the leader restarts", func(t *testing.T, c *labtest.Cluster) {
		_, err := leaderOf(c).Restart(t.Context())
		must(t, err)
	}}, part{"UDP is blocked, and the Lease alone gives a failover", func(t *testing.T, c *labtest.Cluster) {
		n := addWithBMC(t, c, "unheard")
		defer c.BlockUDP()()
		heartbeat := renew(c, n)
		n.Crash()
		for _, n := range nodes {
			awaitHearing(t, n, keeperapi.Unknown)
		}
		awaitMetric(c, `nodefence_keepers{hearing="heard"} 0`)
		if f := n.Fence("release", released); f.Status.SuspectedAt.Time.Before(heartbeat.Add(leaseTimeout)) {
			t.Errorf("suspected at %s, after a heartbeat at %s", f.Status.SuspectedAt, heartbeat)
		}
	}})
	t.Run("the fences of a rack share Jobs", func(t *testing.T) { rackSharesJobs(t, c.For(t), nodes) })
}

func rackSharesJobs(t *testing.T, c *labtest.Cluster, rack []*labtest.Node) {
	thaw := c.ControlPlane.FreezeControllerManager()
	defer thaw()
	for _, n := range rack {
		n.Crash()
	}
	var attempts []attemptapi.FenceAttempt
	c.Eventually("a Job for each device and each release", func(ctx context.Context) error {
		var all attemptapi.FenceAttemptList
		err := c.Client.List(ctx, &all)
		attempts = slices.DeleteFunc(all.Items, func(a attemptapi.FenceAttempt) bool {
			return !strings.HasPrefix(a.Name, "rack") || a.Spec.Task.DryRun
		})
		for _, a := range attempts {
			err = errors.Join(err, c.Client.Get(ctx, ours(cmp.Or(a.Spec.Job, a.Name)), &batchv1.Job{}))
		}
		return errors.Join(err, unless(len(attempts) == 2*len(rack), "some have no attempt"))
	})
	nodesOf, fullest := map[string][]string{}, map[api.Effect]string{}
	for _, a := range attempts {
		job, effect := cmp.Or(a.Spec.Job, a.Name), a.Spec.Task.Effect
		if nodesOf[job] = append(nodesOf[job], a.Spec.Task.Node.Name); len(nodesOf[job]) > len(nodesOf[fullest[effect]]) {
			fullest[effect] = job
		}
	}
	if len(nodesOf[fullest[api.EffectStop]]) < 2 || len(nodesOf[fullest[api.EffectRelease]]) < 2 {
		t.Fatalf("no two devices, or no two releases, share a Job: %v", nodesOf)
	}
	failing := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: fullest[api.EffectRelease]}}
	must(t, c.Client.Patch(t.Context(), failing, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"parallelism":0,"activeDeadlineSeconds":1}}`))))

	thaw()
	for _, n := range rack {
		f, jobs := n.Fence("release", released), int32(1)
		if slices.Contains(nodesOf[failing.Name], n.Name()) {
			jobs++
		}
		release := labtest.Step(t, f, "out-of-service")
		if release.Failures != 0 || release.Jobs != jobs || f.Status.Proof != api.ProofObserved || !lab.HasTaint(n.Now(), corev1.TaintNodeOutOfService) {
			t.Errorf("the release of %s took %d Jobs and %d failures, on the proof %q, and left the taints %v",
				n.Name(), release.Jobs, release.Failures, f.Status.Proof, n.Now().Spec.Taints)
		}
		n.WantActions()
	}
}

func witnessesOfArmedNodesFail(t *testing.T) {
	c := labtest.Unhurried(t, lab.Options{Watchdog: true, NodeDefaults: stock})
	nodes := []*labtest.Node{c.Add("armed1"), c.Add("armed2"), c.Add("armed3")}
	for _, n := range nodes {
		n.MustProtect(lab.Watchdog, lab.ConfigOptions{})
	}
	armedAndNeverReset := func(t *testing.T) {
		for _, n := range nodes {
			awaitArmedBy(t, n, c.RunningControllers())
			if actions := n.Actions(); len(actions) > 0 || !n.Watchdog.Counting() {
				t.Errorf("%s had %q, and its watchdog counts: %t", n.Name(), actions, n.Watchdog.Counting())
			}
		}
	}
	armedAndNeverReset(t)

	inTurn(t, c, armedAndNeverReset, part{"the witnesses are rolled", func(t *testing.T, c *labtest.Cluster) {
		for _, old := range c.RunningControllers() {
			_, err := old.Replace(t.Context())
			must(t, err)
		}
	}}, part{"their nodes are drained", func(t *testing.T, c *labtest.Cluster) {
		for _, old := range c.RunningControllers() {
			must(t, old.Remove(t.Context()))
			_, err := c.StartController(t.Context())
			must(t, err)
		}
	}}, part{"one is lost, and two are too few to arm another node", func(t *testing.T, c *labtest.Cluster) {
		witnesses, leader := c.RunningControllers(), leaderOf(c)
		lost := witnesses[slices.IndexFunc(witnesses, func(w *lab.Controller) bool { return w != leader })]
		lost.Kill()
		over := time.After(pastReset)
		wantNotArmed(t, c, lab.NodeOptions{Name: "latecomer"}, "too few witnesses")
		awaitMetric(c, `nodefence_nodes{coverage="not_armed"} 1`)
		<-over
		for _, n := range nodes {
			if !n.Watchdog.Counting() {
				t.Errorf("%s has disarmed, though a majority grants", n.Name())
			}
		}
		_, err := lost.Restart(t.Context())
		must(t, err)
	}}, part{
		// Nothing else goes on in this lab, so the release waits behind no other Job.
		"another node's loss of power is released before its Lease is stale", powerLossIsReleasedEarly,
	}, part{"the API server is away", func(t *testing.T, c *labtest.Cluster) {
		c.ControlPlane.StopAPIServer()
		lasts(pastReset)
		must(t, c.ControlPlane.StartAPIServer(t.Context()))
	}})

	t.Run("an uninstall is refused until a pause has disarmed", func(t *testing.T) {
		c := c.For(t)
		// It first refuses for any fence that the outage has begun.
		c.Eventually("the check to name the armed nodes", func(context.Context) error {
			said, err := uninstallCheck(t, c)
			if err == nil {
				t.Fatalf("with armed nodes the check passed: %s", said)
			}
			return unless(strings.Contains(said, "armed: "+nodes[0].Name()) && strings.Contains(said, "kubectl nodefence pause"), said)
		})
		c.Settings("paused=true")
		c.Eventually("the check to pass", func(context.Context) error {
			said, err := uninstallCheck(t, c)
			return unless(err == nil, said)
		})
		for _, w := range c.RunningControllers() {
			w.Kill()
		}
		for _, n := range nodes {
			c.Eventually("the watchdog to stop", func(context.Context) error { return unless(!n.Watchdog.Counting(), "it counts") })
			n.WantActions()
		}
	})
}

// awaitArmedBy waits for an arming that names exactly these witnesses.
func awaitArmedBy(t *testing.T, n *labtest.Node, witnesses []*lab.Controller) {
	t.Helper()
	_, err := n.AwaitRecord(t.Context(), "arm with the witnesses that run", func(k *keeperapi.Keeper) bool {
		return k.Spec.State == keeperapi.Armed && slices.EqualFunc(k.Spec.Arming.Witnesses, sortedByName(witnesses),
			func(named keeperapi.Witness, c *lab.Controller) bool { return named.Name == c.Witness.Name })
	})
	must(t, err)
}

func sortedByName(witnesses []*lab.Controller) []*lab.Controller {
	return slices.SortedFunc(slices.Values(witnesses), func(a, b *lab.Controller) int { return strings.Compare(a.Witness.Name, b.Witness.Name) })
}

// uninstallCheck runs under the controller's rights, as the chart's hook does.
func uninstallCheck(t *testing.T, c *labtest.Cluster) (string, error) {
	bin, err := c.Binaries()
	must(t, err)
	said, err := exec.CommandContext(t.Context(), filepath.Join(bin, lab.ControllerName), "uninstall-check",
		"-kubeconfig", filepath.Join(c.Dir(), "controller.kubeconfig")).CombinedOutput()
	return string(said), err
}
