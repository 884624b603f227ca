package situation

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/pause"
)

// OfFence is one fence during one decision.
type OfFence struct {
	fence.Fence
	*OfNode
	Stored *api.NodeFence
	// revisions holds, by step, the task revisions that cannot change within a decision.
	revisions map[string]string
}

// Load makes a working copy of a fence, unless it is closed. The fence need not be one of the node's yet.
func (n *OfNode) Load(stored *api.NodeFence) *OfFence {
	f := &OfFence{Fence: fence.Of(stored), OfNode: n, Stored: stored}
	if !f.Closed() {
		f.NodeFence, f.revisions = workingCopy(stored), map[string]string{}
	}
	return f
}

// Active reports whether the fence had anything left to do when the decision began.
func (f *OfFence) Active() bool { return f.NodeFence != f.Stored }

// Managed reports whether the fence may be worked on: nothing is done that deleting it could strand.
func (f *OfFence) Managed() bool {
	return f.Active() && (slices.Contains(f.Finalizers, api.Finalizer) || f.DeletionTimestamp != nil)
}

// State returns the fence's.
func (f *OfFence) State() fence.State { return f.StateOn(f.Node) }

// workingCopy copies what a decision changes in place. Everything else it only ever replaces.
func workingCopy(stored *api.NodeFence) *api.NodeFence {
	f := *stored
	f.Status.Conditions, f.Status.Confirmation = slices.Clone(f.Status.Conditions), f.Status.Confirmation.DeepCopy()
	f.Status.Steps, f.Status.Waits = slices.Clone(f.Status.Steps), slices.Clone(f.Status.Waits)
	for i := range f.Status.Steps {
		s := &f.Status.Steps[i]
		s.Open, s.Attempts = slices.Clone(s.Open), slices.Clone(s.Attempts)
	}
	return &f
}

// NodeGone reports whether the fence's Node has been deleted.
func (f *OfFence) NodeGone() bool { return f.Outlived(f.Node) }

// CurrentPlan returns the fence's plan as it is now, or nil.
func (f *OfFence) CurrentPlan() *plan.Plan {
	for _, p := range f.Plans {
		if p.Kind == f.Status.Plan.Kind && p.Name == f.Status.Plan.Name {
			return p
		}
	}
	return nil
}

// WouldBeDry reports whether the fence would only probe under that plan.
func (f *OfFence) WouldBeDry(p *plan.Plan) bool {
	return p.DryRun || f.Spec.DryRun || f.Spec.Check || f.Settings.DryRun
}

// NextRelease returns the release that the fence is heading for, or nil.
func (f *OfFence) NextRelease() *fence.Step {
	var failed *fence.Step
	for _, s := range f.Remaining() {
		switch {
		case s.Effect != api.EffectRelease || fence.Done(s) || !f.InPlay(s) || f.RuledOut(s):
		case fence.Unfinished(s) && (failed == nil || s.FallbackFor == failed.Name):
			return s
		case failed == nil && !s.Optional:
			failed = s
		}
	}
	return failed
}

// Confirmed reports whether a person's word counts now: the node must bear it out by its silence.
func (f *OfFence) Confirmed() bool {
	c := f.Status.Confirmation
	return c != nil && c.State == api.ConfirmationStanding && !f.Dry() && f.Silent() && !f.Keeper.Heard
}

// proven is the CEL variable fence.proven.
func (f *OfFence) proven() bool {
	unproven := func(s *fence.Step) bool {
		return fence.Proves(s) && f.InPlay(s) && (fence.Unfinished(s) || f.Blocks(s))
	}
	return f.Status.Proof != "" || f.Confirmed() ||
		!f.Dry() && f.Any(func(s *fence.Step) bool { return fence.Proves(s) && s.State == api.StepSucceeded }) && !f.Any(unproven)
}

// PausedBecause returns why nothing may be changed on the node, or "".
func (f *OfFence) PausedBecause() string {
	note, nodePaused := f.Node.Paused()
	switch present := f.CurrentPlan(); {
	case f.Settings.Paused != "":
		return f.Settings.Paused
	case nodePaused:
		return "the node is paused (" + pause.Brief(note) + "): " + f.Command("resume")
	case f.Settings.DryRun || present != nil && present.DryRun:
		return "a dry run was switched on in mid-fence: switch it off to go on"
	}
	return ""
}

// Holding reports whether spec.hold is in force. A cancel lifts it, and a delete does not.
func (f *OfFence) Holding() bool {
	return f.Spec.Hold && !f.Spec.Cancel && !f.Ended() && !f.Recovering() && !f.Spec.Check && !f.Dry() && !f.NodeGone()
}

// StillOff reports whether no fence has switched the machine on since this one left it off.
func (f *OfFence) StillOff() bool {
	return f.LeftOff() && f.TakesBack() == "" && !slices.ContainsFunc(f.Working, func(other *OfFence) bool {
		return !other.Ended() && !other.Returned() && other.Any(func(s *fence.Step) bool { return other.SwitchesOn(s) && s.State == api.StepSucceeded })
	})
}

// Owns reports whether the fence will take the mark back, or left it on purpose, by a recovery step.
func (f *OfFence) Owns(mark facts.Mark) bool {
	return f.Holder() == mark.Fence && !f.NodeGone() &&
		(!f.Closed() || f.Any(func(s *fence.Step) bool { return s.Stage == api.StageRecovery && s.Changed && s.Agent == mark.Agent }))
}

// LastCheck returns the node's last check by the fence's plan.
func (f *OfFence) LastCheck() checks.Result { return f.Checks.Of(f.Status.NodeUID, f.Status.Plan.Name) }

// AttemptOf returns the attempt of a step's current Job, or nil.
func (f *OfFence) AttemptOf(s *fence.Step) *attemptapi.FenceAttempt {
	if job := fence.CurrentJob(s); job != nil {
		return f.Attempts[job.Name]
	}
	return nil
}

// JobProblem returns why a step's current Job cannot start, or "".
func (f *OfFence) JobProblem(s *fence.Step) string {
	if job := fence.CurrentJob(s); job != nil {
		return f.Jobs[job.Name].Problem
	}
	return ""
}

// ResumeWindow is how long a power step that gave up goes on by itself. Later, a person may have hands in the machine.
const ResumeWindow = 10 * time.Minute

// Overdue reports whether a power step has stopped going on by itself.
func (f *OfFence) Overdue(s *fence.Step) bool {
	until := f.GoesOnUntil(s)
	return !until.IsZero() && f.Timers.Reached(until)
}

// GoesOnUntil returns when that is, or zero. A step without a date counts from its give-up.
func (f *OfFence) GoesOnUntil(s *fence.Step) time.Time {
	switch {
	case s.Until != nil:
		return s.Until.Time
	case s.State == api.StepFailed && f.SwitchesPower(s):
		return s.FinishedAt.Add(ResumeWindow)
	}
	return time.Time{}
}

// After returns the time after a wait, as a status stores it.
func (f *OfFence) After(wait time.Duration) *metav1.Time {
	return new(metav1.NewTime(f.Now.Add(wait).Truncate(time.Second)))
}
