package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Verdict is the answer in one word.
type Verdict string

// The verdicts.
const (
	NoSuchNode     Verdict = "NoSuchNode"
	NoController   Verdict = "NoController"
	Cancelled      Verdict = "Cancelled"
	LostMarks      Verdict = "LostMarks"
	Stalled        Verdict = "Stalled"
	UnderWay       Verdict = "UnderWay"
	Excluded       Verdict = "Excluded"
	Firing         Verdict = "Firing"
	WrongNamespace Verdict = "WrongNamespace"
	BrokenConfig   Verdict = "BrokenConfig"
	NoConfig       Verdict = "NoConfig"
	TriggerError   Verdict = "TriggerError"
	TriggerUnknown Verdict = "TriggerUnknown"
	Paused         Verdict = "Paused"
	Exempt         Verdict = "Exempt"
	NoTrigger      Verdict = "NoTrigger"
	TriggerFalse   Verdict = "TriggerFalse"
)

// explanations are tried in order. The first that applies gives the verdict, and the last always does.
var explanations = []func(*inquiry) bool{
	noSuchNode, noController, fenceUnderWay, excluded, firing, wrongNamespace, brokenConfig, noConfig,
	triggerError, triggerUnknown, paused, exempt, noTrigger, triggerFalse,
}

func (q *inquiry) conclude(verdict Verdict, summary string, next ...cluster.Next) bool {
	q.Verdict, q.Summary, q.Next = verdict, console.Clean(summary), next
	return true
}

func (q *inquiry) notFenced(verdict Verdict, because string, next ...cluster.Next) bool {
	return q.conclude(verdict, fmt.Sprintf("%s is not being fenced: %s.", q.Node, because), next...)
}

func (q *inquiry) edit(purpose, kind, name string) cluster.Next {
	if kind == plan.KindPolicy {
		return q.s.Kube.NextKubectl(purpose, "edit", "fencepolicy", name)
	}
	return q.s.Kube.NextEdit(purpose, name)
}

// byHand asks for a fence by the node's best plan.
func (q *inquiry) byHand() cluster.Next {
	const purpose = "Fence it all the same"
	if best, _ := q.s.Choose(q.node, api.NodeFenceSpec{}); best != nil {
		return q.s.Kube.Next(purpose, "fence", q.Node)
	}
	return q.s.Kube.Next(purpose, "fence", q.Node, "--policy", q.Plans[0].Name)
}

// trigger returns the best plan whose trigger is so.
func (q *inquiry) trigger(is func(*Trigger) bool) *Plan {
	if i := slices.IndexFunc(q.Plans, func(p Plan) bool { return p.Trigger != nil && is(p.Trigger) }); i >= 0 {
		return &q.Plans[i]
	}
	return nil
}

func noSuchNode(q *inquiry) bool {
	_, err := q.s.Node(q.Node)
	return err != nil && q.notFenced(NoSuchNode, err.Error(), q.s.Kube.NextKubectl("List the nodes", "get", "nodes"))
}

func noController(q *inquiry) bool {
	return !q.Controller.Running && q.notFenced(NoController, "no controller is running", q.Controller.Next(q.s.Kube, "why", q.Node)...)
}

// foremost is the fence under way that says most about the node.
func (q *inquiry) foremost() *api.NodeFence {
	live := func(f *api.NodeFence) bool {
		return !fence.Of(f).Cancelled() && f.Status.Reason != api.ReasonOtherFence
	}
	return cmp.Or(
		lists.Last(q.underWay, func(f *api.NodeFence) bool { return live(f) && !fence.Of(f).Dry() }),
		lists.Last(q.underWay, live),
		lists.Last(q.underWay, func(f *api.NodeFence) bool { return fence.Of(f).TakesBack() == "" }),
		q.underWay[len(q.underWay)-1],
	)
}

func fenceUnderWay(q *inquiry) bool {
	if len(q.underWay) == 0 {
		return false
	}
	f := q.foremost()
	state := incident.Summarize(f).State()
	switch held := f.Status.Reason == api.ReasonPaused || f.Status.Reason == api.ReasonOtherFence; {
	case fence.Of(f).TakesBack() != "":
		return q.notFenced(LostMarks, fmt.Sprintf("the fence %s is gone, and the marks that it left on the Node are taken back once that is safe", fence.Of(f).TakesBack()), q.s.Next(f)...)
	case fence.Of(f).Stalled() && held && fence.Of(f).AtOn():
		return q.conclude(Stalled, fmt.Sprintf("%s is not switched on for now: %s.", q.Node, f.Status.Message), q.s.Next(f)...)
	case fence.Of(f).Stalled() && f.Status.Reason == api.ReasonAwaitingNode && fence.Of(f).ProvenOff():
		return q.conclude(Stalled, fmt.Sprintf("%s was switched off or found off, has not come back, and needs a person: %s.", q.Node, state), q.s.Next(f)...)
	case fence.Of(f).Stalled() && slices.Contains([]string{api.ReasonBudget, api.ReasonRepairs, api.ReasonOtherFence}, f.Status.Reason):
		return q.conclude(Stalled, fmt.Sprintf("The fence of %s waits for its turn: %s.", q.Node, state), q.s.Next(f)...)
	case f.Status.Reason == api.ReasonManual:
		return q.conclude(Stalled, fmt.Sprintf("The fence of %s waits for a person to switch its machine off: %s.", q.Node, state), q.s.Next(f)...)
	case f.Status.Phase == api.PhaseGaveUp && q.replaced(f) && !fence.Of(f).AtOn():
		return q.conclude(Stalled, fmt.Sprintf("The fence of %s cannot go on by itself, and its plan no longer applies: %s.", q.Node, state),
			q.s.Kube.Next("Give it up", "cancel", q.Node), q.s.Kube.Next("Then fence the node by its present plan", "fence", q.Node))
	case fence.Of(f).Stalled():
		return q.conclude(Stalled, fmt.Sprintf("The fence of %s cannot go on by itself: %s.", q.Node, state), q.s.Next(f)...)
	case fence.Of(f).Cancelled() && fence.Of(f).AtOn():
		return q.notFenced(Cancelled, "its fence was cancelled, and is switching it on again", q.s.Next(f)...)
	case fence.Of(f).Cancelled() && f.Status.RecoveringAt == nil && len(q.Plans) > 0:
		return q.notFenced(Cancelled, "its fence was cancelled", q.byHand())
	case fence.Of(f).Dry():
		return q.conclude(UnderWay, fmt.Sprintf("%s is in a dry run, which changes nothing: %s.", q.Node, state), q.s.Next(f)...)
	case len(q.Blockers) > 0:
		return q.conclude(UnderWay, fmt.Sprintf("%s is suspected, but as things are its fence will be blocked: %s.", q.Node, q.Blockers[0].Message), q.pastBlockers()...)
	case f.Status.Reason == api.ReasonPatience:
		return q.conclude(UnderWay, fmt.Sprintf("%s may yet come back by itself, so it is not cut off before the patience is over: %s.", q.Node, state), q.s.Next(f)...)
	}
	return q.conclude(UnderWay, fmt.Sprintf("%s has a fence under way: %s.", q.Node, state), q.s.Next(f)...)
}

// replaced reports whether the node has another plan in place of the one that the fence keeps to.
func (q *inquiry) replaced(f *api.NodeFence) bool {
	return slices.ContainsFunc(q.Plans, func(p Plan) bool { return p.Releases }) &&
		!slices.ContainsFunc(q.Plans, func(p Plan) bool { return p.Name == incident.PlanName(f) })
}

func excluded(q *inquiry) bool {
	return q.compiled.Excluded != "" && q.notFenced(Excluded, q.compiled.Excluded, q.edit("Change roles", plan.KindConfigMap, config.ClusterConfigName))
}

// pastBlockers answers the guards that a fence has yet to meet.
func (q *inquiry) pastBlockers() []cluster.Next {
	if lift := q.s.Unpause(q.node); len(lift) > 0 {
		return lift
	}
	return []cluster.Next{q.s.Kube.Next("See the guards, and the other fences", "status")}
}

func firing(q *inquiry) bool {
	if q.firing == nil {
		return false
	}
	is := "is true as seen from here"
	if q.trigger(func(t *Trigger) bool { return t.Value == ValueTrue }) == nil && q.s.Hearing(q.node).Silent {
		is = "counts as true, as the node's keeper is silent"
	}
	conclude := func(outlook string, next ...cluster.Next) bool {
		return q.conclude(Firing, fmt.Sprintf("The trigger of %s %s, %s.", q.firing.Name, is, outlook), next...)
	}
	follow := q.s.Kube.Next("Follow it", "status", q.Node, "-w")
	switch failing := q.Coverage == coverage.MissingSecret || q.Coverage == coverage.CheckFailed || q.Coverage == coverage.NotArmed; {
	case q.s.Settings.DryRun:
		return conclude("but the cluster is in a dry run, so nothing will be done to "+q.Node, q.edit("To fence in earnest, take dry_run out", plan.KindConfigMap, config.ClusterConfigName))
	case q.firing.DryRun:
		return conclude("but that plan is a dry run, so nothing will be done to "+q.Node, q.edit("To fence in earnest, switch its dry run off", q.firing.Kind, q.firing.Name))
	case len(q.Blockers) > 0:
		return conclude(fmt.Sprintf("but a fence of %s would be blocked: %s", q.Node, q.Blockers[0].Message), q.pastBlockers()...)
	case failing && q.covered.Plan == q.firing.Name:
		return conclude(fmt.Sprintf("but a fence of %s may fail: %s", q.Node, q.Cause), q.s.Mend(q.node, q.covered)...)
	}
	waits := "its grace period"
	if incident.PatienceOf(q.firing, q.node, q.s.Settings) != nil {
		waits += " and any patience"
	}
	return conclude(fmt.Sprintf("so a fence of %s can begin, if it stays true through %s", q.Node, waits),
		cluster.Next{Purpose: "If no NodeFence appears, compare the clocks, and read the controller's log", Command: q.Controller.Logs(q.s.Kube)}, follow)
}

func wrongNamespace(q *inquiry) bool {
	if len(q.misplaced) == 0 || q.Coverage != coverage.Unprotected && q.Coverage != coverage.Broken {
		return false
	}
	return q.notFenced(WrongNamespace, fmt.Sprintf("the %s %s is in the wrong namespace", q.misplaced[0].Kind, q.misplaced[0].Object),
		q.s.Kube.Next("List all that is misplaced", "lint"),
		q.s.Kube.NextKubectl("Take metadata.namespace out of its files, and apply them where nodefence reads", "apply", "-n", q.s.Namespace, "-f", "FILE"))
}

func brokenConfig(q *inquiry) bool {
	// One that ranks below a sound plan holds back only what ranks lower still.
	holdsBack := q.trigger(func(t *Trigger) bool { return t.Value == ValueTrue && t.Exempt == "" }) != nil
	i := slices.IndexFunc(q.Plans, func(p Plan) bool { return p.Broken })
	if i < 0 || q.Coverage != coverage.Broken && !holdsBack {
		return false
	}
	kind, name := q.Plans[i].Kind, q.Plans[i].Name
	because := fmt.Sprintf("the %s %s is broken, and no plan runs in its place", kind, name)
	if errs := q.compiled.Problems.Errors(); len(errs) > 0 && errs[0].Kind == plan.KindConfigMap {
		kind, name = errs[0].Kind, errs[0].Object
	}
	return q.notFenced(BrokenConfig, because, q.edit("Mend it", kind, name))
}

func noConfig(q *inquiry) bool {
	if len(q.Plans) > 0 {
		return false
	}
	own := config.NodeConfigPrefix + q.Node
	if q.s.ConfigMap(own) != nil {
		return q.notFenced(NoConfig, fmt.Sprintf("the ConfigMap %s lists no method", own), q.edit("Add one to power_management", plan.KindConfigMap, own))
	}
	var next []cluster.Next
	if len(q.s.Policies()) > 0 {
		next = append(next, q.s.Kube.NextKubectl("Compare its labels with the policies' selectors", "get", "node", q.Node, "--show-labels"))
	}
	return q.notFenced(NoConfig, fmt.Sprintf("no FencePolicy selects it, and there is no ConfigMap %s in the namespace %s", own, q.s.Namespace),
		append(next, q.s.Kube.Next("Write one of them, and try it before you apply it", "plan", q.Node, "-f", "FILE"))...)
}

func triggerError(q *inquiry) bool {
	p := q.trigger(func(t *Trigger) bool { return t.Value == ValueError && t.Exempt == "" })
	return p != nil && q.notFenced(TriggerError, fmt.Sprintf("the trigger of %s cannot be evaluated, which blocks the plans below it too", p.Name),
		q.edit("Mend the trigger, or what it reads", p.Kind, p.Name))
}

func triggerUnknown(q *inquiry) bool {
	p := q.trigger(func(t *Trigger) bool { return t.Value == ValueUnknown })
	return p != nil && q.conclude(TriggerUnknown, fmt.Sprintf("%s has no fence, and the trigger of %s cannot be judged: %s.", q.Node, p.Name, p.Trigger.Error),
		q.s.Kube.NextKubectl("See your rights", "auth", "can-i", "--list"))
}

func paused(q *inquiry) bool {
	lift, what := q.s.Unpause(q.node), "the node"
	if q.s.Settings.Paused != "" {
		what = "the cluster"
	}
	if q.Lease.Stale {
		what = "it is silent, but " + what
	}
	return len(lift) > 0 && q.notFenced(Paused, what+" is paused", lift...)
}

func exempt(q *inquiry) bool {
	p := q.trigger(func(t *Trigger) bool { return t.Exempt != "" })
	if p == nil {
		return false
	}
	var next []cluster.Next
	if q.Coverage == coverage.Exempt {
		next = q.s.Mend(q.node, q.covered)
	}
	return q.notFenced(Exempt, p.Trigger.Exempt+", so triggers leave it alone", append(next, q.byHand())...)
}

func noTrigger(q *inquiry) bool {
	return q.trigger(func(*Trigger) bool { return true }) == nil && q.notFenced(NoTrigger, "its plans run only on request", q.byHand())
}

func triggerFalse(q *inquiry) bool {
	switch mend := q.s.Mend(q.node, q.covered); {
	case q.Coverage == coverage.MissingSecret:
		return q.notFenced(TriggerFalse, "no trigger is true. A Secret is missing, so a fence would fail", mend...)
	case q.Coverage == coverage.NoQuorum:
		return q.notFenced(TriggerFalse, "no trigger is true. The quorum guard would never let it be switched off", mend...)
	case q.Coverage == coverage.NotArmed && !q.s.Records.Hidden:
		return q.notFenced(TriggerFalse, "no trigger is true. Its watchdog is not armed, so it could give no proof", mend...)
	case q.LastCheck.Failed() && len(q.Problems.Errors()) == 0:
		return q.notFenced(TriggerFalse, "no trigger is true. Its last check failed, so a fence may fail too", mend...)
	}
	next := []cluster.Next{q.byHand()}
	if len(q.Problems.Errors()) > 0 {
		next = append(next, q.s.Kube.Next("A fence would fail as things are; see what to mend", "lint"))
	} else if q.Ready && q.Coverage != coverage.Unprotected && q.Coverage != coverage.Manual {
		next = append(next, q.s.Kube.Next("Prove that its devices would answer", "check", q.Node))
	}
	return q.notFenced(TriggerFalse, "no trigger is true", next...)
}
