package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/nodefence/nodefence/internal/pluginhost"
	"github.com/nodefence/nodefence/sdk"
)

// askAgain is the pause after a NotYet.
const askAgain = 100 * time.Millisecond

// request is one call of Check or, with run, of Run.
type request struct {
	action      sdk.Action
	run, permit bool
	// params take the place of the configured ones of the same name.
	params map[string]string
	waited time.Duration
}

func (r request) String() string {
	if r.run {
		return "Run(" + r.action.Name + ")"
	}
	return "Check(" + r.action.Name + ")"
}

type reply struct {
	sdk.Result
	err error
	// asked says that the agent called Proceed.
	asked bool
}

func (s *suite) timeout(a sdk.Action) time.Duration { return cmp.Or(s.Timeout, a.Timeout, time.Minute) }

func (s *suite) call(ctx context.Context, req request) reply {
	ctx, cancel := context.WithTimeout(ctx, s.timeout(req.action))
	defer cancel()
	params := maps.Clone(s.Params)
	maps.Copy(params, req.params)
	var asked atomic.Bool
	result, err := s.agent.call(ctx, pluginhost.Call{
		Agent: s.spec.Name, Action: req.action.Name, Node: s.Node, Fence: "conformance", Reason: "conformance checks",
		Params: params, Outputs: maps.Clone(s.Outputs), Waited: req.waited, Unredacted: true,
		Progress: func(message string) { s.heard("the progress of "+req.String(), message) },
		Proceed: func(context.Context) (time.Duration, error) {
			asked.Store(true)
			if !req.permit {
				return 0, errors.New("refused by the conformance checks")
			}
			return time.Minute, nil
		},
	}, req.run)
	s.heard("the message of "+req.String(), result.Message)
	for name, value := range result.Outputs {
		s.heard("the outputs of "+req.String(), name+"="+value)
	}
	if len(result.Outputs) > pluginhost.MaxOutputs {
		s.findings.fail(Works, "%s returned %d outputs; the limit is %d", req, len(result.Outputs), pluginhost.MaxOutputs)
	}
	if err != nil {
		s.heard("the error of "+req.String(), err.Error())
	}
	if errors.Is(err, pluginhost.ErrIgnoredCancel) {
		s.findings.fail(Cancellation, "%s was still running %s after its context ended: pass the context to every request and wait",
			req, pluginhost.WindDown)
	}
	return reply{result, err, asked.Load()}
}

// settle runs an action as nodefence does: again after each NotYet, until it ends or is refused a change.
func (s *suite) settle(ctx context.Context, a sdk.Action, permit bool) reply {
	began := time.Now()
	var changed, asked bool
	for {
		r := s.call(ctx, request{action: a, run: true, permit: permit, waited: time.Since(began)})
		changed, asked = changed || r.Changed, asked || r.asked
		r.Changed, r.asked = changed, asked
		if permit {
			maps.Copy(s.Outputs, r.Outputs)
		}
		if !sdk.IsNotYet(r.err) || asked && !permit {
			return r
		}
		if time.Since(began) > s.timeout(a) {
			r.err = fmt.Errorf("still waiting after %s: %w", s.timeout(a), r.err)
			return r
		}
		select {
		case <-time.After(askAgain):
		case <-ctx.Done():
			return r
		}
	}
}
