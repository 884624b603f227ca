package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nodefence/nodefence/internal/pluginhost"
	"github.com/nodefence/nodefence/sdk"
)

// agent hides whether the agent is in this process or in a plugin.
type agent interface {
	call(ctx context.Context, c pluginhost.Call, run bool) (sdk.Result, error)
	// close ends the agent, after which printed is complete.
	close()
	printed() (output string, captured bool)
}

func open(ctx context.Context, c Config) (agent, sdk.Spec, error) {
	if (c.Agent == nil) == (len(c.Command) == 0) {
		return nil, sdk.Spec{}, errors.New("set either Agent or Command")
	}
	if c.Agent != nil {
		spec := c.Agent.Describe()
		if err := spec.Validate(); err != nil {
			return nil, spec, fmt.Errorf("the agent's description is not valid: %w", err)
		}
		return &inProcess{agent: c.Agent, spec: spec, turn: make(chan struct{}, 1)}, spec, nil
	}
	p := &inPlugin{}
	p.options = pluginhost.Options{Command: c.Command, Env: c.Env, RawOutput: &p.output}
	var err error
	if p.plugin, err = pluginhost.Launch(ctx, p.options); err != nil {
		return nil, sdk.Spec{}, err
	}
	spec, err := p.plugin.Choose(c.Name)
	if err != nil {
		p.close()
	}
	return p, spec, err
}

type inPlugin struct {
	options pluginhost.Options
	plugin  *pluginhost.Plugin
	output  transcript
}

func (p *inPlugin) call(ctx context.Context, c pluginhost.Call, run bool) (sdk.Result, error) {
	if p.plugin.Exited() {
		p.plugin.Close()
		fresh, err := pluginhost.Launch(ctx, p.options)
		if err != nil {
			return sdk.Result{}, err
		}
		p.plugin = fresh
	}
	if run {
		return p.plugin.Run(ctx, c)
	}
	return p.plugin.Check(ctx, c)
}

func (p *inPlugin) close()                  { p.plugin.Close() }
func (p *inPlugin) printed() (string, bool) { return p.output.String(), true }

type inProcess struct {
	agent sdk.Agent
	spec  sdk.Spec
	// turn keeps a call that ignored its cancellation from overlapping the next.
	turn chan struct{}
}

func (p *inProcess) call(ctx context.Context, c pluginhost.Call, run bool) (sdk.Result, error) {
	params, err := p.spec.Bind(c.Params)
	if err != nil {
		return sdk.Result{}, err
	}
	req := sdk.Request{
		Action: c.Action, Node: c.Node, Fence: c.Fence, Reason: c.Reason, Params: params, Outputs: c.Outputs, Waited: c.Waited,
		OnProgress: c.Progress,
		OnProceed:  func(ctx context.Context) error { _, err := c.Proceed(ctx); return err },
	}
	method := p.agent.Check
	if run {
		method = p.agent.Run
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return sdk.Result{}, fmt.Errorf("an earlier call is still running: %w", pluginhost.ErrIgnoredCancel)
	}
	done := make(chan reply, 1)
	go func() {
		defer func() { <-p.turn }()
		result, err := method(ctx, req)
		done <- reply{Result: result, err: err}
	}()
	late := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(pluginhost.WindDown, func() { close(late) }) })()
	select {
	case r := <-done:
		return r.Result, r.err
	case <-late:
		return sdk.Result{}, pluginhost.ErrIgnoredCancel
	}
}

func (*inProcess) close()                  {}
func (*inProcess) printed() (string, bool) { return "", false }

// transcript keeps the first 16 MiB that is written to it.
type transcript struct {
	mu   sync.Mutex
	kept bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept.Write(data[:min(len(data), 16<<20-t.kept.Len())])
	return len(data), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.kept.String()
}
