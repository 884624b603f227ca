// Package pluginhost starts an agent's process and calls it. Whatever the process does, the caller gets a readable,
// redacted error in bounded time.
package pluginhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/internal/wire"
	"github.com/nodefence/nodefence/sdk"
)

const (
	defaultStartTimeout = 30 * time.Second
	// reapTime bounds the wait for a killed process, which the kernel may be unable to end.
	reapTime = drainTime + time.Second
	// MaxMessage is the most that a plugin may send in one message.
	MaxMessage = 1 << 20
)

// Options says how to start a plugin.
type Options struct {
	Command []string
	// Env is added to this process's environment.
	Env []string
	// Log receives the lines that the plugin prints, redacted.
	Log func(line string)
	// RawOutput receives what the plugin prints, with any secrets in it.
	RawOutput io.Writer
	// StartTimeout defaults to 30 seconds.
	StartTimeout time.Duration
}

// Plugin is a running plugin process.
type Plugin struct {
	// Specs describes the agents that it serves.
	Specs []sdk.Spec

	process   *process
	client    *plugin.Client
	agent     wire.AgentClient
	output    *output
	socketDir string
}

// Launch starts a plugin and reads its descriptions. The context bounds only the start.
func Launch(ctx context.Context, o Options) (*Plugin, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("no plugin command was given")
	}
	o.StartTimeout = cmp.Or(o.StartTimeout, defaultStartTimeout)
	p := &Plugin{output: &output{log: o.Log, raw: o.RawOutput}}
	p.process = newProcess(exec.Command(o.Command[0], o.Command[1:]...), p.output)
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: wire.Handshake, Plugins: wire.Plugins(nil), AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.socketDir = socketDir
			p.process.cmd.Env = slices.Concat(os.Environ(), o.Env, handshake.Env)
			return p.process, nil
		},
		// go-plugin makes a folder there that only this user can enter, which keeps others from calling the plugin.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		SkipHostEnv:      true, StartTimeout: o.StartTimeout, Logger: hclog.NewNullLogger(),
		SyncStdout: p.output.stream(), SyncStderr: p.output.stream(),
		GRPCDialOptions: []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage))},
	})
	starting, cancel := context.WithTimeout(ctx, o.StartTimeout)
	defer cancel()
	spare := context.AfterFunc(starting, p.process.kill)
	err := p.connect(starting)
	endIfDue(starting)
	inTime := spare() && starting.Err() == nil
	if err == nil && inTime {
		return p, nil
	}
	defer p.Close()
	switch name := "the plugin " + o.Command[0]; {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s had not started yet: %w", name, ctx.Err())
	case !inTime:
		p.process.kill()
		p.process.endsWithin(reapTime)
		return nil, fmt.Errorf("%s did not start within %s: does its main call sdk.Serve?%s", name, o.StartTimeout, p.output.lastWords())
	default:
		return nil, p.explainStart(name, err)
	}
}

func socketParent() string {
	const longest = 60 // a socket's whole path must fit in 104 bytes
	if len(os.TempDir()) > longest {
		return "/tmp"
	}
	return os.TempDir()
}

func (p *Plugin) connect(ctx context.Context) error {
	conn, err := p.client.Client()
	if err != nil {
		return err
	}
	raw, err := conn.Dispense(wire.PluginName)
	if err != nil {
		return err
	}
	p.agent, _ = raw.(wire.AgentClient)
	reply, err := p.agent.Describe(ctx, &wire.DescribeRequest{})
	if err != nil {
		return err
	}
	if len(reply.GetDescriptions()) == 0 {
		return errors.New("it serves no agent")
	}
	for _, data := range reply.GetDescriptions() {
		var spec sdk.Spec
		if err := errors.Join(json.Unmarshal(data, &spec), spec.Validate()); err != nil {
			return fmt.Errorf("its description is not valid: %w", err)
		}
		p.Specs = append(p.Specs, spec)
	}
	return nil
}

func (p *Plugin) explainStart(name string, err error) error {
	if cause := p.process.startErr; cause != nil {
		if pathErr, ok := errors.AsType[*os.PathError](cause); ok {
			cause = pathErr.Err
		}
		return sdk.Fatal(fmt.Errorf("%s cannot be run: %w", name, cause))
	}
	if p.process.cmd.Process == nil {
		return fmt.Errorf("%s has no folder for its socket: %w", name, err)
	}
	greeting := p.process.greeting
	// The handshake is CORE-VERSION|OUR-VERSION|NETWORK|ADDRESS|grpc.
	_, rest, _ := strings.Cut(greeting, "|")
	version, _, _ := strings.Cut(rest, "|")
	switch theirs, notANumber := strconv.Atoi(version); {
	case greeting == "":
		return fmt.Errorf("%s exited as it started%s", name, p.ending())
	case notANumber != nil || strings.Count(greeting, "|") < 3:
		return fmt.Errorf("%s printed %q instead of its handshake: call sdk.Serve before printing anything", name, text.Cut(strings.TrimSpace(greeting), 120))
	case theirs < wire.Version:
		return sdk.Fatal(fmt.Errorf("%s speaks protocol %d and nodefence speaks %d: rebuild the agent with a newer sdk", name, theirs, wire.Version))
	case theirs > wire.Version:
		return sdk.Fatal(fmt.Errorf("%s speaks protocol %d and nodefence speaks %d: upgrade nodefence", name, theirs, wire.Version))
	}
	return fmt.Errorf("%s did not start: %s%s", name, text.Line(err.Error(), 300), p.output.lastWords())
}

// ending waits for a plugin that is on its way out, and says how it ended.
func (p *Plugin) ending() string {
	if !p.process.endsWithin(reapTime) {
		return p.output.lastWords()
	}
	return fmt.Sprintf(" (%s)%s", p.process.cmd.ProcessState, p.output.lastWords())
}

// Spec finds an agent's description.
func (p *Plugin) Spec(agent string) (sdk.Spec, bool) {
	for _, s := range p.Specs {
		if s.Name == agent {
			return s, true
		}
	}
	return sdk.Spec{}, false
}

// Choose finds the agent that a person named, or the only one if the name is empty.
func (p *Plugin) Choose(agent string) (sdk.Spec, error) {
	if spec, ok := p.Spec(agent); ok {
		return spec, nil
	}
	if agent == "" && len(p.Specs) == 1 {
		return p.Specs[0], nil
	}
	names := make([]string, len(p.Specs))
	for i, s := range p.Specs {
		names[i] = s.Name
	}
	if agent == "" {
		return sdk.Spec{}, fmt.Errorf("the plugin serves several agents, so name one: %s", strings.Join(names, ", "))
	}
	return sdk.Spec{}, fmt.Errorf("the plugin has no agent %q%s; it serves %s", agent, text.Suggest(agent, names), strings.Join(names, ", "))
}

// Exited reports whether the process has ended.
func (p *Plugin) Exited() bool { return isClosed(p.process.ended) }

// Close kills the plugin and its children, and returns once all that they printed has been passed on.
func (p *Plugin) Close() {
	// First, because go-plugin's own Kill waits for ever on a frozen process.
	p.process.kill()
	reaped := make(chan struct{})
	go func() {
		p.client.Kill()
		close(reaped)
	}()
	select {
	case <-reaped:
	case <-time.After(reapTime):
	}
	_ = os.RemoveAll(p.socketDir)
}
