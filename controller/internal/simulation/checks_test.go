package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func (s *script) lastCheck(m *machine) checks.Result {
	results := checks.Get(find[*corev1.ConfigMap](&s.store, checks.ConfigMapOf(m.name)), m.name)
	if len(results) == 0 {
		return checks.Result{}
	}
	return results[len(results)-1]
}

func (s *script) awaitCoverage(kind coverage.Kind, nodes int) {
	s.t.Helper()
	for deadline := s.now + longestWait; s.leader.view.Census().Nodes[kind] != nodes; s.pass(time.Second) {
		s.require(s.now < deadline, "want %d nodes %s, got %v", nodes, kind, s.leader.view.Census().Nodes)
	}
}

func TestANewConfigIsCheckedWithinSecondsAndThenDaily(t *testing.T) {
	s := begin(t, setup{nodes: 3, checks: true})
	s.require(len(s.incidents) == 3 && s.lastCheck(s.m).Passed(), "there were %d checks", len(s.incidents))
	s.restartController()
	s.pass(5 * time.Minute)
	s.require(len(s.incidents) == 3, "a new leader checked again")
	s.require(len(all[*api.NodeFence](&s.store)) == 0, "passed checks bury the incidents")

	changed := s.now
	s.putPolicy("reboot", parsePolicy(strings.Replace(policies["reboot"], "address: bmc", "address: feed-a", 1)))
	s.await("it was checked again", func() bool { return s.lastCheck(s.m).At.After(epoch.Add(changed)) })
	s.require(s.now-changed < 10*time.Second, "that took %s", s.now-changed)
	s.pass(24 * time.Hour)
	s.require(len(s.m.history.incidents) == 3, "%d checks, with one in a day", len(s.m.history.incidents))
	s.wantCommands("")
}

func TestChecksAreSpreadOut(t *testing.T) {
	s := begin(t, setup{nodes: 120, checks: true, settings: "check_interval=10m"})
	var perTenSeconds []int
	for range 90 {
		before := len(s.incidents)
		s.pass(10 * time.Second)
		perTenSeconds = append(perTenSeconds, len(s.incidents)-before)
	}
	s.require(slices.Max(perTenSeconds) <= 20, "the checks in each ten seconds were %v", perTenSeconds)
	for _, m := range s.machines {
		s.require(len(m.history.incidents) >= 2 && len(m.history.incidents) <= 3 && s.lastCheck(m).Passed(), "%s had %d checks", m.name, len(m.history.incidents))
	}
}

func TestANodeIsProtectedOnlyIfItWouldBeFencedNow(t *testing.T) {
	s := begin(t, setup{nodes: 7, controlPlanes: 2, checks: true})
	s.awaitCoverage(coverage.NoQuorum, 2)
	s.machines[2].noSecret, s.machines[3].bmc.dead = true, true
	s.request(s.machines[2], api.NodeFenceSpec{Check: true})
	s.request(s.machines[3], api.NodeFenceSpec{Check: true})
	s.machines[4].pause(true)
	s.machines[5].label(excludeLabel, true)
	for _, kind := range []coverage.Kind{coverage.MissingSecret, coverage.CheckFailed, coverage.Paused, coverage.Exempt, coverage.Protected} {
		s.awaitCoverage(kind, 1)
	}
	state := s.leader.view.PolicyStates()[0]
	s.require(state.Coverage[coverage.Protected] == 1 && state.Gap.Kind == coverage.NoQuorum, "the policy's state is %+v", state)

	s.machines[2].noSecret, s.machines[3].bmc.dead = false, false
	s.awaitCoverage(coverage.Protected, 3)
	s.configure("paused=true")
	s.awaitCoverage(coverage.Paused, 7)
}

func TestADeviceThatAFenceCouldNotUseIsNoProtectionUntilACheckPasses(t *testing.T) {
	s := begin(t, setup{nodes: 3, checks: true})
	s.m.bmc.dead = true
	s.m.hang()
	s.awaitReason(s.m, api.ReasonStepFailed, "gave up")
	s.awaitCoverage(coverage.CheckFailed, 1)
	s.m.resume()
	s.await("the device was checked again", func() bool {
		s.require(s.leader.view.Census().Nodes[coverage.Protected] == 2, "a node with a dead BMC counts as protected")
		return s.lastCheck(s.m).Failure != ""
	})
	s.m.bmc.dead = false
	s.awaitCoverage(coverage.Protected, 3)
}

func TestChecksDoNotLockAnAccountThatAPoolShares(t *testing.T) {
	s := begin(t, setup{nodes: 30})
	for _, m := range s.machines {
		m.bmc.refuses = true
	}
	s.checks = true
	s.configure("")
	s.pass(4 * time.Minute)
	s.require(s.counts[rejectedLogins] >= 1 && s.counts[rejectedLogins] <= 3, "the login was tried %d times", s.counts[rejectedLogins])
}

func TestChecksDoNotLockANodesOwnAccount(t *testing.T) {
	s := begin(t, setup{nodes: 3, checks: true, settings: "check_interval=1m"})
	s.m.bmc.refuses = true
	s.pass(3 * time.Hour)
	s.require(s.counts[rejectedLogins] == 3, "the login was tried %d times", s.counts[rejectedLogins])
}

func TestADeviceThatACheckShowedToBeWrongIsNoProof(t *testing.T) {
	s := withPolicy(t, setup{checks: true}, onSilence+`steps: [{name: power, `+power+`, params: {address: spare}}, `+release+`]`)
	s.machines[5].feedA.set(false, nil)
	s.await("the check failed", func() bool { return s.lastCheck(s.m).Failure != "" })
	s.m.cut = true
	s.pass(time.Minute)
	s.request(s.m, api.NodeFenceSpec{Check: true}) // a silent node cannot clear it
	s.restartController()
	s.pass(5 * time.Minute)
	i := s.m.openFence()
	s.says(i, "at its last check too", "kubectl nodefence confirm")
	i.retry()
	s.pass(5 * time.Minute)
	s.wantNoRelease()
}

func TestANodeThatLosesPowerDuringACheckIsStillReleased(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.verifies = false
	s.m.bmc.set(false, nil)
	s.request(s.m, api.NodeFenceSpec{Check: true})
	s.awaitRelease(s.m)
	s.require(s.now-s.m.heardAt < 20*time.Second, "the release came %s after the last heartbeat", s.now-s.m.heardAt)
}

func TestACheckFailsADeviceThatIsTooSlowForProof(t *testing.T) {
	s := begin(t, setup{})
	s.m.bmc.slowness = 15 * time.Second
	s.request(s.m, api.NodeFenceSpec{Check: true})
	s.awaitReason(s.m, string(api.OutcomeCheckFailed), "a reading took 15s", "proof_lifetime")
}

func TestTheRecordOfADeletedNodeGoes(t *testing.T) {
	s := begin(t, setup{checks: true})
	s.require(s.lastCheck(s.m).Passed(), "it has no record")
	s.m.deleteNode()
	s.await("the record went", func() bool { return s.lastCheck(s.m).At.IsZero() })
}

func TestAFailedCheckGoesWithItsPlan(t *testing.T) {
	s := begin(t, setup{checks: true})
	s.m.bmc.dead = true
	s.request(s.m, api.NodeFenceSpec{Check: true})
	s.awaitCoverage(coverage.CheckFailed, 1)
	s.removePolicy("reboot")
	s.require(s.leader.view.Census().FailingChecks == 0, "the check still counts as failing")
}

func TestAWrongDeviceIsNoProofUnderAnotherPolicy(t *testing.T) {
	const steps = `steps: [{name: power, ` + power + `, params: {address: spare}}, ` + release + `]`
	s := withPolicy(t, setup{checks: true, settings: "check_interval=10m"}, onSilence+steps)
	s.putPolicy("a-kernel", parsePolicy(`trigger: {when: "'sick' in node.labels", for: 3s}`+"\n"+steps))
	s.pass(time.Minute)
	s.machines[5].feedA.set(false, nil)
	s.pass(15 * time.Minute)
	s.require(len(s.lastCheck(s.m).WrongDevices) > 0, "no check found the device wrong")
	s.m.cut = true
	s.pass(5 * time.Minute)
	s.wantNoRelease()
}

func TestADeviceThatAFenceFoundWrongIsNoProofForTheNext(t *testing.T) {
	s := withPolicy(t, setup{}, onSilence+`steps: [{name: power, `+power+`, params: {address: spare}}, `+release+`]`)
	s.machines[5].feedA.set(false, nil)
	i := s.request(s.m, api.NodeFenceSpec{})
	s.awaitReason(s.m, api.ReasonWrongDevice)
	i.cancel()
	s.await("it ended", func() bool { return !i.open() })
	s.m.cut = true
	s.pass(5 * time.Minute)
	s.wantNoRelease()
}

func TestANodeThatCannotBeFencedIsNotProtected(t *testing.T) {
	t.Run("its fence gave up for want of a Secret", func(t *testing.T) {
		s := begin(t, setup{checks: true})
		s.pass(time.Minute)
		s.m.noSecret = true
		s.m.hang()
		s.awaitReason(s.m, api.ReasonStepFailed, "Secret")
		s.pass(time.Minute)
		s.require(s.leader.view.Census().Nodes[coverage.Protected] == 5, "the census is %v", s.leader.view.Census().Nodes)
	})
	t.Run("the policy that answers its death is not the first", func(t *testing.T) {
		s := withPolicy(t, setup{checks: true, settings: "check_interval=10m"}, onSilence+`steps: [{name: a, `+power+`, params: {address: feed-a}}, {name: b, `+power+`, params: {address: feed-b}}, `+release+`]`)
		s.putPolicy("a-kernel", parsePolicy(`trigger: {when: "'sick' in node.labels", for: 3s}
steps: [{name: power, `+power+`, params: {address: bmc}}, `+release+`]`))
		s.pass(time.Minute)
		s.m.feedA.dead = true
		s.pass(15 * time.Minute)
		s.require(s.leader.view.Census().Nodes[coverage.Protected] == 5, "the census is %v", s.leader.view.Census().Nodes)
	})
}
