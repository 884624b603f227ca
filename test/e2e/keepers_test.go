package e2e_test

import (
	"context"
	"crypto/rand"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/labtest"
	"github.com/nodefence/nodefence/test/lab/udprelay"
)

// The defaults that keepers are meant to beat.
const (
	leaseTimeout   = 15 * time.Second
	patienceSilent = time.Minute
)

// stock heartbeats leave gaps in which a keeper's silence is all that the controller has.
var stock = lab.NodeOptions{Heartbeat: kubelet.Heartbeat{Interval: kubelet.StockInterval}}

type part struct {
	name string
	run  func(*testing.T, *labtest.Cluster)
}

// This runs before the parallel tests, whose load could starve an armed keeper. Its three labs mostly wait.
func TestKeepers(t *testing.T) {
	t.Run("one node fails", func(t *testing.T) {
		c := labtest.Unhurried(t, lab.Options{Watchdog: true, NodeDefaults: stock, ControllerFlags: labtest.Unshared})
		for _, p := range slices.Concat(keeperParts, watchdogParts, fallbackParts) {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				p.run(t, c.For(t))
			})
		}
	})
	t.Run("witnesses fail", witnessesFail)
	t.Run("witnesses of armed nodes fail", witnessesOfArmedNodesFail)
}

var keeperParts = []part{
	{"junk and replays keep no dead node alive", junkAndReplaysChangeNothing},
	{"a killed keeper", keeperFails("killed", ownBMC, kill)},
	{"a killed keeper, with the BMC of a clone that is off", keeperFails("cloned", clonesBMC, kill)},
	{"a frozen keeper, with a neighbour's outlet that goes off", keeperFails("frozen", neighboursOutlet, freeze)},
	{"an evicted keeper, with a neighbour's outlet that goes off", keeperFails("evicted", neighboursOutlet, evict)},
	{"45s without the API server", outageKeepsThePower("no-api", 45*time.Second, (*labtest.Node).Cut)},
	{"15s without anything", outageKeepsThePower("no-network", 15*time.Second, (*labtest.Node).Isolate)},
	{"a node that stays isolated is fenced before a minute", isolatedForGoodIsFenced},
}

// lasts is the length of a fault, and no wait for an outcome.
func lasts(length time.Duration) { time.Sleep(length) }

// addWithBMC returns once a loss of the node's power would be released early.
func addWithBMC(t *testing.T, c *labtest.Cluster, name string) *labtest.Node {
	t.Helper()
	n := c.Add(name)
	n.MustProtect(lab.Redfish, lab.ConfigOptions{})
	must(t, n.AwaitEarlyRelease(t.Context()))
	return n
}

// renew returns just after a heartbeat, when the next is furthest away.
func renew(c *labtest.Cluster, n *labtest.Node) time.Time {
	asked := time.Now()
	n.Kubelet.SetHeartbeat(kubelet.Heartbeat{})
	c.Eventually("a heartbeat", func(context.Context) error { return unless(n.Kubelet.LastHeartbeat().After(asked), "there is none") })
	return asked
}

func awaitHearing(t *testing.T, n *labtest.Node, want keeperapi.Hearing) {
	t.Helper()
	_, err := n.AwaitRecord(t.Context(), "be "+string(want), func(k *keeperapi.Keeper) bool { return k.Status.Hearing == want })
	must(t, err)
}

// triggered leaves out the checks.
func triggered(t *testing.T, n *labtest.Node) []api.NodeFence {
	t.Helper()
	fences, err := n.Fences(t.Context())
	must(t, err)
	return slices.DeleteFunc(fences, func(f api.NodeFence) bool { return f.Spec.Check })
}

// wantBefore takes the moment at which the Lease alone could first have led to the same.
func wantBefore(t *testing.T, what string, at, byLease time.Time) {
	t.Helper()
	if !at.Before(byLease) {
		t.Errorf("%s at %s, and the Lease alone allows that from %s", what, at.Format(time.StampMilli), byLease.Format(time.StampMilli))
	}
}

func wantMoved(t *testing.T, db *lab.StatefulSet, from *labtest.Node) {
	t.Helper()
	_, err := db.AwaitMove(t.Context(), from.Name())
	must(t, err)
}

func powerLossIsReleasedEarly(t *testing.T, c *labtest.Cluster) {
	n := addWithBMC(t, c, "power-lost")
	db := n.RunStatefulSet()
	before, err := n.Record(t.Context())
	must(t, err)

	heartbeat := renew(c, n)
	n.Crash()
	f := n.Fence("release", released)
	wantBefore(t, "released", f.Status.ReleasedAt.Time, heartbeat.Add(leaseTimeout))
	if f.Status.Proof != api.ProofObserved || !f.Status.Proofs[0].Verified {
		t.Errorf("the proofs are %+v", f.Status.Proofs)
	}
	wantMoved(t, db, n)

	n.Restore()
	n.Phase(api.PhaseRecovered)
	must(t, n.AwaitEarlyRelease(t.Context()))
	n.WantActions()
	n.WantUnmarked()
	if after, err := n.Record(t.Context()); err != nil || after.Spec.Key != before.Spec.Key {
		t.Errorf("the keeper's key did not outlast the reboot: %v", err)
	}
}

func junkAndReplaysChangeNothing(t *testing.T, c *labtest.Cluster) {
	n := addWithBMC(t, c, "replayed")
	var mu sync.Mutex
	var heartbeats [][]byte
	stop := c.UDP.Tap(udprelay.Path{A: n.Name()}, func(packet []byte) {
		mu.Lock()
		defer mu.Unlock()
		heartbeats = append(heartbeats, packet)
	})
	c.Eventually("two heartbeats for each witness", func(context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		return unless(len(heartbeats) >= 6, "there are fewer")
	})
	stop()
	oversized := make([]byte, 9000)
	_, _ = rand.Read(oversized)
	packets := [][]byte{{}, oversized}
	for _, p := range heartbeats {
		altered := slices.Clone(p)
		altered[len(p)/2]++
		packets = append(packets, p, altered, p[:len(p)-1], slices.Concat(p, oversized))
	}
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(devices.Loopback)})
	must(t, err)
	defer socket.Close()
	witnesses := c.RunningControllers()

	heartbeat := renew(c, n)
	n.Crash()
	c.Eventually("a release", func(context.Context) error {
		for _, w := range witnesses {
			for _, p := range packets {
				_, err := socket.WriteToUDPAddrPort(p, w.Witness.Bound)
				must(t, err)
			}
		}
		return unless(slices.ContainsFunc(triggered(t, n), func(f api.NodeFence) bool { return released(&f) }), "there is none")
	})
	wantBefore(t, "suspected", n.Fence("release", released).Status.SuspectedAt.Time, heartbeat.Add(leaseTimeout))
	if left := c.RunningControllers(); len(left) != len(witnesses) {
		t.Errorf("%d of %d witnesses still run", len(left), len(witnesses))
	}
}

type commanded interface{ Actions() []string }

// A wiring protects a node, and returns the machine behind its device once that has been checked.
type wiring func(*testing.T, *labtest.Cluster, *labtest.Node) commanded

func ownBMC(t *testing.T, _ *labtest.Cluster, n *labtest.Node) commanded {
	n.MustProtect(lab.Redfish, lab.ConfigOptions{})
	must(t, n.AwaitEarlyRelease(t.Context()))
	return n
}

// clonesBMC reports the right UUID, and was never seen on.
func clonesBMC(t *testing.T, c *labtest.Cluster, n *labtest.Node) commanded {
	clone := devices.NewFake("clone", n.UUID())
	clone.Crash()
	miswire(t, c, n, clone, redfishmock.Quirks{}, api.OutcomeCheckFailed)
	return clone
}

// neighboursOutlet passes its check, and reports no UUID.
func neighboursOutlet(t *testing.T, c *labtest.Cluster, n *labtest.Node) commanded {
	neighbour := devices.NewFake("neighbour", "")
	miswire(t, c, n, neighbour, redfishmock.Quirks{NoUUID: true}, api.OutcomeCheckPassed, "verify_identity=false")
	neighbour.Crash()
	return neighbour
}

func miswire(t *testing.T, c *labtest.Cluster, n *labtest.Node, other devices.Machine, quirks redfishmock.Quirks, check api.FenceOutcome, lines ...string) {
	bmc, err := redfishmock.Start(devices.Loopback, other)
	must(t, err)
	t.Cleanup(bmc.Close)
	bmc.SetQuirks(quirks)
	must(t, n.AddMethodFor(t.Context(), lab.Access{Agent: "redfish", Params: bmc.Params()}, "power", lab.ConfigOptions{Method: lines}))
	withStages(c, n, "power_management=power")
	n.Fence("end its check as "+string(check), func(f *api.NodeFence) bool { return f.Status.Outcome == check })
	_, err = n.AwaitRecord(t.Context(), "be heard, with no early release", func(k *keeperapi.Keeper) bool {
		return k.Status.Hearing == keeperapi.Heard && k.Status.NoEarlyRelease != ""
	})
	must(t, err)
}

// A keeperFault reports whether the keeper has time to say goodbye.
type keeperFault func(*testing.T, *labtest.Cluster, lab.Keeper) (goodbye bool)

func kill(_ *testing.T, _ *labtest.Cluster, k lab.Keeper) bool {
	k.Kill()
	return false
}

func freeze(_ *testing.T, _ *labtest.Cluster, k lab.Keeper) bool {
	k.Freeze()
	return false
}

func evict(t *testing.T, c *labtest.Cluster, k lab.Keeper) bool {
	must(t, c.Client.Delete(t.Context(), k.Object))
	return true
}

func keeperFails(name string, wire wiring, fault keeperFault) func(*testing.T, *labtest.Cluster) {
	return func(t *testing.T, c *labtest.Cluster) {
		n := c.Add(name)
		keeper, err := n.Keeper(t.Context())
		must(t, err)
		behindDevice := wire(t, c, n)
		n.Kubelet.SetWedged(true) // so that no keeper takes its place

		renew(c, n)
		goodbye := fault(t, c, keeper)
		awaitHearing(t, n, keeperapi.Unknown)

		if fences := triggered(t, n); goodbye != (len(fences) == 0) {
			t.Errorf("%d fences were posted; want none after a goodbye, and else one that looks", len(fences))
		}
		if actions := behindDevice.Actions(); len(actions) > 0 {
			t.Errorf("the device sent %q", actions)
		}
		n.WantUnreleased()
		n.Kubelet.SetWedged(false)
		keeper.Thaw()
		awaitHearing(t, n, keeperapi.Heard)
	}
}

func outageKeepsThePower(name string, length time.Duration, begin func(*labtest.Node)) func(*testing.T, *labtest.Cluster) {
	return func(t *testing.T, c *labtest.Cluster) {
		n := addWithBMC(t, c, name)

		begin(n)
		lasts(length)
		n.Restore()
		n.Fence("end as not needed", func(f *api.NodeFence) bool { return f.Status.Outcome == api.OutcomeNotNeeded })
		n.WantActions()
		n.WantUnreleased()
	}
}

func isolatedForGoodIsFenced(t *testing.T, c *labtest.Cluster) {
	n := addWithBMC(t, c, "isolated")
	db := n.RunStatefulSet()

	heartbeat := renew(c, n)
	n.Isolate()
	wantMoved(t, db, n)
	c.Eventually("the on", func(context.Context) error { return unless(n.PoweredOn(), "the machine is off") })
	n.WantActions("off", "on")
	wantBefore(t, "switched off", n.Commands()[0].At, heartbeat.Add(patienceSilent))
}
