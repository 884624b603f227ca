package importer

import (
	"cmp"
	"slices"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// A device is one agent with the parameters that reach one machine or outlet.
type device struct {
	at place
	// label is its name in the files, if it has one.
	label     string
	agentName string
	// action is "" for a reboot.
	action string
	values []value
	// computed are the parameters that are made from the node's name.
	computed map[string]api.Expression
	// lacking names a Secret or a file that has some of its parameters, and that was not given.
	lacking string
	// flaw is why it is left out, if its reader knows of a reason.
	flaw string

	// agent is set once the device has been checked, and supply names the parameters that only the user can give.
	agent   *catalog.Agent
	supply  []string
	leftOut bool
}

type value struct {
	key, text string
	// secret says that it goes into the Secret.
	secret bool
}

func (d *device) get(key string) string {
	if i := slices.IndexFunc(d.values, func(v value) bool { return v.key == key }); i >= 0 {
		return d.values[i].text
	}
	return ""
}

// set replaces an earlier value. An empty one is none.
func (d *device) set(v value) {
	if d.values = slices.DeleteFunc(d.values, func(other value) bool { return other.key == v.key }); v.text != "" {
		d.values = append(d.values, v)
	}
}

func (d *device) setText(key, text string) { d.set(value{key: key, text: text}) }

// refuse keeps the first reason.
func (d *device) refuse(flaw string) { d.flaw = cmp.Or(d.flaw, flaw) }

// setForeign sets a parameter as another tool spells it, and reports whether the agent has it.
func (d *device) setForeign(v value) bool {
	p, ok := d.agent.Spec.Param(v.key)
	if v.key = p.Name; ok {
		d.set(v)
	}
	return ok
}

func (d *device) has(param string) bool {
	_, ok := d.agent.Spec.Param(param)
	return ok
}

// isolates reports whether the device leaves the machine running, as a storage switch does.
func (d *device) isolates() bool {
	if d.agent == nil {
		return false
	}
	off, _ := d.agent.Spec.Action(actionOff)
	return off.Effect == sdk.Disrupt
}

// usesPlug is false for a BMC's program, which ignores its plug unless that is the address.
func (d *device) usesPlug() bool {
	asIP, _ := text.ParseBool(d.get("port_as_ip"))
	return asIP || !d.has("port_as_ip") || d.agent.Name == "fence_powerman"
}

func (d *device) equal(other *device) bool {
	return d.agent == other.agent && d.action == other.action && slices.Equal(d.values, other.values)
}
