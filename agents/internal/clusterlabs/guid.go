package clusterlabs

import (
	"cmp"
	"context"
	"encoding/hex"
	"os"
	"strings"
	"time"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/agents/internal/shim"
	"github.com/nodefence/nodefence/internal/smbios"
	"github.com/nodefence/nodefence/sdk"
)

// guidWithin counts from the start of a reading of off, which must stay younger than the default proof_lifetime.
const guidWithin = 8 * time.Second

// systemGUID is what a BMC answered. It is asked once for each input, so that later readings cost no more than a status.
type systemGUID struct {
	askedWith string
	answer    []byte
	// hurried says that guidWithin ran out, so the BMC may have an answer after all.
	hurried bool
}

func (d description) speaksIPMI() bool {
	_, lan := d.inputs["lanplus"]
	_, tool := d.inputs["ipmitool_path"]
	return lan && tool
}

// verify follows a status that worked, so a wrong password is never tried twice.
func (p *program) verify(ctx context.Context, began time.Time) (bool, error) {
	if !p.speaksIPMI() || !p.req.Params.Bool(identity.Param.Name) || smbios.Forms(p.req.Node.SystemUUID) == nil {
		return false, nil
	}
	// No proof rests on a reading of on, and an off may follow it. So a slow BMC then gets all the time that it needs.
	if on := p.last.State == power.On; p.guid.askedWith != p.key() || on && p.guid.hurried {
		asking := ctx
		if !on {
			var cancel context.CancelFunc
			asking, cancel = context.WithDeadline(ctx, began.Add(guidWithin))
			defer cancel()
		}
		answer := p.askGUID(asking)
		if err := ctx.Err(); err != nil {
			return false, err
		}
		*p.guid = systemGUID{p.key(), answer, len(answer) == 0 && asking.Err() != nil}
	}
	verified, err := identity.VerifyGUID(p.req, "the BMC "+cmp.Or(p.req.Params.String("ip"), p.req.Params.String("plug")), p.guid.answer)
	// A BMC may give no GUID before the off, and another machine's after it. Whoever's it is, we owe it its power.
	if p.req.Action == power.ActionOn && p.req.Outputs[p.offOutput()] != "" {
		p.mismatch = err
		return verified, nil
	}
	return verified, err
}

// offOutput names the output which says that this fence sent this very BMC an off.
func (p *program) offOutput() string { return p.plug.output + "-off" }

// noteOff sets it. A later attempt's outputs replace this one's, so each repeats it.
func (p *program) noteOff(result *sdk.Result) {
	if p.speaksIPMI() && p.req.Action == power.ActionOff && (result.Changed || p.req.Outputs[p.offOutput()] != "") {
		if result.Outputs == nil {
			result.Outputs = map[string]string{}
		}
		result.Outputs[p.offOutput()] = "sent"
	}
}

// askGUID has the program build ipmitool's command line, and the shim change its question. Any failure is no answer.
func (p *program) askGUID(ctx context.Context) []byte {
	shims, err := p.installShims(ctx)
	if err != nil {
		return nil
	}
	defer shims.remove()
	env, path := shim.AskGUID(shims.dir)
	_, _ = execute(ctx, p.argv, shims.rewrite(p.input)+"action="+power.ActionStatus+"\n", append(shims.env, env)...)
	printed, _ := os.ReadFile(path)
	guid, err := hex.DecodeString(strings.Join(strings.Fields(string(printed)), ""))
	if err != nil {
		return nil
	}
	return guid
}
