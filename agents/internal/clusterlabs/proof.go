package clusterlabs

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// believed reports whether the program's OFF needs nothing to bear it out.
func (d description) believed() bool {
	_, shimmed := d.inputs["snmpget_path"]
	return d.fabric || slices.Contains(exact, d.spec.Name) || shimmed && snmpStates[d.spec.Name] != nil
}

// judgeOff decides what a program's OFF is worth: from many, it means only "not known to be on".
func (p *program) judgeOff(ctx context.Context) (power.Reading, error) {
	off := power.Reading{State: power.Off, Text: p.name + " reads off"}
	if p.believed() {
		return off, nil
	}
	if meaning, ok := unseeing[p.name]; ok {
		if !p.req.Params.Bool(trustParam) {
			return p.doubt("which shows only " + meaning + ": set trust_exit_code=true to take a successful off as proof"), nil
		}
		off.Inferred = true
	}
	if answer, ok := deviceAnswers[p.name]; ok {
		out, err := p.askVerbosely(ctx)
		switch state, ok := out.state(); {
		case err != nil:
			return power.Reading{}, err
		case !ok || state != power.Off:
			return p.doubt("but did not when it was asked again: check the device"), nil
		case finds(answer.namesakes, out):
			return p.doubt("but several VMs have that name: check plug, or switch the machine off at the device"), nil
		case finds(answer.notOff, out):
			return p.doubt("but " + answer.but + ": check plug, or switch the machine off at the device"), nil
		case finds(answer.off, out):
			return off, nil
		}
	}
	if p.plug.switchedOff {
		return off, nil
	}
	return p.doubt("as it also does for a machine that is suspended or that it cannot read, and this fence did not switch it off: " +
		"check plug, or see for yourself that the machine is off and run `kubectl nodefence confirm " + p.req.Node.Name + "`"), nil
}

// askVerbosely passes its log on to nobody: it can hold a session's token.
func (p *program) askVerbosely(ctx context.Context) (output, error) {
	return p.execute(ctx, strings.Replace(p.input, "quiet=1\n", "", 1)+"verbose=1\nverbose_level=1\n", power.ActionStatus)
}

// refuseNamesakes keeps a program from switching off the first of the VMs that have the plug's name.
func (p *program) refuseNamesakes(ctx context.Context) error {
	several := deviceAnswers[p.name].namesakes
	if several == nil || p.req.Action != power.ActionOff || p.last.Text != "" { // once is enough
		return nil
	}
	out, err := p.askVerbosely(ctx)
	if err == nil && finds(several, out) {
		return sdk.Fatal(fmt.Errorf("several VMs have that name, and %s would switch the first off: give plug one that is the node's alone", p.name))
	}
	return err
}

func (p *program) doubt(why string) power.Reading {
	return power.Reading{State: power.Unknown, Text: fmt.Sprintf("no proof: %s prints OFF, %s", p.name, why)}
}

// What is known of the programs beyond their metadata, from the source of fence-agents 4.12.1. Any other program may
// print OFF for a state that it does not know.

// exact programs print OFF only when the device has said so.
var exact = []string{
	"fence_aliyun", "fence_alom", "fence_apc", "fence_aws", "fence_azure_arm", "fence_bladecenter", "fence_cdu",
	"fence_cyberpower_ssh", "fence_docker", "fence_drac", "fence_drac5", "fence_eaton_snmp", "fence_eps", "fence_gce",
	"fence_hds_cb", "fence_hpblade", "fence_ibm_powervs", "fence_ibm_vpc", "fence_idrac", "fence_ilo", "fence_ilo2",
	"fence_ilo3", "fence_ilo4", "fence_ilo5", "fence_ilo_moonshot", "fence_imm", "fence_ipmilan", "fence_ipmilanplus",
	"fence_ldom", "fence_lindypdu", "fence_netio", "fence_openstack", "fence_powerman", "fence_raritan",
	"fence_raritan_px3", "fence_redfish", "fence_rsa", "fence_rsb", "fence_xenapi", "fence_zvmip",
}

// snmpStates holds the values that mean on or off, for the programs that call every other answer off too. The shim
// fails on any other, which makes these programs exact.
var snmpStates = map[string][]string{
	"fence_apc_snmp": {"1", "2"}, "fence_tripplite_snmp": {"1", "2"}, "fence_emerson": {"1", "2"},
	"fence_ipdu": {"0", "1"}, "fence_ibmblade": {"0", "1"}, "fence_intelmodular": {"0", "2", "3"},
}

// unseeing programs have a status that never asks about power. This is what their OFF means.
var unseeing = map[string]string{
	"fence_sbd":       "that the message is in the node's slot",
	"fence_crosslink": "that the node answers no ping",
}

// A deviceAnswer finds what the device itself said, in a program's verbose log. notOff and namesakes win over off, and
// any may be nil.
type deviceAnswer struct {
	off, notOff *regexp.Regexp
	// but says what notOff found.
	but string
	// namesakes finds a search that has matched several VMs.
	namesakes *regexp.Regexp
}

func finds(pattern *regexp.Regexp, out output) bool {
	return pattern != nil && pattern.MatchString(out.stderr)
}

var deviceAnswers = map[string]deviceAnswer{
	"fence_rhevm": {off: regexp.MustCompile(`<(status|state)>down</`), namesakes: regexp.MustCompile(`(?s)<vm .*<vm `)},
	"fence_pve":   {off: regexp.MustCompile(`"status": ?"stopped"`), notOff: regexp.MustCompile(`"lock": ?"suspend`), but: "the VM is hibernated"},
	"fence_vmware_rest": {
		off: regexp.MustCompile(`'POWERED_OFF'`), notOff: regexp.MustCompile(`'SUSPENDED'`), but: "the VM is suspended",
		namesakes: regexp.MustCompile(`'power_state'.*'power_state'`),
	},
	// A guest that is "shut off" may have been saved, and would carry on where it was.
	"fence_virsh": {notOff: regexp.MustCompile(`(in shutdown|pmsuspended|crashed)\r?\n`), but: "the guest is shutting down, suspended or crashed"},
}
