package coverage

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// LastWord returns a plan's last check, unless a fence has failed with one of its devices since. A confirm or a fallback
// gets the fence past such a device, and mends nothing.
func LastWord(nodeUID, plan string, check checks.Result, fences []*api.NodeFence) checks.Result {
	own := func(f *api.NodeFence) bool {
		return f.Status.NodeUID == nodeUID && f.Status.Plan != nil && f.Status.Plan.Name == plan && fence.Of(f).Real()
	}
	for _, f := range fences {
		if !own(f) {
			continue
		}
		if r := gaveUp(fence.Of(f)); r.Failure != "" {
			return r
		}
		for _, s := range fence.Of(f).Steps(fence.Checkable) {
			r := deviceFailure(fence.Of(f), s)
			workedSince := func(later *api.NodeFence) bool {
				used := fence.Of(later).Step(s.Name)
				return own(later) && used != nil && used.State == api.StepSucceeded && used.FinishedAt != nil && used.FinishedAt.After(r.At)
			}
			if r.Failure != "" && r.At.After(check.At) && !slices.ContainsFunc(fences, workedSince) {
				check = r
			}
		}
	}
	return check
}

// gaveUp returns the failure at which a fence stands, short of its release. No check outweighs that.
func gaveUp(f fence.Fence) checks.Result {
	s := f.StepAtHand()
	if f.Status.Phase != api.PhaseGaveUp || s == nil || !f.AwaitsRelease() {
		return checks.Result{}
	}
	return failure(f, s, s.Message, timeOf(s.FinishedAt))
}

// deviceFailure passes over an error that the fence might yet have outlasted.
func deviceFailure(f fence.Fence, s *fence.Step) checks.Result {
	released := f.Status.ReleasedAt != nil
	if s.State == api.StepSucceeded || s.State != api.StepFailed && s.Failures <= s.Retries && s.Refusals == 0 && !released {
		return checks.Result{}
	}
	var message string
	var at time.Time
	if n := len(s.Attempts); n > 0 && s.Failures > 0 {
		message, at = s.Attempts[n-1].Message, timeOf(s.Attempts[n-1].FinishedAt)
	}
	if s.State == api.StepFailed {
		message, at = s.Message, timeOf(s.FinishedAt)
	}
	if s.ProbeError != "" {
		at = facts.Later(at, timeOf(f.Status.ReleasedAt))
	}
	if message = cmp.Or(s.ProbeError, message); message == "" {
		return checks.Result{}
	}
	return failure(f, s, message, at)
}

func failure(f fence.Fence, s *fence.Step, message string, at time.Time) checks.Result {
	r := checks.Result{NodeUID: f.Status.NodeUID, Fence: f.Name, At: at, Failure: s.Name + ": " + message, MissingSecret: s.MissingSecret, Refused: s.Refusals > 0}
	if p := f.Status.Plan; p != nil {
		r.Plan = p.Name
	}
	return r
}

func timeOf(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
