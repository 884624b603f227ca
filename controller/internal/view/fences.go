package view

import (
	"cmp"
	"reflect"
	"slices"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

func (v *View) setFence(name string, o *api.NodeFence) {
	if owner, ok := v.fenceNodes[name]; ok {
		n := v.node(owner)
		if slices.ContainsFunc(n.fences, gaveUp) {
			v.changes++
		}
		// A snapshot may still hold the old slice.
		n.fences = slices.DeleteFunc(slices.Clone(n.fences), func(f *api.NodeFence) bool { return f.Name == name })
		delete(v.fenceNodes, name)
		v.changed(owner)
	}
	if o == nil {
		return
	}
	n := v.node(o.Spec.NodeName)
	if n.fences = append(slices.Clone(n.fences), o); gaveUp(o) {
		v.changes++
	}
	slices.SortFunc(n.fences, func(a, b *api.NodeFence) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	v.fenceNodes[name] = n.name
	v.changed(n.name)
}

// gaveUp finds the fences that take a node's protection away.
func gaveUp(f *api.NodeFence) bool { return f.Status.Phase == api.PhaseGaveUp }

func (v *View) setAttempt(name string, o *attemptapi.FenceAttempt) {
	var was *attemptapi.FenceAttempt
	if owner, ok := v.attemptNodes[name]; ok {
		was = v.node(owner).attempts[name]
		delete(v.node(owner).attempts, name)
		delete(v.attemptNodes, name)
		if o == nil || o.Spec.Task.Node.Name != owner {
			v.changed(owner)
		}
	}
	if o == nil {
		delete(v.keepalives, name)
		v.editJob(name, func(j *job) { j.refusal = "" })
		return
	}
	n := v.node(o.Spec.Task.Node.Name)
	if n.attempts == nil {
		n.attempts = map[string]*attemptapi.FenceAttempt{}
	}
	n.attempts[name], v.attemptNodes[name] = o, n.name
	if was == nil || was.Status.Keepalive != o.Status.Keepalive {
		v.keepalives[name] = v.Now()
	}
	if was == nil || !onlyKeepalive(was, o) {
		v.changed(n.name)
	}
}

// onlyKeepalive reports whether an executor has only shown that it lives, which needs no decision.
func onlyKeepalive(was, now *attemptapi.FenceAttempt) bool {
	status := now.Status
	status.Keepalive = was.Status.Keepalive
	return was.UID == now.UID && was.Generation == now.Generation && !status.Renew && reflect.DeepEqual(&was.Status, &status)
}

// Fences returns every NodeFence, those of deleted Nodes too. Each node's are oldest first.
func (v *View) Fences() []*api.NodeFence {
	v.mu.Lock()
	defer v.mu.Unlock()
	all := make([]*api.NodeFence, 0, len(v.fenceNodes))
	for _, n := range v.nodes {
		all = append(all, n.fences...)
	}
	return all
}
