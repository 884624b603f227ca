//go:build vms

package vms_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/ipmisim"
	"github.com/nodefence/nodefence/test/lab/devices/powerstrip"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
)

func TestHungGuestIsFencedThroughIPMIByJobsThatWereAlreadyRunning(t *testing.T) {
	s := newStory(t, false)
	protectByIPMI(s)
	s.hang("db")
	for _, pod := range []ranPod{s.podOf("fence_ipmilan", "off"), s.podOf("out-of-service", "")} {
		lead := s.fence.Status.StartedAt.Sub(pod.runningAt).Round(100 * time.Millisecond)
		t.Logf("%s was Running %v before the end of a grace of %v", pod.Name, lead, grace)
		if lead <= 0 {
			t.Errorf("%s was not Running when the grace period ended", pod.Name)
		}
	}
}

func TestStandbyControllerFencesTheLeadersGuest(t *testing.T) {
	s := newStory(t, true)
	protectByIPMI(s)
	s.hang("queue")
	leader, err := cluster.leaderNode(t.Context())
	must(t, err)
	if leader == s.Name() {
		t.Errorf("the leader is still on %s", leader)
	}
}

func TestGuestThatLosesPowerIsReleasedBeforeItsLeaseIsStale(t *testing.T) {
	// An emulated guest stalls while it starts a pod, and a witness that hears no other keeper meanwhile counts no silence.
	// So the witness runs outside, and guest3 gets no Job.
	cluster.install(t, "--set", "replicas=1,nodeSelector.witness=outside")
	cluster.installed = false
	startWitness(t, 0)
	s, ctx := &story{guest: cluster.machines["guest1"], t: t}, t.Context()
	must(t, await(ctx, "every node to be well", cluster.nodesAreWell))
	must(t, cluster.apply(ctx, strings.Replace(string(lab.JobsOn("guest2", corev1.LabelHostname)), `: ""}`, ": guest2}", 1)))
	// Starting a Job there takes longer than the default lease_timeout.
	cluster.configure(t, "lease_timeout=5m", "pod_template=guest2")
	bmc, err := redfishmock.Start(hostAddress, s.Machine)
	must(t, err)
	t.Cleanup(bmc.Close)
	s.protect("redfish", bmc.Params())
	must(t, cluster.apply(ctx, fmt.Sprintf(statefulSet, "web", sleepImage, s.Name())))
	s.awaitPod("web", true)
	must(t, cluster.Create(ctx, &v1alpha1.NodeFence{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "check-"}, Spec: v1alpha1.NodeFenceSpec{NodeName: s.Name(), Check: true},
	}))
	for _, g := range cluster.machines {
		(&story{guest: g, t: t}).awaitRecord("be heard", func(k *keeperapi.Keeper) bool {
			return k.Status.Hearing == keeperapi.Heard && (g != s.guest || k.Status.NoEarlyRelease == "")
		})
	}

	s.failedAt = time.Now()
	s.Crash()
	t.Cleanup(s.Restore)
	s.awaitFence("release the node", func(status v1alpha1.NodeFenceStatus) bool { return status.ReleasedAt != nil })
	replacement, device, release, status := s.awaitPod("web", false), s.podOf("redfish", "off"), s.podOf("out-of-service", ""), s.fence.Status
	t.Logf("from the loss of power: fence posted %v (to the second), device's Job Running %v, release's Job Running %v, released %v, pod Running elsewhere %v",
		s.sinceFault(s.fence.CreationTimestamp.Time), s.sinceFault(device.runningAt), s.sinceFault(release.runningAt),
		s.sinceFault(status.ReleasedAt.Time), s.sinceFault(replacement.runningAt))
	// Kubernetes itself marks the node after 50 s, which would bring a fence too.
	if status.Proof != v1alpha1.ProofObserved || !strings.Contains(s.fence.Spec.Reason, "its keeper is silent") {
		t.Errorf("the release was not on the keeper's silence and observed proof: %s: %+v", s.fence.Spec.Reason, status)
	}
	if !release.CreationTimestamp.Time.Before(device.runningAt.Truncate(time.Second)) {
		t.Errorf("the release's pod was made at %v, only after the device's ran at %v", release.CreationTimestamp, device.runningAt)
	}
	s.Restore()
	s.awaitFence("recover", func(status v1alpha1.NodeFenceStatus) bool { return status.Phase == v1alpha1.PhaseRecovered })
}

func protectByIPMI(s *story) {
	bmc, err := ipmisim.Start(s.t.Context(), hostAddress, s.Machine)
	must(s.t, err)
	s.t.Cleanup(bmc.Close)
	params := bmc.Params()
	params["power_timeout"], params["step_timeout"] = "120", "5m"
	s.protect("fence_ipmilan", params)
}

func TestCustomAgentFencesFromItsOwnImage(t *testing.T) {
	s := newStory(t, false)
	strip, err := powerstrip.Start(hostAddress, s.Machine)
	must(t, err)
	t.Cleanup(strip.Close)
	description, err := command.Output(exec.CommandContext(t.Context(), customAgent, "describe"))
	must(t, err)
	must(t, cluster.apply(t.Context(), fmt.Sprintf(
		"{apiVersion: nodefence.io/v1alpha1, kind: FenceAgent, metadata: {name: power-strip}, spec: {image: %q, description: %s}}",
		customAgentImage, description)))
	s.protect("power-strip", map[string]string{"url": strip.URL(), "outlet": "1", "username": devices.Username, "password": devices.Password})
	s.hang("cache")
	if image := s.podOf("power-strip", "off").Spec.Containers[0].Image; image != customAgentImage {
		t.Errorf("the agent ran in %s, want %s", image, customAgentImage)
	}
}
