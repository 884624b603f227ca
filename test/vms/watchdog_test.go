//go:build vms

package vms_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/process"
	"github.com/nodefence/nodefence/test/lab/writes"
)

const keeperNamespace = "nodefence-keepers"

// An emulated guest stalls for seconds, which only the profile patient bears.
const watchdogPolicy = `
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {kubernetes.io/hostname: %[2]s}}
  trigger: {when: "!node.ready || lease.stale", for: 10s}
  steps:
  - {name: reset, agent: watchdog, params: {profile: patient, accept_inferred: "%[3]t"}}
  - {name: release, agent: out-of-service, approval: %[4]t}
`

const lostLease = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lost-lease}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [leases], resourceNames: [%s]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lost-lease}
spec: {policyName: lost-lease, validationActions: [Deny]}
`

func TestWatchdog(t *testing.T) {
	// No node suits the chart's replicas. The witnesses run outside the guests, where they do not stall.
	cluster.install(t, "--set", "replicas=3,nodeSelector.witness=outside,keeper.watchdog.enabled=true,keeper.namespace="+keeperNamespace)
	cluster.configure(t)
	for number := range 3 {
		startWitness(t, number)
	}

	t.Run("cut off", func(t *testing.T) {
		s := newArmedStory(t, "guest1", "cut", false)
		s.fail(s.Cut)
		s.awaitMove()
		s.recoverAlone()
	})

	t.Run("frozen keeper and a kubelet that starts with the release", func(t *testing.T) {
		s := newArmedStory(t, "guest2", "frozen", true)
		s.resetAndProve()
		s.bootNow()
		must(t, await(t.Context(), "the kubelet to start", func(ctx context.Context) error { return s.run(ctx, "test -d /run/kubelet-pki") }))
		s.approve()
		// Either may win.
		s.awaitFence("release the node, or end", func(status v1alpha1.NodeFenceStatus) bool { return status.ReleasedAt != nil || status.EndedAt != nil })
		if s.fence.Status.ReleasedAt != nil {
			s.awaitMove()
		} else {
			t.Log("the kubelet won, and nothing was released")
		}
		s.recoverAlone()
	})

	// A kubelet mounts a CSI volume that it finds on its disk without reporting first. So only its Lease stops the release.
	t.Run("reboot that is ahead of the release", func(t *testing.T) {
		s := newArmedStory(t, "guest3", "ahead", true)
		s.resetAndProve()
		reveal, condemned := s.hideSignsOfLife(), s.bootID()
		s.bootNow()
		must(t, await(t.Context(), "the new boot to run the old pod", func(context.Context) error {
			if all, err := writes.Writers(s.writes); len(all) < 2 {
				return fmt.Errorf("the writers are %v (%w)", all, err)
			}
			return nil
		}))
		if s.bootID() != condemned {
			t.Error("the barred guest reported its new boot")
		}
		reveal()
		must(t, await(t.Context(), "the Lease to be renewed", func(ctx context.Context) error {
			var lease coordinationv1.Lease
			if err := cluster.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: s.Name()}, &lease); err != nil || lease.Spec.RenewTime.After(s.fence.CreationTimestamp.Time) {
				return err
			}
			return fmt.Errorf("it is from %v", lease.Spec.RenewTime)
		}))
		s.approve()
		s.recoverAlone()
		if s.fence.Status.ReleasedAt != nil {
			t.Errorf("the guest was released while its pod ran: %+v", s.fence.Status)
		}
	})

	// This guest is not armed, or its reset would race the replacement's start.
	t.Run("control without a fence has two writers", func(t *testing.T) {
		s := newDiskStory(t, "guest1", "control")
		s.fail(s.Cut)
		s.kubectl("taint", "node", s.Name(), corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute")
		s.kubectl("delete", "pod", s.workload+"-0", "--force", "--wait=false")
		must(t, await(t.Context(), "two writers", func(context.Context) error {
			overlaps, err := writes.Overlaps(s.writes)
			if len(overlaps) == 0 {
				return errors.Join(err, errors.New("none overlap"))
			}
			t.Logf("two writers from %v after the fault", s.sinceFault(overlaps[0].New.First))
			return nil
		}))
		s.Restore()
		s.kubectl("taint", "node", s.Name(), corev1.TaintNodeOutOfService+"-")
	})

	t.Run("uninstall resets nobody", func(t *testing.T) {
		s := &diskStory{story: &story{guest: cluster.machines["guest2"], t: t}, workload: "uninstall"}
		s.askToArm(false, false)
		s.awaitRecord("refuse an emulated device", func(k *keeperapi.Keeper) bool {
			return k.Spec.State == keeperapi.Disarmed && strings.Contains(k.Spec.Problem, keeperapi.AcceptInferredParam)
		})
		s.askToArm(true, false)
		s.awaitArmed()
		const state = "grep -qx %s /sys/class/watchdog/watchdog0/state"
		must(t, s.run(t.Context(), fmt.Sprintf(state, "active")))
		before := s.Actions()
		cluster.helm(t, "uninstall", "nodefence", "--no-hooks")
		s.awaitRecord("disarm", func(k *keeperapi.Keeper) bool { return k.Spec.State == keeperapi.Disarmed })
		s.kubectl("wait", "pods", "--all", "--for=delete", "--namespace", keeperNamespace, "--timeout", patience.String())
		must(t, s.run(t.Context(), fmt.Sprintf(state, "inactive")))
		if after := s.Actions(); !slices.Equal(after, before) {
			t.Errorf("the guest's resets were %v, and are now %v", before, after)
		}
	})
}

func startWitness(t *testing.T, number int) {
	config, err := cluster.ServiceAccountConfig(t.Context(), lab.Namespace, lab.ControllerName)
	must(t, err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, controlplane.WriteKubeconfig(kubeconfig, config))
	witness, err := process.Start(process.Spec{Path: hostController, Log: filepath.Join(logs, fmt.Sprintf("witness%d.log", number)), Args: []string{
		"--kubeconfig", kubeconfig, "--http-address=127.0.0.1:0", "--witness-ip", hostAddress, "--witness-port=0", "--log-format=text",
		"--executor-image=localhost/nodefence-executor:v0.0.0-dev", "--image-pull-policy=Never",
	}})
	must(t, err)
	t.Cleanup(witness.Kill)
}

// A diskStory's guest writes to the shared disk.
type diskStory struct {
	*story
	workload string
	// writes is the path of what recordWrites saw.
	writes string
	// earlier counts the guest's resets and power commands before the fault.
	earlier int
}

func newDiskStory(t *testing.T, name, workload string) *diskStory {
	ctx := t.Context()
	s := &diskStory{story: &story{guest: cluster.machines[name], t: t}, workload: workload, writes: filepath.Join(logs, "writes-"+workload+".log")}
	must(t, await(ctx, "every node to be well, and the disk to be free", func(ctx context.Context) error {
		var pods corev1.PodList
		if err := cluster.List(ctx, &pods, client.HasLabels{"writer"}); err != nil || len(pods.Items) > 0 {
			return fmt.Errorf("%d writers are left (%w)", len(pods.Items), err)
		}
		return cluster.nodesAreWell(ctx)
	}))
	recorded := make(chan error)
	go func() { recorded <- recordWrites(ctx, s.writes) }()
	t.Cleanup(func() { must(t, <-recorded) })
	must(t, cluster.apply(ctx, fmt.Sprintf(writer, workload, name)))
	cluster.removeAfter(t, &appsv1.StatefulSet{}, "default", workload)
	s.awaitWriter(true)
	t.Cleanup(s.Restore)
	return s
}

func newArmedStory(t *testing.T, name, workload string, approval bool) *diskStory {
	s := newDiskStory(t, name, workload)
	s.askToArm(true, approval)
	s.awaitArmed()
	// After a reset, a kubelet finds what its pods had mounted only if that has reached its disk.
	must(t, s.run(t.Context(), "sync"))
	return s
}

func (s *diskStory) kubectl(args ...string) {
	_, err := command.Kubectl(s.t.Context(), append(args, "--kubeconfig", cluster.Kubeconfig(), "--cache-dir", s.t.TempDir())...)
	must(s.t, err)
}

func (s *diskStory) askToArm(acceptInferred, approval bool) {
	must(s.t, cluster.apply(s.t.Context(), fmt.Sprintf(watchdogPolicy, s.workload, s.Name(), acceptInferred, approval)))
	cluster.removeAfter(s.t, &v1alpha1.FencePolicy{}, "", s.workload)
}

func (s *diskStory) bootID() string {
	var node corev1.Node
	must(s.t, cluster.Get(s.t.Context(), client.ObjectKey{Name: s.Name()}, &node))
	return node.Status.NodeInfo.BootID
}

func (s *diskStory) awaitArmed() {
	arming := s.awaitRecord("arm", func(k *keeperapi.Keeper) bool {
		return k.Spec.State == keeperapi.Armed && k.ArmedIn(s.bootID()) && k.Status.Hearing == keeperapi.Heard
	}).Spec.Arming
	log.Printf("%s is armed with %s, %s", s.Name(), arming.Device, arming.Terms())
}

// awaitWriter waits for a write from this guest, or from another.
func (s *diskStory) awaitWriter(here bool) (found writes.Writer) {
	must(s.t, await(s.t.Context(), "a writer "+map[bool]string{true: "on ", false: "away from "}[here]+s.Name(), func(context.Context) error {
		all, err := writes.Writers(s.writes)
		i := slices.IndexFunc(all, func(w writes.Writer) bool { return (w.Node == s.Name()) == here })
		if i < 0 {
			return fmt.Errorf("the writers are %v (%w)", all, err)
		}
		found = all[i]
		return nil
	}))
	return found
}

func (s *diskStory) fail(fault func()) {
	s.earlier, s.failedAt = len(s.Commands()), time.Now()
	log.Print(s.Name(), " fails")
	fault()
}

func (s *diskStory) freezeKeeper() {
	var pods corev1.PodList
	must(s.t, cluster.List(s.t.Context(), &pods, client.InNamespace(keeperNamespace), client.MatchingFields{"spec.nodeName": s.Name()}))
	must(s.t, s.run(s.t.Context(), fmt.Sprintf("echo 1 >/sys/fs/cgroup/kubepods/burstable/pod%s/cgroup.freeze", pods.Items[0].UID)))
}

// resetAndProve returns when the guest has been reset and has not booted, and the release lacks only its approval.
func (s *diskStory) resetAndProve() {
	s.SetBootDelay(patience)
	s.fail(s.freezeKeeper)
	s.awaitFence("be ready to release", func(status v1alpha1.NodeFenceStatus) bool {
		return status.Reason == v1alpha1.ReasonApproval && status.Steps[0].State == v1alpha1.StepSucceeded
	})
	if actions := s.Actions()[s.earlier:]; !slices.Equal(actions, []string{"reset"}) {
		s.t.Fatalf("at the proof the guest has had %v, want one reset", actions)
	}
	s.t.Logf("from the fault: reset %v, proof %v", s.sinceFault(s.Commands()[s.earlier].At), s.sinceFault(time.Now()))
}

func (s *diskStory) approve() {
	must(s.t, cluster.Patch(s.t.Context(), s.fence, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"approved": ["release"]}}`))))
}

func (s *diskStory) bootNow() {
	s.SetBootDelay(0)
	s.Restart(0, 0)
}

// hideSignsOfLife loses the guest's Lease renewals and its keeper's heartbeats, and nothing else.
func (s *diskStory) hideSignsOfLife() (reveal func()) {
	ctx, rule := s.t.Context(), fmt.Sprintf("priority 1 from 10.244.%d.0/24 ipproto udp blackhole\n", s.number)
	must(s.t, cluster.apply(ctx, fmt.Sprintf(lostLease, s.Name())))
	// The rule for local addresses comes first, unless it is moved.
	must(s.t, ip(ctx, "rule add priority 2 table local\nrule delete priority 0\nrule add "+rule))
	reveal = sync.OnceFunc(func() {
		binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "lost-lease"}}
		must(s.t, errors.Join(cluster.Delete(context.Background(), binding), ip(context.Background(), "rule delete "+rule)))
	})
	s.t.Cleanup(reveal)
	return reveal
}

// awaitMove waits until the fence has released the guest, and another writes.
func (s *diskStory) awaitMove() {
	s.awaitFence("release the node", func(status v1alpha1.NodeFenceStatus) bool { return status.ReleasedAt != nil })
	next, old, resets, status := s.awaitWriter(false), s.awaitWriter(true), s.Commands()[s.earlier:], s.fence.Status
	if len(resets) != 1 || !resets[0].Reset || resets[0].At.After(status.ReleasedAt.Time) {
		s.t.Fatalf("the guest had %v, want one reset before the release at %v", resets, status.ReleasedAt)
	}
	if status.Proof != v1alpha1.ProofInferred {
		s.t.Errorf("the proof is %q, want %s", status.Proof, v1alpha1.ProofInferred)
	}
	s.t.Logf("from the fault: last write %v, reset %v, released %v, first write elsewhere %v",
		s.sinceFault(old.Last), s.sinceFault(resets[0].At), s.sinceFault(status.ReleasedAt.Time), s.sinceFault(next.First))
}

// recoverAlone waits until the guest is back and armed again, and fails if it ever wrote beside another.
func (s *diskStory) recoverAlone() {
	s.Restore()
	s.awaitFence("end", func(status v1alpha1.NodeFenceStatus) bool { return status.EndedAt != nil })
	s.awaitArmed()
	if overlaps, err := writes.Overlaps(s.writes); err != nil || len(overlaps) > 0 {
		s.t.Errorf("writers overlapped: %v (%v)", overlaps, err)
	}
}
