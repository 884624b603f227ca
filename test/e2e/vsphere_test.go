package e2e_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/lab/devices/vspheresim"
	"github.com/nodefence/nodefence/internal/lab/labtest"
)

const hostGrace = 6 * time.Second

// onVSphere protects a node with vsphere-taint. Its fence begins at a stale Lease, and the gates are the agent's.
func onVSphere(t *testing.T, n *labtest.Node) *vspheresim.VM {
	t.Helper()
	n.MustProtect(lab.VSphereTaint, lab.ConfigOptions{Node: []string{labtest.Stale}, Method: []string{"grace=" + hostGrace.String(), "poll=1s"}})
	vm, err := n.VM()
	must(t, err)
	return vm
}

// wantWholeGrace waits for the release, which must come a whole grace after both gates last came to hold.
func wantWholeGrace(t *testing.T, n *labtest.Node, since time.Time) {
	t.Helper()
	f := n.Fence("release", func(f *api.NodeFence) bool { return f.Status.ReleasedAt != nil })
	if held := labtest.Step(t, f, "power-release").StartedAt.Sub(since); held < hostGrace {
		t.Errorf("released when the gates had held for %s of %s", held, hostGrace)
	}
}

func notReadySince(n *labtest.Node) time.Time {
	for _, c := range n.Now().Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Now()
}

func TestACrashedHostIsTaintedAfterTheGraceAndUntilBothAreBack(t *testing.T) {
	c := labtest.Shared(t)
	n := c.Add("crashed-host")
	vm := onVSphere(t, n)
	db := n.RunStatefulSet()

	must(t, n.CrashHost())
	_, err := db.AwaitMove(t.Context(), n.Name())
	must(t, err)
	wantWholeGrace(t, n, notReadySince(n))

	// The guest is back before vCenter sees its host again.
	n.Machine.Restore()
	n.Says("to be connected before lifting the taint")
	if !lab.HasTaint(n.Now(), corev1.TaintNodeOutOfService) {
		t.Error("the taint was lifted while the VM was disconnected")
	}
	vm.RestoreHost()
	n.Phase(api.PhaseRecovered)
	n.WantUnmarked()
	n.WantActions()
}

func TestTheHostsGraceStartsAgainWhenTheVMReconnects(t *testing.T) {
	c := labtest.Shared(t)
	n := c.Add("flaky-host")
	vm := onVSphere(t, n)

	must(t, n.CrashHost())
	n.Says("of the grace")
	vm.SetConnectionState(vspheresim.Connected)
	n.Says("is connected")
	n.WantUnreleased()
	again := time.Now()
	vm.SetConnectionState(vspheresim.Disconnected)
	wantWholeGrace(t, n, again)
}

func TestTheHostsGraceStartsAgainWhenTheNodeIsReady(t *testing.T) {
	c := labtest.Shared(t)
	n := c.Add("flaky-guest")
	vm := onVSphere(t, n)

	vm.DisconnectHost(vspheresim.HostDown)
	n.Hang()
	n.Says("of the grace")
	n.Machine.Restore()
	must(t, n.AwaitReady(t.Context()))
	n.WantUnreleased()
	n.Crash()
	must(t, n.AwaitNotReady(t.Context()))
	wantWholeGrace(t, n, notReadySince(n))
}

func TestAVMThatWasShutDownIsNeverTainted(t *testing.T) {
	c := labtest.Shared(t)
	n, witness := c.Add("shut-down-vm"), c.Add("witness-vm")
	vm := onVSphere(t, n)
	onVSphere(t, witness)

	vm.ShutDown()
	n.Says("maintenance and not a crashed host")
	// A host that crashes later, and is released, shows that more than the grace has passed.
	must(t, witness.CrashHost())
	witness.Phase(api.PhaseFenced)
	n.Says("maintenance and not a crashed host")
	n.WantUnreleased()
}
