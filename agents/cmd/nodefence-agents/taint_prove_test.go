package main

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices/vspheresim"
)

// These tests set only lower bounds on time, which a busy machine cannot break.
const grace = time.Second

func (g *guest) provedNoSoonerThan(since time.Time, wait time.Duration) outcome {
	g.t.Helper()
	o := g.proved()
	return o.expect(time.Since(since) >= wait, fmt.Sprintf("no proof after just %s", time.Since(since)))
}

func TestTaintProvesOnlyOnceTheGraceHasBeenHeld(t *testing.T) {
	g := startGuest(t)
	g.set("grace=" + grace.String()).check("prove").reads(sdk.Running)
	g.vm.CrashHost(vspheresim.HostDown)
	crashed := time.Now()
	g.check("prove").reads(sdk.Unknown).says("held for 0s of the grace of 1s")
	g.provedNoSoonerThan(crashed, grace).verified(true).inferred(false).says("is down")
	g.check("prove").reads(sdk.Stopped).verified(true).inferred(false).expect(g.proceeds.Load() == 0, "no call of Proceed")
	proof := g.check("prove")
	proof.expect(proof.MayHaveMoved, "MayHaveMoved, which rules out an early release")
	g.untouched()
	loggedOut(t, g.vcenter)
}

func TestTaintNeedsBothGates(t *testing.T) {
	g := startGuest(t)
	g.run("prove").waits("connected and poweredOn", "vsphere agent")
	g.vm.SetConnectionState(vspheresim.Orphaned)
	g.run("prove").waits("is orphaned")
	g.vm.CrashHost(vspheresim.HostDown)
	g.setReady(corev1.ConditionTrue)
	g.run("prove").waits("is Ready")
	g.setReady(corev1.ConditionFalse)
	g.proved()
	g.vm.SetConnectionState(vspheresim.Inaccessible)
	g.proved().says("is inaccessible")
	loggedOut(t, g.vcenter)
}

func TestTaintNeverFencesACleanPowerOff(t *testing.T) {
	g := startGuest(t)
	g.vm.ShutDown()
	g.set("evidence=two-gates").check("prove").reads(sdk.Unknown).says("maintenance")
	g.run("prove").waits("poweredOff", "maintenance")
	g.run("release").waits("maintenance")
	g.untouched()
}

func TestTaintSitsOutAKnownObstacleInOneSession(t *testing.T) {
	g := startGuest(t)
	g.run("prove").waits("has not crashed")
	g.runOut("prove", "has not crashed").waits()
	before := g.vcenter.Logins()
	crash := sync.OnceFunc(func() { g.vm.CrashHost(vspheresim.HostDown) })
	g.onProgress = func(string) { crash() }
	g.set("poll=20s")
	g.proved().expect(g.vcenter.Logins() == before+1, "one more login")
}

func TestTaintStartsItsGraceAgainAfterAnyBreak(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*guest){
		"the node is Ready for a look": func(g *guest) {
			g.setReady(corev1.ConditionTrue)
			g.check("prove")
			g.changes -= 2 // the same transition time as before, so only the look shows this break
			g.setReady(corev1.ConditionUnknown)
		},
		"the node is Ready between looks": func(g *guest) {
			g.setReady(corev1.ConditionTrue)
			g.setReady(corev1.ConditionUnknown)
		},
		"the VM is connected": func(g *guest) {
			g.vm.SetConnectionState(vspheresim.Connected)
			g.check("prove")
			g.vm.SetConnectionState(vspheresim.Disconnected)
		},
		"a failover is in progress": func(g *guest) {
			g.vm.SetFailoverInProgress(true)
			g.run("prove").waits("HA is restarting")
			g.vm.SetFailoverInProgress(false)
		},
		"the VM is lost again on another host": func(g *guest) {
			g.vm.FailOver()
			g.vm.CrashHost(vspheresim.HostDown)
		},
		"vCenter cannot be read": func(g *guest) {
			g.vcenter.SetUnreachable(true)
			g.check("prove").retried("cannot reach")
			g.vcenter.SetUnreachable(false)
		},
		"the agent is killed": func(g *guest) { g.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			g := startGuest(t)
			g.vm.CrashHost(vspheresim.HostDown)
			g.set("grace=200ms")
			g.proved()
			interrupt(g)
			g.check("prove").reads(sdk.Unknown).says("held for 0s")
		})
	}
}

func TestTaintSeesTheVMReturnBetweenTwoLooks(t *testing.T) {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	g.set("grace=" + grace.String())
	g.proved()
	// With the timer at a second or more, only a break can bring it back to none.
	g.set("grace=1h", "poll=20s")
	blip := sync.OnceFunc(func() {
		g.vm.SetConnectionState(vspheresim.Connected)
		g.vm.SetConnectionState(vspheresim.Disconnected)
	})
	var held []string
	g.onProgress = func(message string) {
		held = append(held, regexp.MustCompile(`held for \w+`).FindString(message))
		if blip(); len(held) == 2 {
			g.vm.SetFailoverInProgress(true)
		}
	}
	o := g.run("prove").waits()
	sawIt := strings.Contains(o.words(), "is connected") || len(held) > 1 && held[1] == "held for 0s"
	o.expect(held[0] != "held for 0s" && sawIt, fmt.Sprintf("a timer that starts again, and not %q", held))
}

func TestTaintWeighsWhatHASays(t *testing.T) {
	g := startGuest(t)
	const observed, inferred = "is down", "partition cannot be ruled out"
	for _, c := range []struct {
		ha                       vspheresim.HAState
		auto, hostDown, twoGates string
	}{
		{vspheresim.HostDown, observed, observed, observed},
		{vspheresim.NoHA, inferred, "evidence=host-down needs hostDown", inferred},
		{vspheresim.Isolated, "is networkIsolated and not hostDown", "may be running", inferred},
		{vspheresim.Partitioned, "is networkPartitionedFromMaster and not hostDown", "may be running", inferred},
		{vspheresim.FDMUnreachable, "is fdmUnreachable and not hostDown", "may be running", inferred},
		{vspheresim.Healthy, "set evidence=two-gates", "may be running", inferred},
	} {
		g.vm.DisconnectHost(c.ha)
		for evidence, want := range map[string]string{"": c.hostDown, "auto": c.auto, "host-down": c.hostDown, "two-gates": c.twoGates} {
			seen := g.set("evidence=" + evidence).check("prove").says(want)
			if want == observed || want == inferred {
				seen.reads(sdk.Stopped).inferred(want == inferred)
				g.proved().inferred(want == inferred).says(want)
			} else {
				seen.reads(sdk.Unknown)
				g.run("release").waits(want)
			}
		}
	}
	g.vm.DisconnectHost(vspheresim.Isolated)
	g.set("evidence=auto").run("prove").waits("networkIsolated")
	g.untouched()
}

func TestTaintInfersNothingOfAHostThatMayBeAlive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lose func(*vspheresim.VM)
		says string
	}{
		"a lost datastore": {func(vm *vspheresim.VM) {
			vm.SetHAState(vspheresim.NoHA)
			vm.SetConnectionState(vspheresim.Inaccessible)
		}, "is connected and not notResponding"},
		"a host that was disconnected by hand": {(*vspheresim.VM).DisconnectHostByHand, "is disconnected and not notResponding"},
		"a host that is back before HA has noticed": {func(vm *vspheresim.VM) {
			vm.SetHAState(vspheresim.HostDown)
			vm.SetConnectionState(vspheresim.Inaccessible)
		}, "is connected and not notResponding"},
	} {
		t.Run(name, func(t *testing.T) {
			g := startGuest(t)
			c.lose(g.vm)
			g.set("evidence=auto").check("prove").reads(sdk.Unknown).says(c.says)
			g.run("prove").waits(c.says, "may be running")
			g.run("release").waits(c.says)
			g.untouched()
			g.set("evidence=two-gates")
			g.proved()
		})
	}
}

func TestTaintCountsItsGraceFromWhenTheHostStoppedResponding(t *testing.T) {
	g := startGuest(t)
	g.vm.SetHAState(vspheresim.NoHA)
	g.vm.SetConnectionState(vspheresim.Inaccessible)
	g.set("grace=200ms", "evidence=auto").run("prove").waits()
	g.runOut("prove", "is connected and not notResponding").waits()
	g.vm.CrashHost(vspheresim.NoHA)
	crashed := time.Now()
	g.provedNoSoonerThan(crashed, 200*time.Millisecond).inferred(true)
}

func TestTaintTakesNoFailureForProof(t *testing.T) {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	for _, action := range []string{"prove", "release"} {
		g.vcenter.SetRefuseLogin(true)
		g.run(action).retried("refused the login", "check username and password")
		g.vcenter.SetRefuseLogin(false)

		g.vcenter.SetLatency(patience)
		g.runOut(action, "did not answer in time").retried("check server")
		g.vcenter.SetLatency(0)

		known := g.node
		g.node.ProviderID, g.node.SystemUUID = "", otherUUID
		g.set("vm=gone").run(action).retried(`the name "gone"`, "set vm")
		g.node = known

		g.set("thumbprint=").run(action).fatal("is not trusted", "thumbprint=")
		g.set("thumbprint="+g.vcenter.Thumbprint(), "poll=21s").run(action).fatal(`"poll"`, "to 20s")
		g.set("poll=1", "evidence=guess").run(action).fatal(`"evidence"`, "one of auto, host-down, two-gates")
		g.set("evidence=")
	}
	g.untouched()
	loggedOut(t, g.vcenter)
}

func TestTaintDoesNotVouchForAVMFoundByName(t *testing.T) {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	g.node.ProviderID, g.node.SystemUUID = "", ""
	g.proved().verified(false)
	addVM(t, g.vcenter, otherUUID, vspheresim.Placement{Name: g.node.Name})
	g.run("prove").fatal("2 VMs are named")
}

func TestTaintLogsInAgainWhenItsSessionEnds(t *testing.T) {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	g.onProgress = func(string) { _ = g.vcenter.EndSessions(t.Context()) }
	g.set("grace=1h").run("prove").waits("ended the session")
	g.onProgress = nil
	g.set("grace=0")
	g.proved()
}

func TestTaintLogsOutWhenItsTimeIsUp(t *testing.T) {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	g.set("grace=1h")
	eventually(t, "a call has counted until its deadline", func() bool {
		must(t, g.vcenter.EndSessions(t.Context())) // a login that a deadline cut short cannot be ended
		return sdk.IsNotYet(g.call("prove", true, 2*brief).err)
	})
	eventually(t, "it has logged out", func() bool {
		sessions, err := g.vcenter.Sessions(t.Context())
		return err == nil && len(sessions) == 0
	})
}

func TestTaintFailsItsCheckWhereNoProofCouldCome(t *testing.T) {
	g := startGuest(t)
	g.setReady(corev1.ConditionTrue)
	g.vm.SetHAState(vspheresim.NoHA)
	g.check("prove").retried("enable HA", "evidence=auto")
	g.set("evidence=auto").check("prove").reads(sdk.Running)
	g.node.SystemUUID, g.node.ProviderID = otherUUID, g.vm.ProviderID()
	g.check("prove").fatal("another machine")
}
