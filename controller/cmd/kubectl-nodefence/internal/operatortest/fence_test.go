package operatortest_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/command"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestFenceAsksFirstAndWaitsForTheRecovery(t *testing.T) {
	o := shared(t)
	n := o.Add("reboot1")
	o.show("fence reboot1 --yes", 1, "no plan that releases")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}})
	o.show("fence reboot1 rebot2 --yes", 1, "there is no node")
	o.show("fence reboot1", 2, "add --yes")
	o.run("fence reboot1 --yes --reason "+strings.Repeat("x", 2000), 2, "spec.reason")
	o.golden("fence")
	o.wantNoFence(n)

	o.run("fence reboot1 --dry-run --wait", 0, "this runs the ConfigMap", "power-on redfish on", "would have run power, out-of-service, power-on")
	n.WantActions()
	o.run("fence reboot1 --yes --wait", 0, "Recovered: released; everything is put back")
	n.WantActions("off", "on")
	n.WantUnmarked()
	o.run("status reboot1", 0, "requested: by ", "power succeeded", "workloads released: proof: Observed", "ended: Recovered")
}

func TestWaitEndsWhenThePlanLeavesTheMachineOff(t *testing.T) {
	o := shared(t)
	n := o.Add("off1")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}, Method: []string{"action=off"}})
	o.run("fence off1 --yes --wait", 0, "stays off", "waiting for someone to switch the machine on")
	n.WantActions("off")
}

func TestARepairRollsOverFiveNodesAndIsCancelledHalfway(t *testing.T) {
	o := shared(t)
	var all []*labtest.Node
	options := lab.Numbered("roll", 5)
	for _, node := range options {
		node.Labels = map[string]string{labtest.PoolLabel: "roll"}
		all = append(all, o.AddWith(node))
	}
	// The approval lets the test decide how far the repair gets.
	o.policy("tune", "roll", `steps: [{name: cordon, agent: cordon, paramsFrom: {drain: "fence.inputs['drain']"}}, {name: settle, agent: workload-ready, approval: true}]`)
	const nodes = "roll1 roll2 roll3 roll4 roll5"
	o.show("fence "+nodes+" --policy tuen --yes", 1, `did you mean "tune"`)
	o.show("fence "+nodes+" --policy tune --yes", 1, "needs --input drain=VALUE")
	o.run("fence "+nodes+" --policy tune --input drain=flase --yes", 1, "cannot take its drain from this --input")
	o.show("fence "+nodes+" --policy tune --input drain=false --yes", 0)
	o.golden("roll")
	o.policy("spare", "roll", `steps: [{name: recycle, agent: pod-recycle, paramsFrom: {ignore_nodes: fence.inputs.spare}}]`)
	o.run("fence roll1 --policy spare --input spare=gpu* --dry-run", 1, "cannot take its ignore_nodes from this --input", "no wildcard")
	// On a silent node this needs no input, so its lack is no reason to refuse.
	o.policy("either", "roll", `steps: [{name: cordon, agent: cordon, when: "lease.stale || fence.inputs['force'] == 'true'"}]`)
	o.run("fence roll1 --policy either", 2, "add --yes")
	o.run("cancel --policy something-else", 1, `there is no FencePolicy "something-else"; the cluster has`)
	o.run("fence roll1 --policy tune --input drain=true --yes", 1, "another --input")
	waiter := o.start("fence -l " + labtest.PoolLabel + "=roll --policy tune --input drain=false --wait")
	waiter.awaitText("roll5 already has this request")

	var served []string
	nextTurn := func() string {
		o.until("status --all", "settle needs approval")
		fences := decode[command.Cluster](o, "status").Fences
		fences = slices.DeleteFunc(fences, func(f incident.Summary) bool { return f.Plan != "tune" || f.Reason != api.ReasonApproval })
		if len(fences) != 1 {
			t.Fatalf("not one at a time: %+v", fences)
		}
		served = append(served, fences[0].Node)
		return fences[0].Node
	}
	for range 2 {
		o.run("approve --yes "+nextTurn(), 0, "approved: settle")
	}
	third := nextTurn()
	o.run("status", 0, "tune is at work on "+third)
	queued := all[slices.IndexFunc(all, func(n *labtest.Node) bool { return !slices.Contains(served, n.Name()) })].Name()
	o.until("why "+queued, "waits for its turn: Held (Repairs)")
	waiter.awaitText(queued + " Held (Repairs) at cordon: it waits for its turn")
	o.run("cancel "+nodes+" --policy tune", 0, "Nothing to cancel on", "cancelled; nothing was changed")
	if out := waiter.end(1, "2 of 5 succeeded"); strings.Count(unwrapped(out), queued+" Held (Repairs)") != 1 {
		t.Errorf("want one line on the wait of %s, however many turns go by:\n%s", queued, out)
	}

	for _, n := range all {
		f := n.Fence("end", func(f *api.NodeFence) bool { return f.Status.EndedAt != nil })
		turn := slices.Index(served, n.Name())
		if done := turn == 0 || turn == 1; done != (f.Status.Outcome == api.OutcomeRecovered) || labtest.Step(t, f, "cordon").Changed != (turn >= 0) {
			t.Errorf("%s had turn %d, and ended as %+v", n.Name(), turn, f.Status)
		}
		n.WantUnmarked()
	}
}

func TestCancelLiftsAHoldAndAnInterruptCancelsNothing(t *testing.T) {
	o := shared(t)
	n := o.Add("hold1")
	o.policy("park", "hold1", "steps: [{name: cordon, agent: cordon, approval: true}]")
	o.run("fence hold1 --policy park --hold --yes --wait --timeout 1ms", 1, "not over within", "kubectl nodefence cancel hold1 --policy park")
	waiter := o.start("fence hold1 --policy park --hold --wait")
	waiter.awaitText("needs approval")
	must(t, waiter.Process.Signal(os.Interrupt))
	waiter.end(130, "still stand")

	o.show("retry hold1", 1, "no fence with a step that has failed")
	o.show("approve hold1", 2, "add --yes")
	o.run("approve hold1 --yes", 0)
	if report := decode[command.FenceReport](o, "fence hold1 --policy park --hold --wait"); report.Fences[0].Reason != api.ReasonHold || !n.Now().Spec.Unschedulable {
		t.Fatalf("not held: %+v", report)
	}
	o.show("why hold1", 0, "kubectl nodefence cancel hold1")
	o.run("cancel --policy park", 0, "cancelled")
	n.Says("everything is put back")
	n.WantUnmarked()
	o.show("cancel hold1", 0, "Nothing to cancel")
	o.show("approve hold1", 1, "no fence under way")
	o.golden("hold")
}

func TestWaitDoesNotQueueForEverBehindAHold(t *testing.T) {
	o := shared(t)
	for _, node := range lab.Numbered("queue", 2) {
		node.Labels = map[string]string{labtest.PoolLabel: "queue"}
		o.AddWith(node)
	}
	o.policy("queue", "queue", "steps: [{name: cordon, agent: cordon}]")
	o.run("fence queue1 queue2 --policy queue --hold --yes --wait", 1, "waiting behind a fence that is held")
}

func TestRetryGoesOnOnceTheLoginIsMended(t *testing.T) {
	o := shared(t)
	n := o.Add("login1")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}, Password: "wrong"})
	o.run("fence login1 --yes --wait", 1, "GaveUp", "kubectl nodefence retry login1")
	o.run("confirm login1 --yes", 1, "login1 is heartbeating")
	bmc, err := n.Redfish()
	must(t, err)
	bmc.SetLogin(bmc.Params()["username"], "wrong")
	o.run("retry login1", 2, "would lose power", "add --yes")
	n.WantActions()
	o.run("retry login1 --yes", 0, "retried: power")
	n.Phase(api.PhaseRecovered)
	n.WantActions("off", "on")
}
