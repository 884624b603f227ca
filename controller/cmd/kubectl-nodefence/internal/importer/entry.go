package importer

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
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
