package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/internal/wire"
	"github.com/nodefence/nodefence/sdk"
)

const (
	// WindDown is how long a cancelled agent has to log out and return before it is killed.
	WindDown = 3 * time.Second
	// MaxOutputs and MaxOutputValue bound a result's outputs.
	MaxOutputs     = 16
	MaxOutputValue = 4096
)

// ErrIgnoredCancel means that the agent did not return when told to stop, and was killed.
var ErrIgnoredCancel = errors.New("the agent did not stop when told to, and was killed")

// Call is the input of a Check or a Run.
type Call struct {
	Agent, Action string
	Node          sdk.Node
	Fence, Reason string
	Params        map[string]string
	// Secrets are values to hide, beside those of the parameters that the agent marks as secret.
	Secrets []string
	Outputs map[string]string
	Waited  time.Duration
	// Progress receives the agent's progress. It may be nil.
	Progress func(string)
	// Proceed answers the agent's asks with how long it may go on. Nil refuses every change.
	Proceed func(context.Context) (time.Duration, error)
	// Unredacted returns the agent's words as they are, so that a test can look for leaks.
	Unredacted bool
}

// Check asks the agent to look. Its error, like Run's, keeps the class that the agent gave it.
func (p *Plugin) Check(ctx context.Context, c Call) (sdk.Result, error) { return p.call(ctx, c, false) }

// Run asks the agent to act.
func (p *Plugin) Run(ctx context.Context, c Call) (sdk.Result, error) { return p.call(ctx, c, true) }

func (p *Plugin) call(ctx context.Context, c Call, run bool) (sdk.Result, error) {
	if err := ctx.Err(); err != nil {
		return sdk.Result{}, err
	}
	defer endIfDue(ctx)
	redactor := p.output.hide(p.secrets(c)...)
	if c.Unredacted {
		redactor = text.Redactor{}
	}
	// The stream outlives ctx by WindDown, to hear the agent's last words.
	streamCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(WindDown, abandon) })()
	stream, err := p.agent.Call(streamCtx)
	if err != nil {
		return sdk.Result{}, p.explainBreak(streamCtx, err)
	}
	x := &exchange{stream: stream, call: c, redactor: redactor}
	x.send(&wire.HostMessage{Kind: &wire.HostMessage_Start{Start: start(ctx, c, run)}})
	defer context.AfterFunc(ctx, x.cancel)()
	done, err := x.untilDone(ctx)
	if err != nil {
		return sdk.Result{}, p.explainBreak(streamCtx, err)
	}
	return result(done, redactor)
}

func (p *Plugin) secrets(c Call) []string {
	spec, _ := p.Spec(c.Agent)
	secrets := slices.Clone(c.Secrets)
	for name, value := range c.Params {
		if param, _ := spec.Param(name); param.Secret {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// explainBreak ends a plugin whose stream broke, since nothing is known of what it is still doing.
func (p *Plugin) explainBreak(stream context.Context, err error) error {
	defer p.Close()
	switch {
	case stream.Err() != nil:
		return ErrIgnoredCancel
	case status.Code(err) == codes.ResourceExhausted:
		return errors.New("the agent sent a message of more than 1 MiB: shorten its messages and outputs")
	case status.Code(err) != codes.Unavailable && status.Code(err) != codes.Canceled:
		return fmt.Errorf("the agent broke off the call: %s", text.Line(p.output.hide().Apply(err.Error()), MaxText))
	}
	return fmt.Errorf("the agent crashed%s", p.ending())
}

func start(ctx context.Context, c Call, run bool) *wire.Start {
	s := &wire.Start{
		Agent: c.Agent, Run: run, Action: c.Action, Fence: c.Fence, Reason: strings.ToValidUTF8(c.Reason, "?"),
		Node:   &wire.Node{Name: c.Node.Name, Uid: c.Node.UID, ProviderId: c.Node.ProviderID, SystemUuid: c.Node.SystemUUID},
		Params: map[string][]byte{}, Outputs: c.Outputs, WaitedMs: c.Waited.Milliseconds(),
	}
	for name, value := range c.Params {
		s.Params[name] = []byte(value)
	}
	if deadline, ok := ctx.Deadline(); ok {
		s.TimeoutMs = max(1, time.Until(deadline).Milliseconds())
	}
	return s
}

func result(d *wire.Done, redactor text.Redactor) (sdk.Result, error) {
	r := sdk.Result{Changed: d.GetChanged()}
	if len(d.GetOutputs()) > MaxOutputs {
		return r, sdk.Fatal(fmt.Errorf("the agent returned %d outputs; the limit is %d", len(d.GetOutputs()), MaxOutputs))
	}
	for _, name := range slices.Sorted(maps.Keys(d.GetOutputs())) {
		if size := len(d.GetOutputs()[name]); size > MaxOutputValue {
			return r, sdk.Fatal(fmt.Errorf("the agent's output %q has %d bytes; the limit is %d", text.Line(redactor.Apply(name), 63), size, MaxOutputValue))
		}
		if r.Outputs == nil {
			r.Outputs = map[string]string{}
		}
		r.Outputs[text.Line(redactor.Apply(name), 63)] = text.Line(redactor.Apply(d.GetOutputs()[name]), MaxOutputValue)
	}
	message := text.Line(redactor.Apply(d.GetMessage()), MaxText)
	if message == "" && d.GetOutcome() != wire.Done_OUTCOME_SUCCEEDED {
		message = "the agent gave no reason"
	}
	switch d.GetOutcome() {
	case wire.Done_OUTCOME_SUCCEEDED:
		r.Message, r.Verified, r.Inferred, r.MayHaveMoved = message, d.GetVerified(), d.GetInferred(), d.GetMayHaveMoved()
		r.UndoAfter = time.Duration(max(0, d.GetUndoAfterMs())) * time.Millisecond
		r.Observed = map[wire.Done_State]sdk.State{wire.Done_STATE_RUNNING: sdk.Running, wire.Done_STATE_STOPPED: sdk.Stopped}[d.GetObserved()]
		return r, nil
	case wire.Done_OUTCOME_NOT_YET:
		return r, sdk.NotYet("%s", message)
	case wire.Done_OUTCOME_FATAL:
		return r, sdk.Fatal(errors.New(message))
	default:
		return r, errors.New(message)
	}
}
