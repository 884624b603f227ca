// Package script is the agent that runs a user's program.
package script

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

// A repair calls the program with these two words.
const actionRepair, wordCheck = "repair", "check"

var spec = sdk.Spec{
	Name:    agentparams.ScriptAgent,
	Summary: "Runs your own script or program, to switch a machine or to repair a node.",
	Params: []sdk.Param{
		{Name: agentparams.ScriptText, Help: "The script itself, which starts with a #! line."},
		{Name: agentparams.ScriptProgram, Help: "The path of a program in the image, in place of script."},
		{Name: agentparams.ScriptImage, Help: "The image to run in. The default is nodefence's ClusterLabs image."},
		{Name: "address", Help: "Where the device is."},
		{Name: "plug", Help: "Which of its outlets or machines."},
		{Name: "username", Help: "The user on the device."},
		{Name: "password", Secret: true, Help: "That user's password."},
		{Name: "token", Secret: true, Help: "An API token, or any other secret."},
		{Name: "private_key", Secret: true, Help: "A key for SSH or TLS."},
		{Name: "ca", Help: "What vouches for the device: a certificate, or SSH's known_hosts."},
		{Name: "options", Help: "Anything else, in any form that the program reads."},
	},
	Actions: append(power.Actions(), sdk.Action{
		Name: actionRepair, Effect: sdk.Disrupt, Timeout: 5 * time.Minute, Help: "Repair the node if it checks as broken. Switches nothing, and proves nothing.",
	}),
}

type agent struct{}

// New returns the agent.
func New() sdk.Agent { return agent{} }

func (agent) Describe() sdk.Spec { return spec }

func (agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	p, err := newProgram(req)
	if err != nil {
		return sdk.Result{}, err
	}
	if req.Action != actionRepair {
		return power.Check(ctx, p)
	}
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	switch broken, err := p.broken(ctx); {
	case err != nil:
		return sdk.Result{}, err
	case broken:
		return sdk.Result{Message: "would repair " + req.Node.Name + ", which the script finds broken"}, nil
	}
	return nothingToRepair(req), nil
}

func (agent) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	p, err := newProgram(req)
	if err != nil {
		return sdk.Result{}, err
	}
	if req.Action == actionRepair {
		return p.repair(ctx)
	}
	return power.Run(ctx, req, p)
}

func (p program) Read(ctx context.Context) (power.Reading, error) {
	said, err := p.call(ctx, power.ActionStatus)
	switch {
	case err != nil:
		return power.Reading{}, err
	case said.is(power.ActionOff):
		return power.Reading{State: power.Off, Text: "the script reads off"}, nil
	case said.is(power.ActionOn):
		return power.Reading{State: power.On, Text: "the script reads on"}, nil
	}
	return power.Reading{State: power.Unknown, Text: "no proof: " + said.unclear(power.ActionOn, power.ActionOff)}, nil
}

func (p program) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	if err := proceed(ctx); err != nil {
		return err
	}
	word := power.ActionOff
	if on {
		word = power.ActionOn
	}
	_, err := p.call(ctx, word)
	return err
}

func (p program) broken(ctx context.Context) (bool, error) {
	said, err := p.call(ctx, wordCheck)
	if err == nil && !said.is("ok") && !said.is("broken") {
		err = errors.New(said.unclear("ok", "broken"))
	}
	return err == nil && said.is("broken"), err
}

func (p program) repair(ctx context.Context) (sdk.Result, error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	broken, err := p.broken(ctx)
	if !broken {
		return nothingToRepair(p.req), err
	}
	if err := p.req.Proceed(ctx); err != nil {
		return sdk.Result{}, err
	}
	if _, err = p.call(ctx, actionRepair); err == nil {
		broken, err = p.broken(ctx)
	}
	if err == nil && broken {
		err = fmt.Errorf("the script's repair succeeded, but its check still finds %s broken: have repair wait until its work shows", p.req.Node.Name)
	}
	return sdk.Result{Changed: true, Message: "the script repaired " + p.req.Node.Name}, err
}

func nothingToRepair(req sdk.Request) sdk.Result {
	return sdk.Result{Message: "the script finds nothing to repair on " + req.Node.Name}
}
