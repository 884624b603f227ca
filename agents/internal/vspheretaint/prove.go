package vspheretaint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/vcenter"
	"github.com/nodefence/nodefence/sdk"
)

// The outputs of a proof, which the release compares with what it sees.
const (
	outputHost     = "vsphere_host"
	outputEvidence = "vsphere_evidence"
)

// A verdict is what the looks so far amount to.
type verdict struct {
	sdk.Result
	// left is the rest of the grace, while nothing else stands in the way.
	left time.Duration
}

// judge looks once, and moves the timer on.
func (a *agent) judge(ctx context.Context, req sdk.Request, vm *vcenter.VM, sawLife func() bool) (verdict, error) {
	s, err := a.look(ctx, req, vm)
	if err != nil {
		return verdict{}, err
	}
	if sawLife() || s.openGate() != "" {
		a.timer.reset()
	}
	// A VM that left its host just before the crash runs on, so a silent keeper is not enough to bear this out.
	v := verdict{Result: sdk.Result{Verified: s.verified, MayHaveMoved: true, Message: s.openGate()}}
	if s.vm.Running() {
		v.Observed = sdk.Running
	}
	if v.Message != "" {
		return v, nil
	}
	grace, evidence := req.Params.Duration("grace"), req.Params.String("evidence")
	hostLost := evidence != evidenceTwoGates && s.host.NotResponding()
	held := a.timer.see(outage{req.Node.UID, s.vmID, s.host.Name, s.readyFrom.Unix(), hostLost}, time.Now(), req.Params.Duration("poll"))
	switch v.Message = s.doubt(evidence); {
	case v.Message != "":
	case held < grace:
		v.left = grace - held
		v.Message = fmt.Sprintf("%s: held for %s of the grace of %s", s.gates(), held.Truncate(time.Second), grace)
	default:
		v.Observed, v.Inferred = sdk.Stopped, s.evidence() != evidenceHostDown
		v.Message = fmt.Sprintf("%s, for %s without a break; %s", s.gates(), held.Truncate(time.Second), s.hostReport())
		v.Outputs = map[string]string{outputHost: s.host.Name, outputEvidence: s.evidence()}
	}
	return v, nil
}

// glance is prove without the wait.
func (a *agent) glance(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	v, err := withVM(ctx, req, func(ctx context.Context, vm *vcenter.VM) (verdict, error) {
		return a.judge(ctx, req, vm, func() bool { return false })
	})
	if err != nil {
		a.timer.reset()
	}
	return v.Result, err
}

func (a *agent) prove(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	v, err := withVM(ctx, req, func(ctx context.Context, vm *vcenter.VM) (verdict, error) {
		return a.await(ctx, req, vm)
	})
	if err != nil {
		a.timer.reset()
	}
	switch {
	case errors.Is(err, vcenter.ErrSessionEnded):
		return sdk.Result{}, sdk.NotYet("%v: logging in again", err)
	case err == nil && v.Observed != sdk.Stopped:
		return sdk.Result{}, sdk.NotYet("%s", v.Message)
	}
	return v.Result, err
}

// await returns at the proof, at a new obstacle, or when the call's time is up. It sits out an obstacle that it has
// already reported, since every call costs a login, and vCenter records each one.
func (a *agent) await(ctx context.Context, req sdk.Request, vm *vcenter.VM) (verdict, error) {
	w := startWatch(ctx, vm)
	defer func() {
		if w.stop(); w.sawLife() {
			a.timer.reset()
		}
	}()
	var last verdict
	for {
		v, err := a.judge(ctx, req, vm, w.sawLife)
		switch {
		case err != nil && deadline.Passed(ctx) && last.Message != "":
			return last, nil
		case err != nil || v.Observed == sdk.Stopped:
			return v, err
		case v.left > 0:
			a.lastObstacle = ""
		case v.Message != a.lastObstacle:
			a.lastObstacle = v.Message
			return v, nil
		}
		if v.Message != last.Message {
			req.Progress("%s", v.Message)
		}
		last = v
		poll := req.Params.Duration("poll")
		if !w.wait(ctx, min(poll, cmp.Or(v.left, poll))) {
			return last, nil
		}
	}
}

// withVM runs f in a session that ends before the call does: the process may be killed at any moment after that.
func withVM[T any](ctx context.Context, req sdk.Request, f func(context.Context, *vcenter.VM) (T, error)) (none T, err error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	vm, err := vcenter.Open(ctx, req)
	if err != nil {
		return none, err
	}
	defer vm.Close(ctx)
	return f(ctx, vm)
}
