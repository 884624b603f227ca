package situation

import (
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// evaluateWithKeeper is Evaluate for a trigger. It also tells when that is true only by the keeper's silence.
func (n *OfNode) evaluateWithKeeper(when api.Expression, vars facts.Vars, unsure, fences bool) Verdict {
	v := n.Evaluate(when, vars, unsure)
	switch {
	case v.IsTrue && !vars.Keeper.Heard:
		vars.Keeper.Heard, vars.Keeper.Silent = true, false
		v.Early = !n.Evaluate(when, vars, unsure).IsTrue && !n.Unreachable()
	case !v.IsTrue && !v.Broken && vars.Keeper.Silent && fences:
		// A silent keeper foretells what Kubernetes will show.
		stale := vars.Lease.Stale == vars.Lease.Exists && n.Silent()
		vars.Node, vars.Lease.Stale = n.Node.AsUnreachable(), vars.Lease.Exists
		if n.Evaluate(when, vars, false).IsTrue {
			v = Verdict{IsTrue: true, Early: !stale}
		}
	}
	return v
}
