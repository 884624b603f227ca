package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/pluginhost"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// agent calls the plugin for one task. Its calls never overlap.
type agent struct {
	task attemptapi.Task
	root string

	plugin *plugin
	// startErr is why the plugin did not start. The next call reports it, and the one after tries again.
	startErr error
	// refusal is a fatal answer to these parameters. Asking again could lock an account.
	refusal       error
	refusedParams map[string]string
}

// call runs the action, or only probes, and words the outcome.
func (a *agent) call(ctx context.Context, run bool, c pluginhost.Call) attemptapi.Report {
	began := time.Now()
	result, err := a.try(ctx, run, c)
	early, isUnsent := errors.AsType[unsent](err)
	r := attemptapi.Report{
		Took: api.NewDuration(time.Since(began)), Unsent: isUnsent,
		Outcome: api.AttemptSucceeded, Message: result.Message, Changed: result.Changed,
		Verified: result.Verified, Inferred: result.Inferred, MayHaveMoved: result.MayHaveMoved, UndoAfter: api.NewDuration(min(result.UndoAfter, 99999*time.Hour)),
		Observed: map[sdk.State]attemptapi.Power{sdk.Running: attemptapi.Running, sdk.Stopped: attemptapi.Stopped}[result.Observed],
	}
	for name, value := range result.Outputs {
		if r.Outputs == nil {
			r.Outputs = map[string]api.Value{}
		}
		r.Outputs[name] = api.Value(value)
	}
	switch {
	case err == nil:
		return r
	case sdk.IsNotYet(err):
		r.Outcome = api.AttemptNotYet
	case sdk.IsFatal(err):
		r.Outcome = api.AttemptFatal
	default:
		r.Outcome = api.AttemptFailed
	}
	r.Message, r.MissingSecret = text.Line(err.Error(), pluginhost.MaxText), early.missingSecret
	return r
}

// unsent is the error of a call that never reached the agent.
type unsent struct {
	error
	missingSecret bool
}

func (u unsent) Unwrap() error { return u.error }

func (a *agent) try(ctx context.Context, run bool, c pluginhost.Call) (sdk.Result, error) {
	if err := a.startErr; err != nil {
		a.startErr = nil
		return sdk.Result{}, err
	}
	process, err := a.plugin.running(ctx, a.task.Runner)
	if err != nil {
		return sdk.Result{}, err
	}
	spec, err := a.spec(process)
	if err != nil {
		return sdk.Result{}, unsent{error: sdk.Fatal(err)}
	}
	loaded, err := params.Load(a.root, spec, a.task)
	switch {
	case err != nil:
		return sdk.Result{}, unsent{err, loaded.MissingSecret}
	case a.refusal != nil && maps.Equal(loaded.Values, a.refusedParams):
		return sdk.Result{}, a.refusal
	}
	node := a.task.Node
	c.Agent, c.Action, c.Fence, c.Reason = a.task.Agent, a.task.Action, a.task.Fence, a.task.Reason
	c.Node = sdk.Node{Name: node.Name, UID: node.UID, ProviderID: node.ProviderID, SystemUUID: node.SystemUUID}
	c.Params, c.Secrets = loaded.Values, loaded.Secrets

	timeout := a.task.Timeout.Or(time.Minute)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ask := process.Check
	if run {
		ask = process.Run
	}
	result, err := ask(ctx, c)
	err = explainLookup(err, loaded.Values)
	switch {
	case sdk.IsFatal(err):
		a.refusal, a.refusedParams = err, loaded.Values
	case err != nil && !sdk.IsNotYet(err) && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("timed out after %s: %w", timeout, err)
	}
	return result, err
}

// spec refuses a plugin that is not what the plan and the guards took it for.
func (a *agent) spec(process *pluginhost.Plugin) (sdk.Spec, error) {
	fix := "use the same version for the controller and the executor image"
	if a.task.Runner.Family == attemptapi.Custom {
		fix = "apply what `kubectl nodefence agent describe` prints for it"
	}
	spec, ok := process.Spec(a.task.Agent)
	if !ok {
		return spec, fmt.Errorf("the plugin serves no agent named %s: %s", a.task.Agent, fix)
	}
	actual := params.Outline(spec, a.task.Runner.Family)
	for _, line := range actual {
		if !slices.Contains(a.task.Outline, line) {
			return spec, fmt.Errorf("the plugin describes itself differently than it was registered, with %q: %s", line, fix)
		}
	}
	for _, line := range a.task.Outline {
		if !slices.Contains(actual, line) {
			return spec, fmt.Errorf("the plugin describes itself differently than it was registered, without %q: %s", line, fix)
		}
	}
	return spec, nil
}
