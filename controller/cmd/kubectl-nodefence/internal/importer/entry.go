package importer

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/controller/internal/catalog"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

type place = manifest.Position

// An entry is what the files say about one node.
type entry struct {
	at place
	// node is the name in the files, and the Node's once they are matched.
	node string
	// anyNode says that the entry is for all that its scope selects. Its node is then only a name for messages.
	anyNode bool
	// hostname is the label by which a policy selects the node.
	hostname string
	// levels are tried in turn, and all devices of one must succeed.
	levels [][]*device
	// hold, if any, keeps Metal3 from switching the machine back on.
	hold  *device
	scope scope
	// leftOut says that an error has been reported, and that nothing is written for the entry.
	leftOut bool
}

func (e *entry) devices() []*device { return slices.Concat(e.levels...) }

// A scope is what the files say about a policy. Entries with the same scope and the same steps share one.
type scope struct {
	// name, if any, follows --name in place of the agents' names.
	name     string
	selector metav1.LabelSelector
	dryRun   bool
}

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
