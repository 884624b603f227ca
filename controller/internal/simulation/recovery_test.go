package simulation

import (
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/nodefence/nodefence/controller/internal/config"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// atEachStep interrupts a fence after each write to its NodeFence in turn, and once between each two.
func atEachStep(t *testing.T, interrupt func(*script, *incident)) {
	t.Helper()
	for writes := 1; ; writes++ {
		for _, later := range []time.Duration{0, 20 * time.Millisecond} {
			s := begin(t, setup{nodes: 4, plans: []string{"cordon"}})
			s.m.hang()
			s.reach(atPost)
			i := s.m.fence()
			for range writes - 1 {
				was := i.NodeFence
				s.await("the fence changed", func() bool { return i.NodeFence != was })
			}
			if s.pass(later); !i.open() {
				s.require(writes > 15, "a whole fence took only %d writes", writes)
				return
			}
			interrupt(s, i)
			s.close()
		}
	}
}

func TestAnOffShowsAtOnceEvenWhileOtherNewsMayLag(t *testing.T) {
	s := begin(t, setup{settings: "max_armed=2", budget: 2, noStormGuard: true})
	for _, m := range s.machines[:2] {
		m.bmc.lateness = 20 * time.Second
		m.hang()
	}
	s.await("both were sent an off", func() bool { return len(s.commands) == 2 })
	s.pass(time.Second)
	for _, m := range s.machines[:2] {
		s.require(m.fence().step("power").Changed, "the fence of %s does not say so", m.name)
	}
}

func TestAFenceThatIsCancelledOrDeletedAtAnyStepEndsAsAfterARecovery(t *testing.T) {
	for _, stop := range []func(*incident){(*incident).cancel, (*incident).delete} {
		atEachStep(t, func(s *script, i *incident) {
			stop(i)
			s.pass(time.Second)
			offs, tainted := len(i.foundOn), s.m.marked(outOfService)
			s.pass(90 * time.Second)
			s.require(len(s.m.history.incidents) == 1, "another fence took its place")
			s.require(len(i.foundOn) == offs, "another off was sent")
			s.require(s.m.powered, "the machine stays off")
			s.require(s.m.works() || s.m.marked(outOfService) == tainted, "the taint changed on a node that is down")
			s.m.resume()
			s.awaitQuiet()
			s.require(i.deleted || i.Status.Phase == api.PhaseCancelled || i.Status.Phase == api.PhaseRecovered, "it ended as %s", i.Status.Phase)
		})
	}
}

func TestAFenceEndsIfItsNodeIsDeletedAtAnyStep(t *testing.T) {
	atEachStep(t, func(s *script, i *incident) {
		s.m.deleteNode()
		s.await("the finalizer went", func() bool { return len(i.Finalizers) == 0 })
		s.require(!i.open(), "the fence is still open")
		s.m.unregistered = false
		s.m.resume()
		s.m.bmc.set(true, nil)
		s.awaitQuiet()
	})
}

func TestABMCThatDiedWithItsHostIsFallenBackFrom(t *testing.T) {
	s := begin(t, setup{plans: []string{"fallback"}})
	s.m.feedA.set(false, nil)
	s.m.feedB.set(false, nil)
	s.awaitRelease(s.m)
	s.require(s.m.fence().step("power").State == api.StepFailed, "the BMC's step did not give up")
	s.wantCommands("")
}

func TestAFenceThatGaveUpSaysHowToConfirmAndThenReleases(t *testing.T) {
	s := begin(t, setup{})
	s.m.feedA.set(false, nil)
	s.m.feedB.set(false, nil)
	i := s.awaitReason(s.m, api.ReasonStepFailed, "power gave up", "kubectl nodefence confirm node-0")
	i.confirm()
	s.awaitRelease(s.m)
	s.pass(time.Minute)
	s.require(i.Status.Proof == api.ProofConfirmed, "the proof is %s", i.Status.Proof)
	s.wantCommands("")
}

func TestAFenceThatGaveUpGoesOnWhenItsDeviceReturns(t *testing.T) {
	for _, plan := range []string{"infer", "reboot"} {
		s := begin(t, setup{plans: []string{plan}})
		s.m.bmc.dead = true
		s.m.bmc.set(false, nil)
		s.awaitReason(s.m, api.ReasonStepFailed)
		s.pass(3 * time.Minute)
		s.m.bmc.dead = false
		s.awaitRelease(s.m)
	}
}

func TestAFenceRunsWhenTheControllerAndEveryOtherWorkerShareTheDeadRack(t *testing.T) {
	s := begin(t, setup{nodes: 4, controlPlanes: 1, hosted: true})
	rack := s.machines[1:]
	s.favourite = rack[0]
	for _, m := range rack {
		m.bmc.set(false, nil)
	}
	for _, m := range rack {
		s.awaitRelease(m)
	}
}

func TestAJobThatCannotStartIsNamedInSeconds(t *testing.T) {
	s := begin(t, setup{})
	s.noImage = true
	s.m.hang()
	s.awaitReason(s.m, api.ReasonCannotStart, "ErrImagePull")
	s.require(s.now-s.m.heardAt < 28*time.Second, "it took %s", s.now-s.m.heardAt)
	s.noImage = false
	s.awaitRelease(s.m)
}

func TestARecoveryStepThatFailedIsNotCalledPutBack(t *testing.T) {
	s := withPolicy(t, setup{}, policies["reboot"]+"\nrecovery: [{name: port, "+power+", optional: true, params: {address: san}}]")
	s.m.san.refuses = true
	s.m.hang()
	s.awaitQuiet()
	s.says(s.m.fence(), "the recovery step port failed")
}

func TestHistoryIsBoundedByCountAndAge(t *testing.T) {
	s := begin(t, setup{nodes: 3, flapLimit: 9, settings: "history_limit=2\nhistory_age=30m\nflap_window=1s"})
	for range 5 {
		s.m.hang()
		s.awaitRelease(s.m)
		s.awaitQuiet()
	}
	s.pass(6 * time.Minute)
	kept := all[*api.NodeFence](&s.store)
	s.require(len(kept) == 2 && kept[1].Name == s.m.fence().Name, "%d fences are kept", len(kept))
	s.require(len(all[*attemptapi.FenceAttempt](&s.store))+len(all[*batchv1.Job](&s.store)) == 0, "Jobs are kept")
	s.pass(25 * time.Minute)
	s.require(len(all[*api.NodeFence](&s.store)) == 0, "old fences are kept")
}

func TestFeedsComeOnBeforeTheBMCThatNeedsThem(t *testing.T) {
	s := begin(t, setup{plans: []string{"fallback"}})
	s.m.bmc.deaf = true
	s.m.hang()
	s.awaitRelease(s.m)
	s.awaitQuiet()
}

func TestAFeedThatCannotBeSwitchedOnDoesNotKeepTheOtherOff(t *testing.T) {
	s := begin(t, setup{plans: []string{"feeds"}})
	s.m.hang()
	s.awaitRelease(s.m)
	s.m.feedA.dead = true
	s.await("the machine was back", s.m.works)
	s.awaitReason(s.m, api.ReasonUndoBlocked, "undo/a is blocked")
	s.m.feedA.dead = false
	s.awaitQuiet()
}

func TestADryRunAsksNobodyToSwitchAMachineOff(t *testing.T) {
	s := begin(t, setup{settings: "dry_run=true"})
	s.m.bmc.dead = true
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonStepFailed)
	s.require(!strings.Contains(i.Status.Message, "confirm"), "it says %q", i.Status.Message)
}

func TestARecoveryWaitsForALateOffOfASANPort(t *testing.T) {
	s := begin(t, setup{plans: []string{ownConfigMap}})
	s.m.san.lateness = 25 * time.Second
	s.m.hang()
	s.reach(atOff)
	s.m.resume()
	s.pass(time.Minute)
	s.awaitQuiet()
	s.wantCommands("node-0 san off, node-0 san on")
}

// A recovery would switch the machine on and close the fence, and the next fence would switch it off as it boots.
func TestHeartbeatsFromBeforeAnOffLandsAreNoRecovery(t *testing.T) {
	for lateness := time.Second; lateness < 30*time.Second; lateness += 2 * time.Second {
		t.Run(lateness.String(), func(t *testing.T) {
			s := begin(t, setup{bootTime: 3 * time.Minute})
			s.m.bmc.lateness = lateness
			s.m.hang()
			s.reach(atOff)
			s.m.resume()
			s.pass(500 * time.Millisecond)
			s.m.heartbeat()
			s.m.bmc.lateness = 0
			s.pass(10 * time.Minute)
			s.wantCommands(oneReboot)
		})
	}
}

func TestASANPortThatNoStepSwitchesOnIsNamed(t *testing.T) {
	for recovery, words := range map[string]string{"": "san is still off", "san": "everything is put back"} {
		s := begin(t, setup{plans: []string{ownConfigMap}})
		s.putConfigMap(config.NodeConfigPrefix+s.m.name, config.ConfigDataKey, "isolation=san\npower_management=bmc\nrecovery="+recovery)
		s.m.hang()
		s.awaitReason(s.m, string(api.OutcomeRecovered), words)
	}
}

func TestADeletedAttemptSwitchesOnNothingThatWasNotSeenOn(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.set(false, nil)
	s.m.bmc.slowness = 3 * time.Second
	i := s.request(s.m, api.NodeFenceSpec{})
	a := find[*attemptapi.FenceAttempt](&s.store, s.reach(atClaim).attempt)
	s.require(a.Spec.Task.Effect == api.EffectStop && a.Status.Result == nil, "%s is no off that is still reading its device", a.Name)
	s.deleteAttempt(a)
	s.await("the fence missed its attempt", func() bool {
		tries := i.step(a.Spec.Task.Step).Attempts
		return len(tries) > 0 && tries[0].Outcome == api.AttemptLost
	})
	s.awaitRelease(s.m)
	s.pass(5 * time.Minute)
	s.wantCommands("")
}
