package conformance

import (
	"context"
	"fmt"

	"github.com/nodefence/nodefence/sdk"
)

// checkAction takes an action through every check, and says whether it succeeded.
func (s *suite) checkAction(ctx context.Context, a sdk.Action) (bool, error) {
	reading, err := s.checkReadOnly(ctx, request{action: a})
	if err != nil {
		return false, err
	}
	if err := s.checkOutages(ctx, a); err != nil {
		return false, err
	}
	refused, err := s.watch(ctx, a, func() reply { return s.settle(ctx, a, false) })
	if err != nil {
		return false, err
	}
	s.judgeRefusal(a, refused)
	first, err := s.watch(ctx, a, func() reply { return s.settle(ctx, a, true) })
	if err != nil {
		return false, err
	}
	if first.err != nil {
		s.findings.fail(Works, "Run(%s) failed: %v", a.Name, first.err)
		s.findings.notRun(a.Name+" failed", Idempotent)
		return false, nil
	}
	if !refused.before.differs(refused.after) {
		s.judgeFirstRun(a, reading.Observed, first)
	}
	if reading, err = s.checkReadOnly(ctx, request{action: a}); err != nil {
		return false, err
	}
	if reading.err == nil && (a.Proves && reading.Observed != sdk.Stopped || a.Name == "on" && reading.Observed == sdk.Stopped) {
		s.findings.fail(Works, "Check read %s after %s had succeeded", reading.Observed, a.Name)
	}
	second, err := s.watch(ctx, a, func() reply { return s.settle(ctx, a, true) })
	if err == nil {
		s.judgeSecondRun(a, second)
	}
	return true, err
}

// watched is a reply, with the device's state on either side of it.
type watched struct {
	reply
	before, after state
}

func (s *suite) watch(ctx context.Context, a sdk.Action, call func() reply) (w watched, err error) {
	if w.before, err = s.state(ctx, a); err != nil {
		return w, err
	}
	w.reply = call()
	w.after, err = s.state(ctx, a)
	return w, err
}

func (s *suite) checkReadOnly(ctx context.Context, req request) (reply, error) {
	w, err := s.watch(ctx, req.action, func() reply { return s.call(ctx, req) })
	switch {
	case w.asked:
		s.findings.fail(ReadOnly, "%s called Proceed, which is only for changes", req)
	case w.Changed:
		s.findings.fail(ReadOnly, "%s reported a change", req)
	case w.err != nil && !sdk.IsNotYet(w.err):
		s.findings.fail(Works, "%s failed: %v", req, w.err)
		s.findings.notRun(req.String()+" failed", ReadOnly)
	default:
		s.findings.pass(Works)
	}
	s.unchanged(ReadOnly, w.before, w.after, req.String()+" changed the device")
	return w.reply, err
}

func (s *suite) judgeRefusal(a sdk.Action, w watched) {
	complaint := "Run(%s) changed the device although Proceed refused"
	switch {
	case !w.asked && w.err != nil:
		s.findings.notRun(a.Name+" failed before it called Proceed", Refusal)
		fallthrough
	case !w.asked:
		complaint = "Run(%s) changed the device without calling Proceed"
	case w.err == nil:
		s.findings.fail(Refusal, "Run(%s) succeeded although Proceed refused: return its error", a.Name)
	}
	s.unchanged(Refusal, w.before, w.after, fmt.Sprintf(complaint, a.Name))
}

func (s *suite) judgeFirstRun(a sdk.Action, read sdk.State, w watched) {
	changed := w.before.differs(w.after)
	switch {
	case a.Proves && w.Observed != sdk.Stopped:
		s.findings.fail(Works, "%s proves, but Run succeeded with Observed %s: wait until the device reads off", a.Name, w.Observed)
	case a.Proves && read == sdk.Running && !changed && w.after.unseen == "":
		s.findings.fail(Works, "Run(%s) reported Stopped, but the device is as it was: an accepted command is not proof", a.Name)
	case changed && !w.Changed:
		s.findings.fail(Works, "Run(%s) changed the device and did not set Changed", a.Name)
	case !changed && w.after.unseen == "":
		s.findings.notRun(a.Name+" changed nothing that the snapshot shows: give it something to do (Prepare, --prepare)", Idempotent, Refusal)
	}
}

func (s *suite) judgeSecondRun(a sdk.Action, w watched) {
	switch {
	case w.err != nil:
		s.findings.fail(Idempotent, "a second Run(%s) failed: %v", a.Name, w.err)
	case w.asked || w.Changed:
		s.findings.fail(Idempotent, "a second Run(%s) called Proceed or set Changed: read first, and return if there is nothing to do", a.Name)
	case a.Proves && w.Observed != sdk.Stopped:
		s.findings.fail(Idempotent, "a second Run(%s) reported %s, not Stopped", a.Name, w.Observed)
	}
	s.unchanged(Idempotent, w.before, w.after, fmt.Sprintf("a second Run(%s) changed the device again", a.Name))
}
