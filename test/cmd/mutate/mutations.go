package main

import "slices"

// mutation breaks one rule by replacing a piece of text, which its file must hold exactly once.
type mutation struct {
	promise, breaks string
	file, from, to  string
	// test is the test in pkg that must notice.
	pkg, test string
}

const (
	internal   = "controller/internal/"
	simulation = "./" + internal + "simulation"
	seeds      = "TestSeedsKeepEveryPromise"
)

var mutations = slices.Concat(coreMutations, keeperMutations, modelMutations)

var coreMutations = []mutation{
	{
		promise: "P1", breaks: "a release needs no proof",
		file: internal + "core/gates.go", from: "\tproofStands,\n", to: "",
		pkg: simulation, test: "TestProofThatHasAgedIsReadAgain",
	},
	{
		promise: "P1", breaks: "feeds need not be off together",
		file: internal + "evidence/devices.go", from: "&& !f.Any(overtaken)", to: "&& overtaken != nil",
		pkg: simulation, test: "TestFeedsThatWereNeverOffTogetherAreNoProof",
	},
	{
		promise: "P2", breaks: "a permit never runs out",
		file: internal + "permit/session.go", from: "return min(p.Lifetime.Or(0), Lifetime) - now.Sub(sent)", to: "return time.Hour - now.Sub(sent)",
		pkg: simulation, test: "TestAPermitRunsOutInAnExecutorThatHearsNothingMore",
	},
	{
		promise: "P2", breaks: "a permit may rest on the cache",
		file: internal + "reconcile/reconcile.go", from: "if !d.Empty() && !d.SafeOnCache(s.Facts) {", to: "if false {",
		pkg: simulation, test: "TestAStaleCacheSwitchesNothingOff",
	},
	{
		promise: "P3", breaks: "the budget allows one more",
		file: internal + "guard/limits.go", from: "len(stopping) < c.Budget", to: "len(stopping) <= c.Budget",
		pkg: simulation, test: "TestTheBudgetHoldsAcrossPoliciesAndLeaders",
	},
	{
		promise: "P3", breaks: "there is no storm guard",
		file: internal + "guard/storm.go", from: "return max(1, s.StormThreshold", to: "return max(100, s.StormThreshold",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P3", breaks: "half of a quorum is enough",
		file: internal + "guard/cluster.go", from: "return m.Total/2 + 1", to: "return m.Total / 2",
		pkg: simulation, test: "TestTheSecondOfThreeControlPlaneNodesIsNotSwitchedOff",
	},
	{
		promise: "P3", breaks: "a storm that falls between two ticks is not counted",
		file: internal + "view/cluster.go", from: "v.ledger.Storm && v.liveness.KubeletLate(node)", to: "false && v.liveness.KubeletLate(node)",
		pkg: simulation, test: "TestARelapseBetweenTwoTicksRestartsTheCoolDown",
	},
	{
		promise: "P4", breaks: "an executor is given up on the cache's word",
		file: internal + "attempts/absorb.go", from: "if a.Spec.Dismissed && f.close(", to: "if f.close(",
		pkg: simulation, test: "TestALateCacheDoesNotRunAFinishedStepAgain",
	},
	{
		promise: "P4", breaks: "an off is not recorded before it is sent",
		file: internal + "attempts/absorb.go", from: "s.Changed || status.Acted ||", to: "s.Changed ||",
		pkg: simulation, test: "TestAMishapAtAnyWriteLeavesOnePowerCycle",
	},
	{
		promise: "P5", breaks: "a reboot switches on what it did not switch off",
		file: internal + "core/switchon.go", from: "case !f.Step(s.Reverses).Changed:", to: "case false:",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P5", breaks: "a recovery skips its undos",
		file: internal + "progress/progress.go", from: `case s.Changed && s.Undo != "" &&`, to: `case s.Changed && s.Undo == "undo" &&`,
		pkg: simulation, test: seeds,
	},
	{
		promise: "P5", breaks: "a deleted attempt is taken to have switched the machine off",
		file: internal + "attempts/absorb.go", from: "f.Changes(s) && (s.Effect != api.EffectStop || f.Resets(s) || f.HoldsOff(s))", to: "f.Changes(s)",
		pkg: simulation, test: "TestADeletedAttemptSwitchesOnNothingThatWasNotSeenOn",
	},
	{
		promise: "P6", breaks: "a fence that gave up does not say how to go on",
		file: internal + "status/words.go", from: `advice = "either " + advice + ", or " + f.ConfirmHint()`, to: `advice += "."`,
		pkg: simulation, test: seeds,
	},
	{
		promise: "P6", breaks: "a slot of the budget is never freed",
		file: internal + "guard/request.go", from: "if slot.Node != n.NodeName {", to: "if slot.Node != n.NodeName || slot.Budget {",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P6", breaks: "a step that gave up never goes on by itself",
		file: internal + "progress/retries.go", from: "\t\t\tf.resume(s)\n", to: "",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P6", breaks: "a cancel leaves the machine off",
		file: internal + "core/states.go", from: "w := f.walk(f.OwedOns())", to: "w := f.walk(nil)",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P5", breaks: "a mark that has lost its fence stays",
		file: internal + "core/marks.go", from: "range d.Node.Marks() {\n\t\tif slices", to: "range d.Node.Marks()[:0] {\n\t\tif slices",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P5", breaks: "an on runs during a hold or in maintenance",
		file: internal + "core/gates.go", from: "\tnobodyAtWork,\n", to: "",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P3", breaks: "a living node gives up its place in the budget once it is off",
		file: internal + "guard/limits.go", from: "quorum, living, budget", to: "quorum, budget",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P1", breaks: "a device that failed its check as another machine's is believed",
		file: internal + "evidence/devices.go", from: "return !s.Changed && slices", to: "return s.Changed && slices",
		pkg: simulation, test: "TestADeviceThatACheckShowedToBeWrongIsNoProof",
	},
	{
		promise: "P7", breaks: "an agent's words are not redacted",
		file: "internal/pluginhost/call.go", from: "if c.Unredacted {", to: "if true {",
		pkg: "./internal/pluginhost", test: "TestAnEchoedPasswordShowsNowhere",
	},
	{
		promise: "P7", breaks: "a Secret's values are not handed to the redactor",
		file: internal + "params/resolve.go", from: "r.Secrets = append(r.Secrets, secrets...)", to: "_ = secrets",
		pkg: "./" + internal + "params", test: "TestOverriddenSecretsAreRedactedEvenAfterAnError",
	},
	{
		promise: "P8", breaks: "a silent node gets only the trigger's wait",
		file: internal + "plan/settings.go", from: "Patience{Silent: time.Minute,", to: "Patience{Silent: 0,",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P8", breaks: "a node that heartbeats gets only the trigger's wait",
		file: internal + "plan/settings.go", from: "NotReady: 5 * time.Minute", to: "NotReady: 0",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P8", breaks: "planned work lengthens no wait",
		file: internal + "evidence/patience.go", from: "return patience.DuringPlannedWork(), work", to: "return patience, work",
		pkg: simulation, test: seeds,
	},
	{
		promise: "P8", breaks: "a new leader forgets an announced shutdown",
		file: internal + "core/notice.go", from: "f.Status.ShutdownReport = f.Heartbeat.Report()", to: "",
		pkg: simulation, test: "TestNoDefaultCutsThePowerInAShortOutageOrInPlannedWork",
	},
}
