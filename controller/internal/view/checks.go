package view

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/checks"
)

// Checks returns the results of the last checks, with an entry for every Node.
func (v *View) Checks() map[string]checks.Node {
	v.mu.Lock()
	defer v.mu.Unlock()
	all := make(map[string]checks.Node, len(v.nodes))
	for name, n := range v.nodes {
		if n.facts != nil {
			all[name] = n.checks
		}
	}
	return all
}

// setChecks takes a new version of one of the ConfigMaps in which checks are recorded. Either may be nil.
func (v *View) setChecks(was, now *corev1.ConfigMap) {
	for _, name := range checks.Changed(was, now) {
		n := v.node(name)
		n.checks = checks.Get(now, name)
		for _, result := range n.checks {
			v.noteLogins(result)
		}
		v.changes++
		v.changed(name)
	}
}

// noteLogins replaces the map, as snapshots share it. A refusal stands until its login works for some node.
func (v *View) noteLogins(result checks.Result) {
	for _, login := range result.Logins {
		at, refused := v.refusedLogins[login]
		if result.At.Before(at) || !refused && !result.Refused {
			continue
		}
		logins := map[string]time.Time{}
		maps.Copy(logins, v.refusedLogins)
		if logins[login] = result.At; !result.Refused {
			delete(logins, login)
		}
		v.refusedLogins = logins
	}
}
