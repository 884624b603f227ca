package importer

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	plans "github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// findRepeats leaves out both entries of a node that is listed twice, and both nodes' device if they share one: which
// of them is right cannot be told, and the wrong one would switch off a machine that is well.
func (j *job) findRepeats(entries []*entry) {
	entries = lists.Only(entries, func(e *entry) bool { return !e.anyNode })
	for _, same := range groups(entries, func(e *entry) string { return e.node }) {
		first := same[0]
		agree := !slices.ContainsFunc(same, func(e *entry) bool {
			return e.leftOut || !slices.EqualFunc(first.levels, e.levels, func(a, b []*device) bool { return slices.EqualFunc(a, b, (*device).equal) })
		})
		for _, e := range same[1:] {
			if !agree {
				first.leftOut = true
				j.leaveOut(e, "it is listed twice, here and at %s: remove one", first.at)
			} else if e.leftOut = reflect.DeepEqual(e.scope, first.scope); e.leftOut {
				j.warn(e.at, "%s is listed twice, here and at %s, with the same device", e.node, first.at)
			}
		}
	}
	type use struct {
		node string
		*device
	}
	var uses []use
	for _, e := range entries {
		uses = append(uses, lists.Map(e.devices(), func(d *device) use { return use{e.node, d} })...)
	}
	for _, same := range groups(uses, use.identity) {
		others := lists.Only(same, func(u use) bool { return u.node != same[0].node })
		for _, u := range others {
			j.fail(u.at, "%s, here, and %s, at %s, have the same device%s, so it is left out for both: give each its own address, or its own plug or system",
				u.node, same[0].node, same[0].at, u.shownAddress())
		}
		for _, u := range same {
			u.leftOut = u.leftOut || len(others) > 0
		}
	}
}

// groups gathers the items that have the same key, in order. An empty key is none.
func groups[T any](items []T, keyOf func(T) string) (found [][]T) {
	index := map[string]int{}
	for _, item := range items {
		key := keyOf(item)
		if i, seen := index[key]; seen {
			found[i] = append(found[i], item)
		} else if key != "" {
			index[key], found = len(found), append(found, []T{item})
		}
	}
	return found
}

// identity is the same for two devices that would switch the same machine. It is "" if the files do not tell.
func (d *device) identity() string {
	partial := d.flaw != "" || d.lacking != ""
	if d.agent == nil || partial && d.address() == "" || d.agent.Name == keeperapi.Agent || d.agent.Name == plans.ManualAgent {
		return ""
	}
	if d.address() == "" || d.agent.Runner.Family == attemptapi.Custom {
		parts := []string{d.agent.Name}
		for _, v := range d.values {
			if v.key != "username" && v.key != "password" {
				parts = append(parts, v.key, v.text)
			}
		}
		return strings.Join(parts, "\x00")
	}
	system := strings.TrimSuffix(cmp.Or(d.get("system"), d.get("systems_uri")), "/")
	if inAddress := strings.TrimSuffix(d.url().Path, "/"); strings.Contains(inAddress, "/Systems/") {
		system = cmp.Or(system, inAddress)
	}
	plug := d.get("plug")
	if !d.usesPlug() {
		plug = ""
	} else if plug == "" && d.get("vm") == "" && (d.has("vm") || partial && d.has("plug")) {
		return "" // vsphere finds the VM by the node's UUID
	}
	return strings.Join([]string{d.address(), path.Base(system), strings.TrimLeft(plug, "0"), d.get("vm"), d.get("target"), d.get("managed"), d.get("switch")}, "\x00")
}
