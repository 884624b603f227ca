package simulation

import (
	"testing"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestAReleaseWhosePermitWasRecordedAndNeverWrittenGetsFreshProof(t *testing.T) {
	s := begin(t, setup{})
	s.m.hang()
	s.await("the release's permit was recorded", func() bool {
		open := s.m.fence().step("release").Open
		return len(open) > 0 && open[0].Permitted
	})
	s.restartController()
	s.awaitRelease(s.m)
	s.awaitQuiet()
	s.wantCommands(oneReboot)
}

func TestARepairWhoseTriggerClearsUnderItsLastChangeGoesOn(t *testing.T) {
	s := begin(t, setup{repairs: true})
	s.putPolicy("repair", parsePolicy(`trigger: {when: "'sick' in node.labels", for: 1s}
steps: [{name: port, agent: fence_brocade, action: "off", method: san}, {name: settle, agent: workload-ready}]`))
	s.restorePlan(ownConfigMap)
	s.m.san.lateness = 5 * time.Second
	s.m.label(sickLabel, true)
	s.reach(atOff)
	s.m.label(sickLabel, false)
	s.await("the fence ended", func() bool { return s.m.fence().Status.EndedAt != nil })
	for _, name := range []string{"port", "settle"} {
		s.require(s.m.fence().step(name).State == api.StepSucceeded, "%s is %s", name, s.m.fence().step(name).State)
	}
}
