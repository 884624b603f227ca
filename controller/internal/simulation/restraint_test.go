package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func TestANodeThatReturnsWithinItsGraceIsLeftAlone(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonGrace)
	s.pass(2 * time.Second)
	s.m.resume()
	s.awaitQuiet()
	s.require(i.Status.Outcome == api.OutcomeNotNeeded, "the outcome is %s", i.Status.Outcome)
	s.wantCommands("")
}

func TestANodeThatReturnsBetweenAPermitAndItsClaimIsLeftAlone(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.freeze(s.reach(atPermit).process, time.Second)
	s.m.resume()
	s.awaitQuiet()
	s.require(s.m.fence().Status.Outcome == api.OutcomeNotNeeded, "the outcome is %s", s.m.fence().Status.Outcome)
	s.wantCommands("")
}

func TestAnExecutorThatThawsAfterTheRecoveryDoesNothing(t *testing.T) {
	for _, at := range []moment{atPermit, atClaim} {
		s := begin(t, setup{})
		s.m.hang()
		frozen := s.reach(at)
		frozen.frozen++
		s.await("the node recovered", func() bool { return s.m.fence().Status.Outcome == api.OutcomeRecovered })
		s.thaw(frozen.process)
		s.awaitQuiet()
		s.wantCommands(oneReboot)
	}
}

func TestAPermitRunsOutInAnExecutorThatHearsNothingMore(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	e := s.reach(atClaim)
	s.await("the executor recorded that it acts", func() bool { return find[*attemptapi.FenceAttempt](&s.store, e.attempt).Status.Acted })
	e.cutUntil = never
	s.freeze(e.process, 20*time.Second)
	s.m.resume()
	s.pass(2 * time.Minute)
	s.wantCommands("")
}

// The run is the same up to the mishap, so each write of a whole fence is hit in each way.
func TestAMishapAtAnyWriteLeavesOnePowerCycle(t *testing.T) {
	play := func(traps ...trap) *script {
		s := begin(t, setup{nodes: 4})
		clear(s.writes)
		s.traps = traps
		s.m.hang()
		s.awaitRelease(s.m)
		s.awaitQuiet()
		s.require(len(s.traps) == 0, "the trap %+v did not spring", traps)
		s.require(len(s.m.history.incidents) == 1 && s.m.fence().Status.Outcome == api.OutcomeRecovered, "%+v: want one fence, recovered", traps)
		s.wantCommands(oneReboot)
		s.close()
		return s
	}
	writes := play().writes
	for _, who := range []role{aController, anExecutor} {
		if writes[who] < 15 {
			t.Fatalf("%s made only %d writes", who, writes[who])
		}
		for skip := range writes[who] {
			for _, what := range []mishap{crashBefore, crashAfter, replyLost} {
				play(trap{who, what, skip})
			}
		}
	}
}

func TestAMachineIsSwitchedOnAgainIfItsExecutorDiesAfterTheOff(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.kill(s.reach(atOff).process)
	s.awaitRelease(s.m)
	s.awaitQuiet()
	s.wantCommands(oneReboot)
}

func TestALateCacheDoesNotRunAFinishedStepAgain(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.reach(atRelease)
	s.leader.watches[view.Attempts].lag = 5 * time.Second
	s.awaitQuiet()
	s.require(len(s.m.fence().step("release").Attempts) == 1, "the release ran twice")
}

func TestAStepGoesOnElsewhereWhenItsExecutorsNodeDies(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	host := s.reach(atClaim).host
	host.bmc.set(false, nil)
	s.awaitRelease(s.m)
	s.wantCommands(oneOff)
}

func TestNoPodIsDeletedOnANodeThatReturnsAfterThePowerStep(t *testing.T) {
	s := begin(t, setup{bootTime: 3 * time.Second}) // quicker than we assume, which leaves only the executor's node check
	s.m.bmc.set(false, nil)
	s.freeze(s.reach(atClaim).process, 6*time.Second)
	s.leader.cutUntil = s.now + 7*time.Second
	s.m.bmc.set(true, nil)
	s.awaitQuiet()
	s.wantNoRelease()
	s.require(len(s.m.bound) == 1, "its pod was deleted")
}

func TestANodeThatIsJoiningOrInMaintenanceIsNotFenced(t *testing.T) {
	for name, arrange := range map[string]func(*script){
		"joining": func(s *script) {
			s.m.deleteNode()
			s.m.unregistered, s.m.unready = false, "the network plugin is not ready"
		},
		"excluded": func(s *script) { s.m.label(excludeLabel, true); s.m.hang() },
		"paused":   func(s *script) { s.m.pause(true); s.m.hang() },
		"in maintenance": func(s *script) {
			s.m.editNode(func(n *corev1.Node) {
				n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: "MaintenanceInProgress", Status: corev1.ConditionTrue})
			})
			s.m.hang()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, setup{})
			arrange(s)
			s.pass(5 * time.Minute)
			s.require(!s.m.healthy(), "the node is well")
			s.wantNoFence()
		})
	}
}

func TestAMachineThatSomeoneElseSwitchedOffIsNotSwitchedOn(t *testing.T) {
	s := begin(t, setup{settings: "max_armed=0"})
	s.m.bmc.set(false, nil)
	s.awaitRelease(s.m)
	s.pass(5 * time.Minute)
	s.says(s.m.fence(), "waiting for someone to switch the machine on")
	s.wantCommands("")
}

func TestAFenceNeverTouchesANodeMadeAgainUnderItsName(t *testing.T) {
	s := begin(t, setup{plans: []string{"cordon"}})
	s.m.hang()
	old := s.awaitReason(s.m, api.ReasonGrace)
	s.leader.watches[view.Nodes].lag, s.leader.watches[view.Leases].lag = time.Minute, 3*time.Second
	s.pass(5 * time.Second)
	s.m.deleteNode()
	s.m.unregistered = false
	s.m.resume()
	s.awaitQuiet()
	s.require(old.Status.Outcome == api.OutcomeNodeDeleted && old.harmedAt == never, "the old fence ended as %s", old.Status.Outcome)
}

func TestANodesClockMakesNoDifference(t *testing.T) {
	var times []time.Duration
	for _, skew := range []time.Duration{0, time.Hour, -time.Hour} {
		s := begin(t, setup{})
		for _, m := range s.machines {
			m.skew = skew
		}
		s.pass(time.Minute)
		s.wantNoFence()
		s.m.hang()
		s.reach(atOff)
		times = append(times, (s.now - s.m.heardAt).Round(time.Second))
	}
	if want := "[1m0s 1m0s 1m0s]"; fmt.Sprint(times) != want {
		t.Errorf("the off came %v after the last heartbeat, want %s", times, want)
	}
}

func TestReadyOutlivingANodeIsNotARecovery(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.set(false, nil)
	s.awaitRelease(s.m)
	s.require(s.m.ready, "the node is not Ready any more")
	s.restartController()
	s.pass(5 * time.Minute)
	s.require(s.m.marked(outOfService) && s.m.fence().Status.Phase == api.PhaseFenced, "the fence took the node to be back")
}

func TestHeartbeatsUpToTenSecondsLateCauseNoPowerCommand(t *testing.T) {
	s := begin(t, setup{noStormGuard: true})
	for _, m := range s.machines {
		m.lateness = 10 * time.Second
	}
	s.pass(15 * time.Minute)
	s.require(len(s.incidents) > 0, "no heartbeat was late")
	s.wantCommands("")
}

func TestAnAPIStallCausesNoPowerCommand(t *testing.T) {
	for stall := 2 * time.Second; stall <= 30*time.Second; stall += 2 * time.Second {
		s := beginAt(t, setup{}, uint64(stall))
		s.apiBackAt = s.now + stall
		s.pass(2 * time.Minute)
		s.wantCommands("")
	}
}

func TestADryRunChangesNothing(t *testing.T) {
	s := begin(t, setup{plans: []string{"cordon"}, settings: "dry_run=true"})
	s.m.hang()
	s.awaitReason(s.m, api.ReasonAwaitingNode, "dry run: would have run cordon, power, release, power-on")
	s.require(len(s.m.marks) == 0, "the Node was changed")
	s.m.resume()
	s.awaitQuiet()
	s.wantCommands("")
}

const awaitsApproval = `trigger: {when: "!node.ready", for: 1s}
steps: [{name: power, ` + power + `, params: {address: bmc}, approval: true}, ` + release + `]`

func (s *script) removePolicy(name string) {
	s.store.remove(find[*api.FencePolicy](&s.store, name))
	s.pass(time.Minute)
}

func TestADryRunEndsWithItsPlan(t *testing.T) {
	s := withPolicy(t, setup{settings: "dry_run=true"}, awaitsApproval)
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonAwaitingNode, "dry run")
	s.removePolicy("custom")
	s.require(len(i.Finalizers) == 0, "it is %s: %s", i.Status.Phase, i.Status.Message)
}

func TestACancelLastsUntilItsFenceIsDeletedAndNoTriggerIsLeft(t *testing.T) {
	for settings, reason := range map[string]string{"": api.ReasonApproval, "dry_run=true": api.ReasonAwaitingNode} {
		s := withPolicy(t, setup{settings: settings}, awaitsApproval)
		s.m.hang()
		i := s.awaitReason(s.m, reason)
		i.cancel()
		s.removePolicy("custom")
		s.require(i.Status.EndedAt == nil, "the cancel did not outlast the policy")

		s.putPolicy("other", parsePolicy(awaitsApproval))
		s.pass(time.Second)
		i.delete()
		s.pass(time.Minute)
		s.require(!i.deleted, "the cancel ended while another trigger held")

		s.removePolicy("other")
		s.require(i.deleted, "it is %s: %s", i.Status.Phase, i.Status.Message)
		s.wantCommands("")
	}
}

func TestAnIdleClusterCostsNoWrites(t *testing.T) {
	s := begin(t, setup{throughJSON: true, repairs: true, replicas: 2})
	s.pass(10 * time.Minute)
	s.require(len(s.writes) == 0, "the writes were %v", s.writes)
	s.m.bmc.set(false, nil)
	s.awaitRelease(s.m)
	s.pass(time.Minute)
	clear(s.writes)
	s.pass(10 * time.Minute)
	s.require(len(s.writes) == 0, "waiting for a fenced node cost the writes %v", s.writes)
}

func TestAStaleCacheSwitchesNothingOff(t *testing.T) {
	// With the default patience, the cache would catch up before the off was due.
	s := withPolicy(t, setup{impatient: true}, `trigger: {when: "!node.ready", for: 30s}
steps: [{name: power, `+power+`, params: {address: bmc}}, `+release+`]`)
	s.m.unready = "the runtime is down"
	s.awaitReason(s.m, api.ReasonGrace)
	s.leader.watches[view.Nodes].lag = time.Minute
	s.m.unready = ""
	s.awaitQuiet()
	s.wantCommands("")
}
