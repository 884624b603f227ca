package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// kept is a cluster with default settings.
var kept = setup{keepers: true, checks: true, replicas: 2}

// settled waits until the first checks are over.
func (s *script) settled() *script {
	s.t.Helper()
	s.pass(20 * time.Second)
	s.awaitQuiet()
	return s
}

func (s *script) fences() (count int) {
	for _, i := range s.incidents {
		if !i.Spec.Check {
			count++
		}
	}
	return count
}

// releasedAfter returns the time from a fault to the release.
func (s *script) releasedAfter(fault func()) time.Duration {
	s.t.Helper()
	began := s.now
	fault()
	s.awaitRelease(s.m)
	return s.now - began
}

func (s *script) losePower() { s.m.bmc.set(false, nil) }

// justHeard waits for a renewal of the Lease, after which that takes longest to go stale.
func (s *script) justHeard() {
	last := s.m.heardAt
	s.await("the node heartbeated", func() bool { return s.m.heardAt > last })
}

func TestAMachineThatLosesPowerIsReleasedBeforeItsLeaseIsLate(t *testing.T) {
	s := begin(t, kept).settled()
	s.require(s.m.record().Status == keeperapi.Status{Hearing: keeperapi.Heard}, "the record says %+v", s.m.record().Status)
	s.justHeard()
	// A Job takes up to 1.6 s to start here.
	took := s.releasedAfter(s.losePower)
	s.require(took < 5500*time.Millisecond, "it took %s", took)
	s.wantCommands("")
}

func TestAnEarlyReleaseNeedsTheUUIDAndACheckInThisBoot(t *testing.T) {
	for name, spoil := range map[string]func(*script){
		"the device reports no UUID": func(s *script) { s.m.bmc.verifies = false },
		"another Node has the UUID": func(s *script) {
			s.machines[1].editNode(func(n *corev1.Node) { n.Status.NodeInfo.SystemUUID = s.m.node.Status.NodeInfo.SystemUUID })
		},
		"another Node had the UUID at the check": func(s *script) {
			other, own := s.machines[1], s.machines[1].node.Status.NodeInfo.SystemUUID
			other.editNode(func(n *corev1.Node) { n.Status.NodeInfo.SystemUUID = s.m.node.Status.NodeInfo.SystemUUID })
			s.request(s.m, api.NodeFenceSpec{Check: true})
			s.settled().checks = false
			s.configure("")
			other.editNode(func(n *corev1.Node) { n.Status.NodeInfo.SystemUUID = own })
		},
		"the check was of another boot": func(s *script) {
			s.checks = false
			s.configure("")
			s.m.upgradeKeeper()
			s.pass(100 * time.Millisecond)
			s.m.reboot(time.Second)
			s.pass(time.Minute)
		},
		"the check was of another config": func(s *script) {
			s.checks = false
			s.configure("")
			spec := parsePolicy(policies["reboot"])
			spec.Steps[0].SecretName = "other"
			s.putPolicy("reboot", spec)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, kept).settled()
			spoil(s)
			s.justHeard()
			took := s.releasedAfter(s.losePower)
			s.require(took > 14*time.Second && took < 18*time.Second, "it took %s", took)
		})
	}
}

func TestABootIsCheckedSoThatItsReleaseCanBeEarly(t *testing.T) {
	s := begin(t, kept).settled()
	s.m.hang()
	s.awaitRelease(s.m)
	s.awaitQuiet()
	s.settled().justHeard()
	took := s.releasedAfter(s.losePower)
	s.require(took < 5500*time.Millisecond, "it took %s", took)
}

func TestPatienceWithAKeeper(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		fault    func(*script)
		want     time.Duration
	}{
		"hung":                    {"", func(s *script) { s.m.hang() }, 20 * time.Second},
		"isolated":                {"", func(s *script) { s.m.isolate(true) }, 20 * time.Second},
		"cut from the API server": {"", func(s *script) { s.m.cut = true }, time.Minute},
		"a user's own patience":   {"patience_silent=60s", func(s *script) { s.m.hang() }, time.Minute},
		"both set":                {"patience_silent=90s\npatience_both_silent=30s", func(s *script) { s.m.hang() }, 30 * time.Second},
		"planned work":            {"", func(s *script) { s.m.planWork(true); s.m.hang() }, 20 * time.Minute},
		"after a goodbye":         {"", func(s *script) { s.m.cut = true; s.m.upgradeKeeper() }, time.Minute},
		"after a keeper's crash": {"", func(s *script) {
			s.m.noKeeperUntil = never
			s.kill(s.m.keeper.process)
			s.justHeard()
			s.m.cut = true
		}, time.Minute},
		"heard only by a standby that then dies": {"", func(s *script) {
			s.m.lacks = []*replica{s.leader.replica}
			s.pass(time.Minute)
			s.justHeard()
			s.m.cut = true
			for _, c := range s.controllers {
				if c != s.leader {
					c.replica.deafUntil = never
				}
			}
		}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := kept
			cluster.settings = c.settings
			s := begin(t, cluster).settled()
			s.justHeard()
			c.fault(s)
			began := s.now
			s.runUntil(time.Hour, func() bool { return len(s.commands) > 0 })
			s.require(s.now-began >= c.want && s.now-began < c.want+2*time.Second, "it was switched off after %s, want %s", s.now-began, c.want)
			s.awaitRelease(s.m)
		})
	}
}

var keeperMishaps = map[string]func(*script){
	"killed":   func(s *script) { s.m.noKeeperUntil = s.now + time.Minute; s.kill(s.m.keeper.process) },
	"upgraded": func(s *script) { s.m.upgradeKeeper() },
	"starved":  func(s *script) { s.freeze(s.m.keeper.process, time.Minute) },
}

func TestAKeeperThatFailsOnAHealthyNodeHarmsNothing(t *testing.T) {
	const steps = `steps: [{name: cordon, agent: cordon}, {name: power, ` + power + `, params: {address: spare}}, ` + release + `]`
	for name, mishap := range keeperMishaps {
		for _, trigger := range []string{onSilence, `trigger: {when: keeper.silent, for: 0s}` + "\n", `trigger: {when: "!keeper.heard", for: 0s}` + "\n"} {
			t.Run(name+" "+trigger, func(t *testing.T) {
				cluster := kept
				cluster.impatient = true
				s := withPolicy(t, cluster, trigger+steps).settled()
				// It was on at the check, and is off now.
				s.machines[len(s.machines)-1].feedA.set(false, nil)
				s.justHeard()
				mishap(s)
				s.pass(2 * time.Minute)
				s.wantCommands("")
				s.wantNoRelease()
				s.require(s.m.fence().harmedAt == never, "the node was cordoned")
				s.awaitQuiet()
			})
		}
	}
}

func TestAnUpgradedKeeperPostsNoFence(t *testing.T) {
	s := begin(t, kept).settled()
	s.justHeard()
	s.m.noKeeperUntil = s.now + 30*time.Second
	s.m.upgradeKeeper()
	s.pass(25 * time.Second)
	s.require(s.m.record().Status.Hearing == keeperapi.Unknown, "the record says %+v", s.m.record().Status)
	s.pass(time.Minute)
	s.require(s.fences() == 0 && s.m.record().Status.Hearing == keeperapi.Heard, "%d fences, and the record says %+v", s.fences(), s.m.record().Status)
}

func TestAShortOutageKeepsThePowerOnWithKeepers(t *testing.T) {
	for wait := range 10 {
		s := beginAt(t, kept, uint64(wait)).settled()
		s.pass(time.Duration(wait) * 1100 * time.Millisecond)
		s.m.cut = true
		s.machines[1].isolate(true)
		s.pass(15 * time.Second)
		s.machines[1].isolate(false)
		s.pass(30 * time.Second)
		s.m.cut = false
		s.m.heartbeat() // a kubelet whose renewal has failed tries again at once
		s.pass(time.Minute)
		s.wantCommands("")
		s.wantNoRelease()
	}
}

var witnessMishaps = map[string]func(*script){
	"the leader freezes":           func(s *script) { s.freeze(s.leader.process, 4*time.Second) },
	"the leader restarts":          func(s *script) { s.kill(s.leader.process) },
	"the leader is replaced":       func(s *script) { s.replace(s.leader) },
	"the leader is cut off":        func(s *script) { s.leader.replica.deafUntil = s.now + time.Minute },
	"only the leader loses a node": func(s *script) { s.m.lacks = []*replica{s.leader.replica} },
	"a fifth is lost":              func(s *script) { s.loss = 20 },
	"UDP is blocked":               func(s *script) { s.blockers++ },
	"packets are replayed":         func(s *script) { s.replay() },
	"the API server is away":       func(s *script) { s.apiBackAt = s.now + 2*time.Minute },
}

func TestAFaultOfTheWitnessesPostsNoFence(t *testing.T) {
	for name, mishap := range witnessMishaps {
		t.Run(name, func(t *testing.T) {
			s := begin(t, kept).settled()
			mishap(s)
			s.pass(5 * time.Minute)
			s.require(s.fences() == 0, "%d fences were posted", s.fences())
		})
	}
}

func TestWithoutUDPTheLeaseStillServes(t *testing.T) {
	s := begin(t, kept).settled()
	s.blockers++
	s.pass(30 * time.Second)
	s.require(s.m.record().Status.Hearing == keeperapi.Unknown, "the record says %+v", s.m.record().Status)
	s.justHeard()
	took := s.releasedAfter(s.losePower)
	s.require(took > 14*time.Second && took < 18*time.Second, "it took %s", took)
}

func TestReplayedHeartbeatsKeepNoDeadNodeAlive(t *testing.T) {
	s := begin(t, kept).settled()
	s.pass(5 * time.Minute)
	s.every(nil, 500*time.Millisecond, s.replay)
	took := s.releasedAfter(s.losePower)
	s.require(took < 5500*time.Millisecond, "it took %s", took)
}

func TestAHeardKeeperOutweighsADeviceAndAConfirm(t *testing.T) {
	cluster := kept
	cluster.checks = false
	s := withPolicy(t, cluster, onSilence+`steps: [{name: power, `+power+`, params: {address: spare}}, `+release+`]`)
	s.machines[len(s.machines)-1].feedA.set(false, nil)
	s.m.cut = true
	i := s.awaitReason(s.m, api.ReasonWrongDevice)
	i.confirm()
	s.pass(time.Minute)
	s.wantNoRelease()
	s.says(i, "the confirm was refused")
}

func TestANewLeaderKnowsOfASilenceAlready(t *testing.T) {
	s := begin(t, kept).settled()
	s.justHeard()
	took := s.releasedAfter(func() { s.freeze(s.leader.process, time.Hour); s.losePower() })
	s.require(took < 13*time.Second, "it took %s", took)
}

func TestSilentKeepersCountTowardsAStorm(t *testing.T) {
	cluster := kept
	cluster.impatient = true
	s := withPolicy(t, cluster, `trigger: {when: "'sick' in node.labels", for: 0s}`+"\n"+`steps: [{name: cordon, agent: cordon}]`).settled()
	for _, m := range s.machines[1:4] {
		m.heartbeat()
		m.isolate(true)
	}
	s.pass(4 * time.Second)
	s.m.label(sickLabel, true)
	s.pass(6 * time.Second)
	s.says(s.m.fence(), "waiting to see whether this is a storm")
	s.require(!s.m.marked(cordoned), "the node was cordoned")
}

func TestTheFencesOfARackShareJobs(t *testing.T) {
	s := begin(t, setup{nodes: 12, keepers: true, checks: true, shareAfter: 1}).settled()
	for _, m := range s.machines[:4] {
		m.bmc.set(false, nil)
	}
	for _, m := range s.machines[:4] {
		s.awaitRelease(m)
	}
	s.require(s.counts[sharedJobs] >= 2, "%d shared Jobs started", s.counts[sharedJobs])
}

func TestASharedJobThatNoNodeTakesGivesWayToJobsOfTheirOwn(t *testing.T) {
	s := begin(t, setup{nodes: 12, keepers: true, checks: true, shareAfter: 1}).settled()
	s.noRoomToShare = true
	for _, m := range s.machines[:4] {
		m.bmc.set(false, nil)
	}
	s.pass(15 * time.Second)
	for _, m := range s.machines[:4] {
		s.require(m.marked(outOfService), "%s was not released", m.name)
	}
	s.require(s.counts[sharedJobs] == 0, "a shared Job started")
}

func TestAnAttemptThatItsSharedJobLeftOutGetsAJobOfItsOwn(t *testing.T) {
	s := begin(t, setup{nodes: 12, keepers: true, checks: true, shareAfter: 1}).settled()
	s.leaveOneOut = true
	for _, m := range s.machines[:4] {
		m.bmc.set(false, nil)
	}
	for _, m := range s.machines[:4] {
		s.awaitRelease(m)
	}
	s.require(!s.leaveOneOut, "no attempt was left out")
}
