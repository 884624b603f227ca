package incident

import (
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// PrintNext ends a page with them.
func PrintNext(p console.Page, next []cluster.Next) {
	if len(next) > 0 {
		p.Blank()
	}
	for _, n := range next {
		p.Textf("%s:", n.Purpose)
		p.Command("  ", n.Command)
	}
}

// Confirm returns that command, if the fence has workloads to release.
func Confirm(kube *cluster.Connection, f *api.NodeFence) []cluster.Next {
	if !fence.Of(f).AwaitsRelease() {
		return nil
	}
	return []cluster.Next{kube.Next("If you have made sure that the machine is off, release its workloads", "confirm", f.Spec.NodeName)}
}

// NextFor returns the commands that answer a fence's status.reason, the likeliest last.
func NextFor(kube *cluster.Connection, f *api.NodeFence) []cluster.Next {
	node := f.Spec.NodeName
	on := func(verb, purpose string) cluster.Next { return kube.Next(purpose, verb, node) }
	confirm := Confirm(kube, f)
	others := kube.Next("See the guards, and the other fences", "status")
	follow := kube.Next("Follow it", "status", node, "-w")
	switch f.Status.Reason {
	case api.ReasonApproval:
		return []cluster.Next{on("approve", "Let the step run")}
	case api.ReasonManual:
		return []cluster.Next{on("confirm", "Switch the machine off. Once you have seen that it is, release its workloads")}
	case api.ReasonFlap:
		return []cluster.Next{on("approve", "Once you know why the node keeps failing, let this fence go on")}
	case api.ReasonHold:
		return []cluster.Next{on("cancel", "Lift the hold, and put everything back")}
	case api.ReasonPatience:
		if !fence.Of(f).Dry() {
			return []cluster.Next{on("fence", "If you know that it will not come back, fence it now"), on("pause", "If it is down on purpose, keep it from being fenced"), follow}
		}
	case api.ReasonAwaitingNode:
		if fence.Of(f).Stalled() {
			return forAbsentNode(kube, f)
		}
	case api.ReasonPaused:
		if fence.Of(f).Cancelled() || fence.Of(f).AtOn() {
			return []cluster.Next{others}
		}
		return []cluster.Next{on("cancel", "It goes on when what blocks it ends. To give it up instead")}
	case api.ReasonBudget, api.ReasonRepairs, api.ReasonOtherFence:
		return []cluster.Next{others}
	case api.ReasonStorm:
		return append(confirm, others, kube.NextEdit("If the nodes really are down, raise storm_threshold", config.ClusterConfigName))
	case api.ReasonQuorum:
		return append(confirm, kube.NextKubectl("Bring another member back; see which are down", "get", "nodes"))
	case api.ReasonBrokenConfig:
		return append(confirm, kube.Next("Find the error; the fence goes on once it is mended", "lint"))
	case api.ReasonCannotStart:
		return []cluster.Next{kube.NextKubectl("See what keeps the Job's pod from starting", "describe", "jobs,pods", "-n", kube.Namespace())}
	case api.ReasonNoProof:
		if fence.Of(f).Any(func(s *fence.Step) bool { return s.Refused }) {
			return append(confirm, on("retry", "Once the device's login is mended, ask it again"))
		}
		if s := fence.Of(f).StepAtHand(); f.Spec.Hold && s != nil && s.Effect == api.EffectStop {
			return append(confirm, on("cancel", "Or give the hold up"))
		}
		return append([]cluster.Next{on("check", "Ask the devices")}, confirm...)
	case api.ReasonStepFailed, api.ReasonUndoBlocked:
		if s := fence.Of(f).StepAtHand(); s != nil && s.Resumes && s.Until != nil && time.Now().After(s.Until.Time) {
			return append(confirm, on("retry", "Once the device answers and nobody is at work on the machine, let the step run"))
		}
		return append(confirm, on("retry", "Once the cause is mended, try the step again"))
	case api.ReasonWrongDevice:
		return []cluster.Next{on("plan", "See which device was used, and switch that machine on again"), on("retry", "Once the address is mended, try again")}
	case api.ReasonRetrying:
		return append(confirm, on("retry", "It tries again by itself. To do so now"))
	}
	if !UnderWay(f) {
		return nil
	}
	return []cluster.Next{follow}
}

// forAbsentNode answers a wait for a node that will not come back, or get well, by itself.
func forAbsentNode(kube *cluster.Connection, f *api.NodeFence) []cluster.Next {
	node := f.Spec.NodeName
	if !fence.Of(f).ProvenOff() {
		return []cluster.Next{kube.NextKubectl("See why the node is not well", "describe", "node", node)}
	}
	return []cluster.Next{
		kube.Next("If you can, switch it on yourself, and see the rest put back", "status", node, "-w"),
		kube.NextKubectl("If the machine is off and will never return, delete its Node", "delete", "node", node),
	}
}
