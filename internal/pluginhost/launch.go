// Package pluginhost starts an agent's process and calls it. Whatever the process does, the caller gets a readable,
// redacted error in bounded time.
package pluginhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/internal/wire"
	"github.com/nodefence/nodefence/sdk"
)

const (
	defaultStartTimeout = 30 * time.Second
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

	cmd       *exec.Cmd
	client    *plugin.Client
	agent     wire.AgentClient
	output    *output
	socketDir string
}

// Launch starts a plugin and reads its descriptions.
func Launch(ctx context.Context, o Options) (*Plugin, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("no plugin command was given")
	}
	if o.StartTimeout == 0 {
		o.StartTimeout = defaultStartTimeout
	}
	dir, err := socketDir()
	if err != nil {
		return nil, fmt.Errorf("no folder for the plugin's socket: %w", err)
	}
	p := &Plugin{cmd: exec.Command(o.Command[0], o.Command[1:]...), output: &output{log: o.Log, raw: o.RawOutput}, socketDir: dir}
	p.cmd.Env = append(append(os.Environ(), o.Env...), plugin.EnvUnixSocketDir+"="+dir)
	isolate(p.cmd)
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: wire.Handshake, Plugins: wire.Plugins(nil), AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd: p.cmd, SkipHostEnv: true, StartTimeout: o.StartTimeout, Logger: hclog.NewNullLogger(),
		Stderr: p.output.stream(), SyncStdout: p.output.stream(), SyncStderr: p.output.stream(),
		GRPCDialOptions: []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage))},
	})
	ctx, cancel := context.WithTimeout(ctx, o.StartTimeout)
	defer cancel()
	if err := p.connect(ctx); err != nil {
		p.Close()
		return nil, p.explainStart(err, o)
	}
	return p, nil
}

// socketDir makes a folder that only this user can enter, which is what keeps others from calling the plugin.
func socketDir() (string, error) {
	const longest = 70 // a socket's whole path must fit in 108 bytes
	if len(os.TempDir()) > longest {
		return os.MkdirTemp("/tmp", "nf")
	}
	return os.MkdirTemp("", "nf")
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
	for _, data := range reply.GetDescriptions() {
		var spec sdk.Spec
		if err := errors.Join(json.Unmarshal(data, &spec), spec.Validate()); err != nil {
			return fmt.Errorf("its description is not valid: %w", err)
		}
		p.Specs = append(p.Specs, spec)
	}
	return nil
}

var (
	versionMismatch = regexp.MustCompile(`(?i)incompatible API version with plugin. Plugin version: (\d+)`)
	strayOutput     = regexp.MustCompile(`(?i)Unrecognized remote plugin message: (.*)`)
)

func (p *Plugin) explainStart(err error, o Options) error {
	name := "the plugin " + o.Command[0]
	if m := versionMismatch.FindStringSubmatch(err.Error()); m != nil {
		fix := "upgrade nodefence"
		if theirs, _ := strconv.Atoi(m[1]); theirs < wire.Version {
			fix = "rebuild the agent with a newer sdk"
		}
		return sdk.Fatal(fmt.Errorf("%s speaks protocol %s and nodefence speaks %d: %s", name, m[1], wire.Version, fix))
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return sdk.Fatal(fmt.Errorf("%s cannot be run: %w", name, err))
	}
	switch m := strayOutput.FindStringSubmatch(err.Error()); {
	case m != nil && strings.TrimSpace(m[1]) != "":
		return fmt.Errorf("%s printed %q instead of its handshake: call sdk.Serve before printing anything", name, text.Line(m[1], 120))
	case m != nil || strings.Contains(err.Error(), "exited before"):
		return fmt.Errorf("%s exited as it started%s", name, p.output.lastWords())
	case strings.Contains(err.Error(), "timeout while waiting"):
		return fmt.Errorf("%s did not start within %s: does its main call sdk.Serve?%s", name, o.StartTimeout, p.output.lastWords())
	}
	return fmt.Errorf("%s did not start: %s%s", name, text.Line(err.Error(), 300), p.output.lastWords())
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
func (p *Plugin) Exited() bool { return p.client.Exited() }

// Close kills the plugin and its children. go-plugin's own Kill can wait for ever on a frozen process.
func (p *Plugin) Close() {
	if p.cmd.Process != nil && !p.client.Exited() {
		killGroup(p.cmd.Process)
	}
	reaped := make(chan struct{})
	go func() {
		p.client.Kill()
		close(reaped)
	}()
	select {
	case <-reaped:
	case <-time.After(3 * time.Second):
	}
	_ = os.RemoveAll(p.socketDir)
}
