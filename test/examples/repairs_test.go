package examples_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/sshmock"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func rejectedPods(t *testing.T, e *example) {
	const quiet = 3 * time.Second
	n := e.worker("rejected-pods", "swallower")
	e.replace("for: 10s", "for: 0s")
	e.replace("delay: 10s", "delay: 2s")
	e.replace("for: 30m", "for: "+quiet.String())
	e.apply()
	n.Kubelet.SetRejecting("OutOfcpu")
	deploy(e.Cluster, n, 2)

	n.Fence("clear the pods", func(f *api.NodeFence) bool {
		return len(f.Status.Steps) > 0 && labtest.Step(t, f, "clear").State == api.StepSucceeded
	})
	n.Kubelet.SetRejecting("")
	f := n.Phase(api.PhaseRecovered)
	wantRan(t, f, "cordon", "clear", "undo/cordon")
	cleared := labtest.Step(t, f, "clear")
	if recycled := strings.Count(string(cleared.Outputs["recycled"]), "(Failed)"); recycled < 10 {
		t.Errorf("it recycled %d pods: %s", recycled, cleared.Attempts[0].Message)
	}
	if after := labtest.Step(t, f, "undo/cordon").StartedAt.Sub(cleared.StartedAt.Time); after < quiet {
		t.Errorf("the cordon was lifted after %s", after)
	}
	awaitPods(e.Cluster, n, 0, corev1.PodFailed)
	awaitPods(e.Cluster, n, 2, corev1.PodRunning)
	n.WantUnmarked()
	n.WantActions()
}

// deployWithVolume makes one pod in the node's pool, and returns it once it cannot mount its volume.
func deployWithVolume(c *labtest.Cluster, n *labtest.Node, name, failure string) (pod corev1.Pod) {
	n.Kubelet.FailMounts("data", failure)
	c.MustApply(fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      nodeSelector: {%[2]s: %[3]s}
      volumes: [{name: data, emptyDir: {}}]
      containers: [{name: main, image: %[4]q}]
`, name, labtest.PoolLabel, n.Name(), lab.PauseImage))
	c.Eventually(name+" to fail its mount", func(ctx context.Context) error {
		var pods corev1.PodList
		var events corev1.EventList
		if err := c.Client.List(ctx, &pods, client.MatchingLabels{"app": name}); err != nil || len(pods.Items) == 0 {
			return fmt.Errorf("there is no pod: %w", err)
		}
		pod = pods.Items[0]
		if err := c.Client.List(ctx, &events, client.MatchingFields{"involvedObject.name": pod.Name, "reason": "FailedMount"}); err != nil || len(events.Items) == 0 {
			return fmt.Errorf("there is no event: %w", err)
		}
		return nil
	})
	return pod
}

func failedMount(t *testing.T, e *example) {
	_, err := tools.Path(t.Context(), "ssh")
	must(t, err)
	n := e.worker("failed-mount", "no-module")
	var loads atomic.Int32
	sshd, err := sshmock.Start("repairer", func(command string) (string, uint32) {
		switch {
		case command == "sudo -n /usr/sbin/modprobe dm_crypt":
			n.Kubelet.FailMounts("", "")
			loads.Add(1)
			return "", 0
		case !strings.HasPrefix(command, "test -d /sys/module/dm_crypt "):
			return "", 127
		case loads.Load() > 0:
			return "ok\n", 0
		}
		return "broken\n", 0
	})
	must(t, err)
	defer sshd.Close()
	e.replace("the key of that user", strconv.Quote(sshd.PrivateKey))
	e.replace("the output of ssh-keyscan for every node", strconv.Quote(sshd.KnownHosts))
	e.replace("address: node.name", fmt.Sprintf(`address: "'%s'"`, sshd.Address))
	other := deployWithVolume(e.Cluster, n, "no-key", "the passphrase is missing")
	waiting := deployWithVolume(e.Cluster, n, "encrypted", "device-mapper: reload ioctl on data (254:1) failed: Invalid argument")
	e.apply()

	f := n.Phase(api.PhaseRecovered)
	wantRan(t, f, "module", "recycle", "settle")
	wantWords(t, labtest.Step(t, f, "recycle").Attempts[0].Message, "recycled 1 pod", waiting.Name)
	awaitPods(e.Cluster, n, 1, corev1.PodRunning)
	if must(t, e.Client.Get(t.Context(), client.ObjectKeyFromObject(&other), &other)); other.DeletionTimestamp != nil {
		t.Error("the pod with another fault was recycled too")
	}
	if loads.Load() != 1 || f.Status.Proof != "" || f.Status.ReleasedAt != nil {
		t.Errorf("it loaded the module %d times, with the proof %q", loads.Load(), f.Status.Proof)
	}
	n.WantActions()
}
