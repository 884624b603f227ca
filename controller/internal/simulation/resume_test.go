package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/view"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestAStepThatGaveUpGoesOnOnceItsCauseHasGone(t *testing.T) {
	for name, fault := range map[string]func(m *machine, is bool){
		"the BMC is away":       func(m *machine, is bool) { m.bmc.dead = is },
		"one login is refused":  func(m *machine, is bool) { m.bmc.strayRefusals = map[bool]int{true: 1}[is] },
		"the Secret is deleted": func(m *machine, is bool) { m.noSecret = is },
	} {
		for _, at := range []moment{atPermit, atOff, atRelease} {
			t.Run(name+" when "+string(at), func(t *testing.T) {
				s := withDefaults(t, 1)
				s.m.hang()
				s.reach(at)
				fault(s.m, true)
				s.pass(2 * time.Minute)
				fault(s.m, false)
				mended := s.now
				s.await("the machine was back", s.m.works)
				s.require(s.now-mended < 2*time.Minute && s.m.fence().releasedAt != never, "it took %s", s.now-mended)
				s.awaitQuiet()
				s.wantCommands(oneReboot)
			})
		}
	}
}

func TestAPowerStepNeedsARetryAfterTenMinutes(t *testing.T) {
	for at, before := range map[moment]string{atPermit: "", atRelease: oneOff} {
		s := begin(t, setup{plans: []string{ownConfigMap}})
		s.putConfigMap("fence-config-node-0", "config.properties", "power_management=bmc")
		s.m.hang()
		s.reach(at)
		s.m.bmc.dead = true
		i := s.awaitReason(s.m, api.ReasonStepFailed, "It is tried again if")
		s.pass(resumeWindow)
		s.m.bmc.dead = false
		s.restorePlan(ownConfigMap) // an edit of the config is no word that the machine is safe
		s.pass(time.Hour)
		s.says(i, "answers again", "kubectl nodefence retry node-0")
		s.require(!strings.Contains(i.Status.Message, errNoAnswer.Error()), "it shows an error that has passed")
		s.wantCommands(before)
		i.retry()
		s.awaitQuiet()
		s.wantCommands(oneReboot)
	}
}

func TestAnOnWhoseJobCannotStartForHoursNeedsARetry(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.reach(atRelease)
	s.noImage = true
	s.pass(2 * time.Hour)
	s.noImage = false
	s.pass(5 * time.Minute)
	s.wantCommands(oneOff)
	s.m.fence().retry()
	s.awaitQuiet()
}

func TestADeviceThatIgnoresItsCommandsGetsOnlyItsRetries(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.deaf = true
	s.m.hang()
	s.pass(time.Hour)
	s.wantCommands(oneOff + ", " + oneOff)
}

func TestAnOnThatWasSentInVainGetsOneMoreTry(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.awaitRelease(s.m)
	s.m.bmc.deaf = true
	s.awaitReason(s.m, api.ReasonStepFailed)
	s.m.bmc.deaf = false
	s.await("the machine had power", func() bool { return s.m.powered })
}

func TestARefusedLoginIsNotTriedSoOftenThatItLocksTheAccount(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.refuses = true
	s.m.hang()
	s.pass(4 * time.Minute)
	s.require(s.counts[rejectedLogins] == 1, "a login that never worked was tried %d times", s.counts[rejectedLogins])
	s.pass(3 * time.Hour)
	s.require(s.counts[rejectedLogins] == 2, "it was tried %d times in all", s.counts[rejectedLogins])

	s = withDefaults(t, 1)
	s.m.bmc.refuses = true
	s.m.hang()
	s.pass(3 * time.Hour)
	s.require(s.counts[rejectedLogins] == 4, "a login that had worked was tried %d times", s.counts[rejectedLogins])
}

func TestAHoldKeepsTheMachineOffUntilItIsLifted(t *testing.T) {
	for name, lift := range map[string]func(*incident){
		"unset":     func(i *incident) { i.tell("lifts the hold of", func(s *api.NodeFenceSpec) { s.Hold = false }) },
		"cancelled": (*incident).cancel,
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, setup{})
			i := s.request(s.m, api.NodeFenceSpec{Hold: true})
			s.awaitReason(s.m, api.ReasonHold)
			s.pass(3 * time.Hour)
			s.require(i.Status.Phase == api.PhaseFenced && !i.stalled(), "it is %s", i.Status.Phase)
			s.wantCommands(oneOff)
			lift(i)
			s.awaitQuiet()
			s.wantCommands(oneReboot)
		})
	}
}

func TestDeletingAHeldFenceLeavesTheMachineOff(t *testing.T) {
	s := begin(t, setup{})
	i := s.request(s.m, api.NodeFenceSpec{Hold: true})
	s.awaitReason(s.m, api.ReasonHold)
	i.delete()
	s.pass(time.Hour)
	s.says(i, "waiting for someone to switch the machine on")
	s.m.bmc.set(true, nil)
	s.awaitQuiet()
	s.require(i.deleted, "the fence is still there")
	s.wantCommands(oneOff)
}

func TestNoOnRunsDuringAnotherFencesHoldOrInMaintenance(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.reach(atOff)
	first, held := s.m.fence(), s.request(s.m, api.NodeFenceSpec{Hold: true})
	s.awaitReason(s.m, api.ReasonHold)
	s.pass(time.Hour)
	s.says(first, held.Name+" has spec.hold")
	s.m.label(excludeLabel, true)
	held.cancel()
	s.pass(time.Hour)
	s.says(first, "in maintenance")
	s.wantCommands(oneOff)
	s.m.label(excludeLabel, false)
	s.awaitQuiet()
	s.wantCommands(oneReboot)
}

func TestNoOnFollowsAConfirmEvenIfTheFenceIsCancelled(t *testing.T) {
	s := withPolicy(t, setup{}, onSilence+`steps: [{name: power, `+power+`, params: {address: bmc}}, {name: release, agent: out-of-service, approval: true}]`)
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonApproval)
	s.configure("paused=true")
	i.confirm()
	s.pass(time.Second)
	i.cancel()
	s.configure("")
	s.pass(time.Hour)
	s.wantCommands(oneOff)
}

func TestMarksThatNoFenceOwnsAreTakenBackOnceTheNodeIsHeardFrom(t *testing.T) {
	for name, lose := range map[string]func(*script){
		"the Node is made again from its YAML": func(s *script) { s.m.remakeNode() },
		"the finalizer is stripped":            func(s *script) { s.m.fence().strip() },
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, setup{plans: []string{"cordon"}})
			s.m.hang()
			s.reach(atOn)
			s.m.bootsSlowly(time.Hour)
			lost := s.awaitReason(s.m, api.ReasonAwaitingNode)
			lose(s)
			s.pass(30 * time.Minute)
			s.require(s.m.marked(outOfService) && s.m.marked(cordoned), "a mark was lifted from a node that is down")
			reported := s.pickFence(func(i *incident) bool { return i.open() && strings.Contains(i.Status.Message, "lost fence "+lost.Name) })
			s.require(reported != nil && reported.stalled(), "no fence reports the marks")
			s.awaitQuiet()
			s.wantCommands(oneReboot)
		})
	}
}

// bootsSlowly takes effect once the machine has power.
func (m *machine) bootsSlowly(takes time.Duration) {
	m.w.runUntil(time.Minute, func() bool { return m.powered })
	m.reboot(takes)
}

func (s *script) pickFence(is func(*incident) bool) *incident {
	for _, i := range s.m.history.incidents {
		if is(i) {
			return i
		}
	}
	return nil
}

func TestACordonThatARecoveryStepLeftOnPurposeStays(t *testing.T) {
	s := withPolicy(t, setup{settings: "history_limit=0\nhistory_age=1m"}, policies["reboot"]+"\nrecovery: [{name: quarantine, agent: cordon}]")
	s.m.hang()
	s.await("it recovered", func() bool { return s.m.fence().Status.Outcome == api.OutcomeRecovered })
	s.pass(3 * time.Hour)
	s.require(s.m.marked(cordoned) && len(s.incidents) == 1, "the cordon was taken back")
}

func TestNodesThatAreProvenOffOrPausedAreNoStorm(t *testing.T) {
	s := begin(t, setup{})
	for _, m := range s.machines[1:3] {
		m.bmc.set(false, nil)
		s.awaitRelease(m)
	}
	s.machines[3].pause(true)
	s.machines[3].hang()
	s.m.hang()
	s.awaitRelease(s.m)
	s.require(s.now-s.m.heardAt < patienceSilent+5*time.Second, "the release came %s after the last heartbeat", s.now-s.m.heardAt)
}

func TestAStormHoldsItsOwnNodesForEverAndNotOneThatFailsAnHourLater(t *testing.T) {
	for _, restart := range []bool{false, true} {
		s := begin(t, setup{nodes: 7})
		hang(s.machines[1:4])
		s.pass(time.Hour + 5*time.Minute)
		if restart {
			s.restartController()
			s.pass(2 * time.Minute)
		}
		s.noStormGuard, s.coolsUntil = true, 0 // for the checker, as no story lasts an hour
		s.m.hang()
		s.awaitRelease(s.m)
		s.await("it was back", s.m.works)
		s.pass(time.Hour)
		s.wantCommands(oneReboot)

		s.machines[1].resume()
		calm := s.now
		s.reach(atOff)
		s.require(s.now-calm >= stormCooldown, "the cool-down lasted %s", s.now-calm)
	}
}

func TestASlotOfTheBudgetComesFreeWhenItsFencesStatusIsRefused(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.awaitReason(s.m, api.ReasonPatience)
	s.store.refusesStatusOf = s.m.name
	s.pass(time.Minute)
	ledger, _ := guard.Decode(find[*corev1.ConfigMap](&s.store, guard.LedgerName))
	s.require(len(ledger.Owners()) == 0, "the ledger holds %+v", ledger)
	s.machines[1].hang()
	s.awaitRelease(s.machines[1])
	s.store.refusesStatusOf = ""
	s.awaitRelease(s.m)
}

func TestAConfirmThatIsWithdrawnLeavesTheReleaseAsItWas(t *testing.T) {
	s := begin(t, setup{plans: []string{"infer"}})
	s.m.bmc.dead = true
	s.m.bmc.set(false, nil)
	s.configure("paused=true")
	i := s.awaitReason(s.m, api.ReasonStepFailed)
	i.confirm()
	s.awaitReason(s.m, api.ReasonPaused)
	i.tell("withdraws the confirm of", func(s *api.NodeFenceSpec) { s.Confirm = nil })
	s.m.bmc.dead = false
	s.configure("")
	s.awaitRelease(s.m)
	s.pass(5 * time.Second)
	s.require(i.step("vm-release").Agent == "vsphere-taint" && i.Status.Proof == api.ProofInferred, "%s released on %s proof", i.step("vm-release").Agent, i.Status.Proof)
}

func TestAConfirmReleasesWithoutTheDeviceThatIsBroken(t *testing.T) {
	s := begin(t, setup{plans: []string{"infer"}})
	s.m.bmc.dead = true
	s.m.bmc.set(false, nil)
	s.awaitReason(s.m, api.ReasonStepFailed).confirm()
	s.awaitRelease(s.m)
	s.m.bmc.set(true, nil)
	s.awaitQuiet()
}

func TestAFenceWhoseNodeIsDeletedInMidOffSaysThatItStaysOff(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.reach(atPermit)
	s.leader.watches[view.Attempts].lag = 3 * time.Second
	s.reach(atOff)
	s.m.deleteNode()
	s.pass(2 * time.Minute)
	s.says(s.m.fence(), "was switched off, and stays off")
	s.wantCommands(oneOff)
}

func TestMaxArmedIsNeverExceeded(t *testing.T) {
	waiting := func(s *script) (nodes int) {
		for _, m := range s.machines {
			standsBy := func(step api.StepStatus) bool {
				return len(step.Open) > 0 && !step.Open[0].Dismissed && step.Name == "release"
			}
			if i := m.openFence(); i != nil && len(i.Status.Steps) > 0 && i.Status.Steps[0].StartedAt == nil && !slices.ContainsFunc(i.Status.Steps[0].Open, func(j notes.OpenJob) bool { return j.Permitted }) && slices.ContainsFunc(i.Status.Steps, standsBy) {
				nodes++
			}
		}
		return nodes
	}
	for limit := range 3 {
		s := begin(t, setup{nodes: 12, noStormGuard: true, settings: fmt.Sprint("max_armed=", limit)})
		s.machines[0].bmc.lateness = 24 * time.Second
		for _, m := range s.machines[:10] {
			m.heartbeat()
			m.hang()
		}
		most := 0
		s.runUntil(patienceSilent+15*time.Second, func() bool { most = max(most, waiting(s)); return false })
		s.require(most == limit, "with max_armed=%d, %d fences had a release waiting", limit, most)
	}
}

func TestAStepThatRunsOnLeavesAPlaceForProbes(t *testing.T) {
	s := begin(t, setup{plans: []string{"infer"}, noStormGuard: true, settings: "max_armed=1"})
	hung := s.machines[1]
	s.require(hung != s.m, "it needs two machines")
	hung.hang()
	s.awaitReason(hung, api.ReasonRunning)
	s.m.bmc.dead = true
	s.m.bmc.set(false, nil)
	s.awaitReason(s.m, api.ReasonStepFailed)
	s.m.bmc.dead = false
	s.awaitRelease(s.m)
}

func TestNoOnHoursAfterItsOff(t *testing.T) {
	t.Run("the BMC goes away at the off", func(t *testing.T) {
		s := withDefaults(t, 1)
		s.m.hang()
		s.reach(atOff)
		s.m.bmc.dead = true
		s.awaitReason(s.m, api.ReasonStepFailed)
		s.pass(3 * time.Hour)
		s.m.bmc.dead = false
		s.pass(5 * time.Minute)
		s.wantCommands(oneOff)
	})
	t.Run("the BMC goes away before the proof", func(t *testing.T) {
		s := withPolicy(t, setup{}, onSilence+`steps: [{name: power, `+power+`, params: {address: bmc}}, {name: release, agent: out-of-service, delay: 20s}]`)
		s.m.hang()
		s.awaitReason(s.m, api.ReasonDelay)
		s.m.bmc.dead = true
		s.pass(3 * time.Hour)
		s.m.bmc.dead = false
		s.pass(5 * time.Minute)
		s.wantCommands(oneOff)
	})
	t.Run("the fence was stored as cancelled hours ago", func(t *testing.T) {
		s := withPolicy(t, setup{}, onSilence+`steps: [{name: power, `+power+`, params: {address: bmc}}, {name: release, agent: out-of-service, approval: true}]`)
		s.m.hang()
		i := s.awaitReason(s.m, api.ReasonApproval)
		s.pass(3 * time.Hour)
		edit(&s.store, i.Name, func(f *api.NodeFence) { f.Spec.Cancel = true }) // with no new generation, as its status has answered it
		s.pass(5 * time.Minute)
		s.wantCommands(oneOff)
	})
}

func TestAPowerStepThatGaveUpBeforeTheUpgradeNeedsARetry(t *testing.T) {
	for at, before := range map[moment]string{atPermit: "", atRelease: oneOff} {
		t.Run(string(at), func(t *testing.T) {
			s := withDefaults(t, 1)
			s.m.hang()
			s.reach(at)
			s.m.bmc.dead = true
			i := s.awaitReason(s.m, api.ReasonStepFailed)
			s.pass(3 * time.Hour)
			edit(&s.store, i.Name, func(f *api.NodeFence) {
				for n := range f.Status.Steps {
					step := &f.Status.Steps[n]
					step.Until, step.Resumes, step.Answered, step.Refusals, step.AskAgainAt = nil, false, false, 0, nil
				}
			})
			s.restartController()
			s.pass(3 * time.Hour)
			s.m.bmc.dead = false
			s.pass(5 * time.Minute)
			s.wantCommands(before)
		})
	}
}

func TestAFenceWhoseNodeIsDeletedInMidOnDoesNotSayThatItStaysOff(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.reach(atOn)
	s.m.deleteNode()
	s.pass(2 * time.Minute)
	s.require(!s.m.powered || !strings.Contains(s.m.fence().Status.Message, "stays off"), "the machine has power, and the fence says %q", s.m.fence().Status.Message)
}

func TestAWaitThatCannotEndIsStalled(t *testing.T) {
	s := begin(t, setup{plans: []string{"infer"}})
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonRunning)
	s.pass(9 * time.Minute)
	s.require(!i.stalled(), "it is stalled too soon")
	s.pass(2 * time.Minute)
	s.require(i.stalled(), "it is not stalled: %s", i.Status.Message)
}
