package simulation

import (
	"testing"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestAZoneCutOffWithItsDevicesIsNeverReleased(t *testing.T) {
	s := begin(t, setup{plans: []string{"fallback"}, budget: 2})
	for _, m := range s.machines[:2] {
		m.cut = true
		for _, d := range m.devices() {
			d.dead = true
		}
	}
	s.pass(time.Hour)
	s.wantNoRelease()
	s.says(s.m.fence(), "gave up", "kubectl nodefence confirm node-0")
}

func TestAnOffThatIsAcceptedAndIgnoredReleasesNothing(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.deaf = true
	s.m.hang()
	s.awaitReason(s.m, api.ReasonStepFailed, "the state has not changed")
	s.pass(5 * time.Minute)
	s.wantNoRelease()
}

func TestTheReleaseWaitsForAnOffThatWorksLate(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.lateness = 20 * time.Second
	s.m.hang()
	s.awaitRelease(s.m)
	s.require(!s.m.powered && s.now > s.commands[0].at+20*time.Second, "the release did not wait")
	s.wantCommands(oneOff)
}

func TestAVMThatIsRestartedElsewhereVoidsItsProof(t *testing.T) {
	s := begin(t, setup{plans: []string{"infer"}})
	s.m.bmc.set(false, nil)
	s.await("the proof was in", func() bool { return s.m.fence().step("vm").State == api.StepSucceeded })
	s.m.bmc.set(true, nil)
	s.awaitQuiet()
	s.wantNoRelease()
}

func TestOneFeedOfTwoIsNoProof(t *testing.T) {
	s := begin(t, setup{plans: []string{"feeds"}})
	s.m.feedB.deaf = true
	s.m.hang()
	s.awaitReason(s.m, api.ReasonStepFailed, "b gave up")
	s.pass(5 * time.Minute)
	s.require(!s.m.feedA.on, "the first feed is on")
	s.wantNoRelease()
}

func TestASANPortIsNoProof(t *testing.T) {
	s := begin(t, setup{plans: []string{ownConfigMap}})
	s.m.bmc.dead = true
	s.m.hang()
	s.awaitReason(s.m, api.ReasonStepFailed, "bmc gave up")
	s.pass(5 * time.Minute)
	s.wantCommands("node-0 san off")
	s.wantNoRelease()
}

func TestFeedsThatWereNeverOffTogetherAreNoProof(t *testing.T) {
	s := begin(t, setup{plans: []string{"feeds"}})
	s.m.hang()
	s.reach(atResult)
	s.m.feedA.set(true, nil)
	s.awaitRelease(s.m)
	s.wantCommands("node-0 feed-a off, node-0 feed-b off, node-0 feed-a off")
}

func TestProofThatHasAgedIsReadAgain(t *testing.T) {
	s := withPolicy(t, setup{}, onSilence+`steps:
- {name: power, `+power+`, params: {address: bmc}}
- {name: release, agent: out-of-service, delay: 60s}`)
	s.m.cut = true
	s.reach(atResult)
	s.m.bmc.dead = true
	s.m.bmc.set(true, nil)
	s.pass(3 * time.Minute)
	s.says(s.m.fence(), "power cannot be read again")
	s.m.bmc.dead = false
	s.awaitRelease(s.m)
	s.wantCommands(oneOff + ", " + oneOff)
}

func TestADeviceThatIsSlowerThanProofStaysFreshSaysSo(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.slowness = 12 * time.Second
	s.m.hang()
	s.awaitReason(s.m, api.ReasonNoProof, "take longer than proof_lifetime")
	s.wantNoRelease()
	s.m.bmc.slowness = 0
	s.awaitRelease(s.m)
}

func TestADeviceThatReadsOffUnderAHeartbeatingNodeIsTheWrongOne(t *testing.T) {
	s := withPolicy(t, setup{}, onSilence+`steps: [{name: power, `+power+`, action: "off", params: {address: spare}}, `+release+`]`)
	s.m.unready = "the runtime is down"
	s.awaitReason(s.m, api.ReasonWrongDevice, "goes on heartbeating", "check its address")
	s.pass(5 * time.Minute)
	s.require(s.m.fence().Status.Phase == api.PhaseGaveUp, "the fence did not stay given up")
	s.wantNoRelease()
}

func TestAConfirmIsRefusedForANodeThatHeartbeats(t *testing.T) {
	s := begin(t, setup{plans: []string{"approval"}})
	s.m.unready = "the runtime is down"
	i := s.awaitReason(s.m, api.ReasonApproval, "kubectl nodefence approve node-0")
	i.confirm()
	s.pass(15 * time.Second)
	s.says(i, "the confirm was refused")
	s.m.hang()
	s.pass(2 * time.Minute)
	s.wantNoRelease()
}

func TestAConfirmLapsesAfterTenMinutes(t *testing.T) {
	s := begin(t, setup{})
	s.configure("paused=true")
	s.m.bmc.dead = true
	s.m.hang()
	i := s.awaitReason(s.m, api.ReasonPaused)
	i.confirm()
	s.pass(10*time.Minute + time.Second)
	s.says(i, "the confirm has lapsed")
	s.configure("")
	s.awaitReason(s.m, api.ReasonStepFailed)
	s.wantNoRelease()
}

func TestAMachineThatLostPowerIsReleasedWithinTwentySecondsOfItsLastHeartbeat(t *testing.T) {
	for seed := range uint64(30) {
		s := beginAt(t, setup{}, seed)
		s.pass(s.between(0, heartbeatEvery))
		s.m.bmc.set(false, nil)
		s.awaitRelease(s.m)
		s.require(s.now-s.m.heardAt < 20*time.Second, "the release came %s after the last heartbeat", s.now-s.m.heardAt)
	}
}
