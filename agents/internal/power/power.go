// Package power is what every power agent does: read, switch only if need be, and read until it shows.
package power

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/sdk"
)

// The actions of a power agent.
const (
	ActionOff    = "off"
	ActionOn     = "on"
	ActionStatus = "status"
)

// Actions describes off, on and status.
func Actions() []sdk.Action {
	return []sdk.Action{
		{Name: ActionOff, Effect: sdk.Stop, Proves: true, Help: "Cut the power, and wait until it reads off."},
		{Name: ActionOn, Effect: sdk.Restore, Help: "Switch the power on, and wait until it reads on."},
		{Name: ActionStatus, Effect: sdk.Observe, Proves: true, Help: "Read the power state."},
	}
}

// State is a machine's power.
type State int

// Only Off is proof.
const (
	On State = iota
	Off
	// Stopping is on its way off, and may still be running.
	Stopping
	// Suspended runs nothing, but can carry on where it was.
	Suspended
	// Unknown is an answer that does not tell. Unlike no answer, it lets a command be sent.
	Unknown
)

// A Reading is one look at a machine.
type Reading struct {
	State    State
	Verified bool
	Inferred bool
	// MayHaveMoved says that it could be running on a host that was not asked.
	MayHaveMoved bool
	// Text says what was read, and where.
	Text string
}

// Result reports the reading.
func (r Reading) Result() sdk.Result {
	observed := map[State]sdk.State{On: sdk.Running, Stopping: sdk.Running, Off: sdk.Stopped}[r.State]
	return sdk.Result{Observed: observed, Verified: r.Verified, Inferred: r.Inferred, MayHaveMoved: r.MayHaveMoved, Message: r.Text}
}

// A Device controls one machine's power.
type Device interface {
	// Read fails unless the device answers for this machine.
	Read(context.Context) (Reading, error)
	// Switch follows a Read. It calls proceed just before each write.
	Switch(ctx context.Context, on bool, proceed func(context.Context) error) error
}

const firstPause, longestPause = 25 * time.Millisecond, 500 * time.Millisecond

// Check reads the device.
func Check(ctx context.Context, device Device) (sdk.Result, error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	reading, err := device.Read(ctx)
	if err == nil && reading.State == Unknown {
		err = errors.New(reading.Text)
	}
	if err != nil {
		return sdk.Result{}, err
	}
	return reading.Result(), nil
}

// Run performs one of Actions.
func Run(ctx context.Context, req sdk.Request, device Device) (sdk.Result, error) {
	switch req.Action {
	case ActionStatus:
		return Check(ctx, device)
	case ActionOff:
		return change{req: req, device: device, want: Off}.make(ctx)
	case ActionOn:
		return change{req: req, device: device, want: On}.make(ctx)
	}
	return sdk.Result{}, sdk.Fatal(fmt.Errorf("there is no action %q: use off, on or status", req.Action))
}

type change struct {
	req    sdk.Request
	device Device
	want   State
}

func (c change) make(ctx context.Context) (sdk.Result, error) {
	ctx, cancel := deadline.Early(ctx)
	defer cancel()
	before, err := c.device.Read(ctx)
	if err != nil {
		return sdk.Result{}, err
	}
	if before.State == c.want {
		before.Text = "already " + c.req.Action + ": " + before.Text
		return before.Result(), nil
	}
	sent := false
	commandErr := c.device.Switch(ctx, c.want == On, func(ctx context.Context) error {
		err := c.req.Proceed(ctx)
		sent = sent || err == nil
		return err
	})
	if !sent {
		return sdk.Result{}, commandErr
	}
	after, err := c.await(ctx, before, commandErr)
	if err != nil {
		return sdk.Result{Changed: true}, err
	}
	result := after.Result()
	result.Changed = true
	return result, nil
}

// await lets the state decide, whatever the command answered: devices fail commands that worked, and the reverse.
func (c change) await(ctx context.Context, last Reading, commandErr error) (Reading, error) {
	var readErr error
	for pause := firstPause; !deadline.Passed(ctx); pause = min(2*pause, longestPause) {
		reading, err := c.device.Read(ctx)
		switch {
		case err == nil && reading.State == c.want:
			return reading, nil
		case deadline.Passed(ctx):
			continue
		case commandErr != nil && (err != nil || reading.State != Stopping):
			return Reading{}, fmt.Errorf("switching %s failed: %w", c.req.Action, commandErr)
		case sdk.IsFatal(err):
			return Reading{}, err
		case err == nil && (pause == firstPause || reading != last):
			last = reading
			c.req.Progress("sent %s; %s", c.req.Action, last.Text)
		}
		readErr = err
		deadline.Sleep(ctx, pause)
	}
	return Reading{}, c.outOfTime(last, commandErr, readErr)
}

func (c change) outOfTime(last Reading, commandErr, readErr error) error {
	switch {
	case commandErr != nil:
		return fmt.Errorf("switching %s was not confirmed, and when last seen %s: %w", c.req.Action, last.Text, commandErr)
	case readErr != nil:
		return fmt.Errorf("%s was accepted, but then the state could not be read: %w", c.req.Action, readErr)
	case last.State == Unknown:
		return fmt.Errorf("%s was accepted, but did not show by the deadline: %s", c.req.Action, last.Text)
	}
	return fmt.Errorf("%s was accepted, but at the deadline still %s: check the device, or raise the step's timeout if it is only slow",
		c.req.Action, last.Text)
}

// OutputName names what an agent keeps about one device from one Job of a fence to the next, since the outputs of all
// steps are merged. Give it no secret.
func OutputName(kind string, device ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", device))
	return fmt.Sprintf("%s-%x", kind, sum[:6])
}
