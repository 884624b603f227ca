// Package clusterlabs is the bridge to the ClusterLabs fence_* programs.
package clusterlabs

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// Dir is where distributions install the programs. It is often missing from an ordinary user's PATH.
const Dir = "/usr/sbin"

const metadataTimeout = 100 * time.Second

var programName = regexp.MustCompile(`^fence_[a-z0-9_]+$`)

// New returns the bridge to one installed program, such as fence_ipmilan, which it asks for its metadata.
func New(ctx context.Context, name string) (sdk.Agent, error) {
	name = strings.ReplaceAll(name, "-", "_")
	if !programName.MatchString(name) {
		return nil, fmt.Errorf("%q is not the name of a ClusterLabs agent, such as fence_ipmilan", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath(filepath.Join(Dir, name))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not installed: check its name, and use an image that holds the package fence-agents", name)
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	out, err := execute(ctx, []string{path}, "action=metadata\n")
	if err != nil {
		return nil, fmt.Errorf("reading the metadata of %s: %w", name, err)
	}
	if out.code != 0 {
		return nil, fmt.Errorf("%s %w: asked for its metadata, it exited with %d (%s)", name, ErrUnusable, out.code, out.lastWords(nil))
	}
	d, err := describe(name, []byte(out.stdout))
	if err != nil {
		return nil, err
	}
	argv, err := command(name, path)
	if err != nil {
		return nil, err
	}
	return &bridge{description: d, argv: argv}, nil
}

type bridge struct {
	description
	argv []string
	// trusted is the input of the last off that was taken on trust. Such a program cannot be asked again.
	trusted string
	plug    plug
	guid    systemGUID
}

func (b *bridge) Describe() sdk.Spec { return b.spec }

func (b *bridge) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	p, err := b.prepare(req)
	switch {
	case err != nil:
		return sdk.Result{}, err
	case b.hasStatus:
		return p.complete(power.Check(ctx, p.device()))
	case b.trusted == p.key() && req.Params.Bool(trustParam):
		return b.takenOnTrust(), nil
	}
	return sdk.Result{Message: b.spec.Name + " cannot read the power state"}, nil
}

func (b *bridge) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	if _, ok := b.spec.Action(req.Action); !ok {
		return sdk.Result{}, sdk.Fatal(fmt.Errorf("%s has no action %q", b.spec.Name, req.Action))
	}
	p, err := b.prepare(req)
	if err != nil {
		return sdk.Result{}, err
	}
	if !b.hasStatus {
		return b.runBlind(ctx, p)
	}
	result, err := power.Run(ctx, req, p.device())
	if errors.Is(err, errTerminated) {
		return sdk.Result{Message: err.Error()}, nil // its Auto Scaling group has replaced it
	}
	return p.complete(result, err)
}

func (b *bridge) prepare(req sdk.Request) (*program, error) {
	input, err := b.input(req)
	return &program{
		description: b.description, name: b.spec.Name, argv: b.argv, input: input, secrets: b.secrets(req.Params), req: req, plug: b.plugOf(req),
		guid: &b.guid,
	}, err
}

// complete keeps the state of a port from passing for that of the machine, and adds what a later Job needs to know.
func (p *program) complete(result sdk.Result, err error) (sdk.Result, error) {
	if p.fabric {
		result.Observed = sdk.Unknown
	}
	if !p.believed() {
		result.Outputs = p.plug.outputs()
	}
	if p.noteOff(&result); p.mismatch != nil {
		result.Message += "; but " + p.mismatch.Error()
	}
	return result, err
}

// runBlind drives a program that has no status action.
func (b *bridge) runBlind(ctx context.Context, p *program) (result sdk.Result, err error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	b.trusted = ""
	on := p.req.Action == power.ActionOn
	err = p.Switch(ctx, on, func(ctx context.Context) error {
		err := p.req.Proceed(ctx)
		result.Changed = err == nil
		return err
	})
	switch {
	case err != nil:
	case on || b.fabric:
		result.Message = p.name + " reported success"
	case p.req.Params.Bool(trustParam):
		b.trusted, result = p.key(), b.takenOnTrust()
		result.Changed = true
	default:
		result.Message = p.name + " reported success but cannot read the power, so that is no proof: set trust_exit_code=true to accept it"
	}
	return result, err
}

func (b *bridge) takenOnTrust() sdk.Result {
	return sdk.Result{Observed: sdk.Stopped, Inferred: true, Message: b.spec.Name + " reported a successful off, which trust_exit_code accepts as proof"}
}
