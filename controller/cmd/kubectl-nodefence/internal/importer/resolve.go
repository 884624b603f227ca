package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const (
	actionOff    = "off"
	actionOn     = "on"
	actionReboot = "reboot"
)

// unfit holds the programs that no step can stand for, though a config may name them.
var unfit = map[string]string{
	"fence_sbd":             "SBD needs its daemon on the node, and cannot read the power",
	"fence_watchdog":        "SBD needs its daemon on the node, and cannot read the power",
	"fence_heuristics_ping": "it only tests the network for Pacemaker; nodefence's guards take its place",
	"fence_compute":         "it switches nothing off",
	"fence_evacuate":        "it switches nothing off",
}

// lookUp finds the device's agent, or gives the device a flaw.
func (j *job) lookUp(d *device) bool {
	var err error
	if strings.HasPrefix(d.agentName, "external/") {
		d.refuse(d.agentName + " is a Linux-HA plugin: use a fence_* agent for this device")
	} else if d.agent, err = j.catalog.Lookup(d.agentName); err != nil {
		d.refuse(cmp.Or(unfit[d.agentName], err.Error()))
	} else {
		d.refuse(unfit[d.agent.Name])
	}
	return d.agent != nil
}

// resolve checks each device as lint will.
func (j *job) resolve(e *entry) {
	for _, d := range e.devices() {
		if e.leftOut {
			return
		}
		if d.flaw == "" {
			d.refuse(d.checkAction())
		}
		if d.flaw == "" {
			d.refuse(j.checkParams(d))
		}
		if d.flaw != "" {
			j.leaveOutDevice(e, d, d.flaw)
		}
	}
}

func (d *device) checkAction() string {
	off, _ := d.agent.Spec.Action(actionOff)
	_, hasOn := d.agent.Spec.Action(actionOn)
	switch {
	case d.action != "" && d.action != actionOff && d.action != actionReboot:
		return fmt.Sprintf("the action %s does not fence a node: use reboot or off", text.Quote(d.action))
	case d.isolates():
		d.action = actionOff
	case off.Effect != sdk.Stop || !off.Proves:
		return d.agent.Name + " cannot read that a machine is off, so no workload could be released: use a power device"
	case !hasOn:
		d.action = actionOff
	}
	d.action = cmp.Or(d.action, actionReboot)
	return ""
}

// oneSecret offers a device's values to params.Resolve, which takes a Secret's as they are.
type oneSecret map[string][]byte

func (oneSecret) Method(string) *params.Method      { return nil }
func (s oneSecret) Secret(string) map[string][]byte { return s }

func (j *job) checkParams(d *device) string {
	if j.cluster != nil && d.has("thumbprint") && d.get("thumbprint")+d.get("ca") == "" {
		d.setText("thumbprint", j.cluster.thumbprints[d.address()])
	}
	given := oneSecret{}
	for i, v := range d.values {
		p, _ := d.agent.Spec.Param(v.key)
		_, fits := property(v)
		// A script's command line or an address may hold a login too.
		d.values[i].secret = v.secret || p.Secret || !fits || strings.HasSuffix(v.key, "_script") || hasLogin.MatchString(v.text)
		given[v.key] = secretBytes(v.text)
		if strings.HasSuffix(v.key, "_script") || strings.HasSuffix(v.key, "_file") {
			j.warn(d.at, "%s names a file, which a Job has only if you add it to its image: prefer a password in the Secret", v.key)
		}
	}
	r := params.Resolve(d.agent.Spec, api.ParamSource{ParamsFrom: d.computed, Secrets: []api.SecretSource{{}}}, nil, given)
	var flaws []string
	for _, f := range r.Faults {
		flaws = append(flaws, f.Key+": "+f.Message)
	}
	for _, f := range d.agent.Refusals(r, actionOff, d.lacking == "") {
		flaws = append(flaws, f.Message)
	}
	if d.agent.Runner.Family == attemptapi.ClusterLabs {
		r.Missing = append(r.Missing, r.Lacks(d.agent.Spec)...)
	}
	// These programs run without a password, but then log in as nobody.
	if d.has("lanplus") && d.get("password")+d.get("password_script") == "" && (d.get("username") != "" || d.lacking != "") {
		r.Missing = append(r.Missing, sdk.Param{Name: "password"})
	}
	if d.has("lanplus") && d.get("username") == "" && d.lacking != "" {
		r.Missing = append(r.Missing, sdk.Param{Name: "username"})
	}
	var missing []string
	for _, p := range r.Missing {
		if known, _ := d.agent.Spec.Param(p.Name); d.lacking != "" || j.noSecrets && (known.Secret || p.Name == "username") {
			d.supply = append(slices.Clip(d.supply), p.Name)
		} else {
			missing = append(missing, p.Name)
		}
	}
	const orSupply = "pass --no-secrets and supply the Secrets yourself"
	switch onlyLogin := len(lists.Only(missing, func(name string) bool { return name != "username" && name != "password" })) == 0; {
	case len(flaws) > 0:
		return strings.Join(flaws, "; ")
	case d.lacking != "" && !j.noSecrets:
		return d.lacking + " is not in these files: add it, or " + orSupply
	case len(missing) > 0 && onlyLogin:
		return fmt.Sprintf("it has no %s: add that, or %s", strings.Join(missing, " or "), orSupply)
	case len(missing) > 0:
		return fmt.Sprintf("it has no %s, which %s needs: add that", strings.Join(missing, " or "), d.agent.Name)
	}
	slices.SortFunc(d.values, func(a, b value) int { return cmp.Compare(a.key, b.key) })
	return ""
}
