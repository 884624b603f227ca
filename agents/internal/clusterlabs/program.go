package clusterlabs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// program is a program with one request's parameters.
type program struct {
	description
	name, input string
	argv        []string
	secrets     []string
	req         sdk.Request
	plug        *plug
	guid        *systemGUID
	last        power.Reading
	// mismatch is a wrong GUID that did not stop an on.
	mismatch error
}

func (p *program) key() string { return p.req.Fence + "\n" + p.req.Node.UID + "\n" + p.input }

func (p *program) device() power.Device {
	if p.name == fenceAWS {
		return &instance{program: p}
	}
	return p
}

func (p *program) Read(ctx context.Context) (power.Reading, error) {
	began := time.Now()
	out, err := p.run(ctx, power.ActionStatus)
	switch state, ok := out.state(); {
	case err != nil:
	case !ok:
		err = out.failure(p.name, power.ActionStatus, p.secrets)
	case state == power.Off:
		p.last, err = p.judgeOff(ctx)
	default:
		err = p.refuseNamesakes(ctx)
		p.last = power.Reading{State: power.On, Text: p.name + " reads on"}
		p.plug.set(false)
	}
	if err == nil {
		p.last.Verified, err = p.verify(ctx, began)
	}
	return p.last, err
}

func (p *program) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	action := power.ActionOff
	switch {
	case on:
		action = power.ActionOn
	case p.last.State == power.Unknown:
		return errors.New(p.last.Text) // the program would send nothing to what it takes for off
	}
	if err := p.waitOutDelay(ctx, on); err != nil {
		return err
	}
	if err := proceed(ctx); err != nil {
		return err
	}
	p.plug.set(false)
	out, err := p.run(ctx, action)
	switch {
	case err != nil:
		return err
	case out.code != 0:
		return out.failure(p.name, action, p.secrets)
	case !on && strings.Contains(out.stdout, "Already OFF"):
		return fmt.Errorf("%s sent no command, since by then it took the machine for off", p.name)
	}
	p.plug.set(!on)
	return nil
}

func (p *program) waitOutDelay(ctx context.Context, on bool) error {
	if on || deadline.Sleep(ctx, p.req.Params.Duration(delayParam)) {
		return nil
	}
	return fmt.Errorf("the step ended before %s could switch off: lower delay, or raise the step's timeout", p.name)
}

// run passes the program's log on.
func (p *program) run(ctx context.Context, action string) (output, error) {
	out, err := p.execute(ctx, p.input, action)
	if out.stderr != "" {
		fmt.Fprintln(os.Stderr, hide(out.stderr, p.secrets))
	}
	return out, err
}

func (p *program) execute(ctx context.Context, input, action string) (out output, err error) {
	shims, err := p.installShims(ctx)
	if err == nil {
		defer shims.remove()
		if p.name == fenceAWS {
			shims.env = append(shims.env, awsEnv(p.req)...)
		}
		// The last of two equal keys wins, so the action goes last.
		out, err = execute(ctx, p.argv, shims.rewrite(input)+"action="+action+"\n", shims.env...)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s %s did not finish in time and was killed: check ip and the network path to the device, or raise the step's timeout", p.name, action)
	}
	return out, err
}
