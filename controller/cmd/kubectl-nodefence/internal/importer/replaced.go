package importer

import (
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// warnOfReplaced tells of the nodes that would lose their policy, as when two racks' files are imported in turn.
func (j *job) warnOfReplaced(p *api.FencePolicy, imported map[string]bool) {
	for _, old := range j.cluster.policies {
		if old.Name != p.Name {
			continue
		}
		if lost := lists.Only(j.cluster.selected(old.Spec.Selector), func(name string) bool { return !imported[name] }); len(lost) > 0 {
			j.warn(place{}, "applying this replaces the FencePolicy %s, and so takes it from %s: import their files too, or give these another --name",
				p.Name, text.Some(lost, 10))
		}
		if p.Spec.DryRun && !old.Spec.DryRun {
			j.warn(place{}, "applying this makes the FencePolicy %s a dry run, so it stops protecting its nodes", p.Name)
		}
	}
}

// reportLeftOver tells of the policies of an earlier import that this one does not replace, as no node has their agent any more.
func (j *job) reportLeftOver(printed []*api.FencePolicy, imported map[string]bool) {
	for _, old := range j.cluster.policies {
		if !strings.HasPrefix(old.Name, j.policyPrefix()) || slices.ContainsFunc(printed, func(p *api.FencePolicy) bool { return p.Name == old.Name }) {
			continue
		}
		selected := j.cluster.selected(old.Spec.Selector)
		if both := lists.Only(selected, func(name string) bool { return imported[name] }); len(both) > 0 {
			j.fail(place{}, "the FencePolicy %s is not replaced, and would stand in the way of the new one for %s: after applying, run kubectl delete fencepolicy %[1]s",
				old.Name, text.Some(both, 10))
		} else if len(selected) > 0 {
			j.warn(place{}, "the FencePolicy %s is not replaced, and goes on fencing %s: to end that, run kubectl delete fencepolicy %[1]s", old.Name, text.Some(selected, 10))
		}
	}
}
