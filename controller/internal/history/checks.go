package history

import (
	"slices"
	"strconv"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/evidence"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// Checks returns the node's record with the results of the checks that have ended, and without those whose Node or plan
// is gone.
func Checks(n *situation.OfNode) (record checks.Node, changed bool) {
	record = slices.DeleteFunc(slices.Clone(n.Checks), func(r checks.Result) bool { return n.Node == nil || r.NodeUID != n.Node.UID || !n.UsesPlan(r.Plan) })
	changed = len(record) != len(n.Checks)
	for _, f := range n.Working {
		if f.Status.Plan == nil || f.NodeGone() || !n.UsesPlan(f.Status.Plan.Name) {
			continue
		}
		last := record.Of(f.Status.NodeUID, f.Status.Plan.Name)
		wrong := f.First(func(s *fence.Step) bool {
			return s.WrongDevice && s.State == api.StepFailed && s.FinishedAt != nil && s.FinishedAt.After(last.At) && (s.Changed || !slices.Contains(last.WrongDevices, f.Device(s)))
		})
		switch outcome := f.Status.Outcome; {
		case (outcome == api.OutcomeCheckPassed || outcome == api.OutcomeCheckFailed) && f.Status.EndedAt.After(last.At):
			record, changed = record.With(result(f, last), ofSteps(f, f.Device, succeeded)), true
		case !f.Spec.Check && wrong != nil:
			// A fence has found out what a check is there for.
			record, changed = record.With(checks.Result{
				Plan: f.Status.Plan.Name, NodeUID: f.Status.NodeUID, Revision: last.Revision, At: wrong.FinishedAt.UTC(), Failures: 1,
				Failure: text.Line(wrong.Name+": "+wrong.Message, longestFailure), WrongDevices: slices.Concat(last.WrongDevices, ofSteps(f, f.Device, func(s *fence.Step) bool { return s.WrongDevice })),
				CutOthers: cutOthers(f),
			}, nil), true
		}
	}
	return record, changed
}

func result(f *situation.OfFence, last checks.Result) checks.Result {
	r := checks.Result{Plan: f.Status.Plan.Name, NodeUID: f.Status.NodeUID, Revision: f.Status.Checked, At: f.Status.EndedAt.UTC(), Boot: bootOf(f.OfNode)}
	r.SeenOn = ofSteps(f, func(s *fence.Step) string { return s.SeenOn }, succeeded)
	if f.Status.Outcome == api.OutcomeCheckPassed {
		r.Logins = logins(f, succeeded)
		r.Unverified = checks.Unverified(f.Status.Steps)
		return r
	}
	if r.Failure, r.Failures = text.Line(f.Status.Message, longestFailure), 1; last.Revision == r.Revision {
		r.Failures += last.Failures
	}
	r.CutOthers = cutOthers(f)
	refused := func(s *fence.Step) bool { return s.Refusals > 0 }
	r.Refused, r.Logins, r.MissingSecret = f.Any(refused), logins(f, refused), f.Any(func(s *fence.Step) bool { return s.MissingSecret })
	r.WrongDevices = ofSteps(f, f.Device, func(s *fence.Step) bool {
		return s.WrongDevice || s.State == api.StepFailed && evidence.Of{OfFence: f}.Distrusts(s)
	})
	return r
}

func succeeded(s *fence.Step) bool { return s.State == api.StepSucceeded }

// cutOthers returns the revisions of the steps that have just been caught, or were before and have not been cleared.
func cutOthers(f *situation.OfFence) []string {
	return ofSteps(f, f.TaskRevision, func(s *fence.Step) bool {
		return s.WrongDevice && s.Changed || s.State != api.StepSucceeded && evidence.Of{OfFence: f}.CutAnother(s)
	})
}

func logins(f *situation.OfFence, which func(*fence.Step) bool) []string {
	return ofSteps(f, func(s *fence.Step) string {
		if login := f.World.Login(s.Agent, f.Source(s)); login != "" {
			return situation.Digest(8, s.Agent, login)
		}
		return ""
	}, which)
}

// ofSteps returns a value of each of some steps, where it has one.
func ofSteps(f *situation.OfFence, value func(*fence.Step) string, which func(*fence.Step) bool) (found []string) {
	for _, s := range f.Steps(which) {
		if v := value(s); v != "" {
			found = append(found, v)
		}
	}
	return found
}

// bootOf changes when a new check could see the node's devices anew.
func bootOf(n *situation.OfNode) string {
	return situation.Digest(6, n.Heartbeat.Boot(), strconv.FormatBool(n.OwnUUID))
}
