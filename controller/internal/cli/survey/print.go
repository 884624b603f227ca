package survey

import (
	"github.com/nodefence/nodefence/controller/internal/cli/console"
	"github.com/nodefence/nodefence/controller/internal/view"
)

var coverageWords = map[view.Coverage]string{
	view.Protected:   "protected",
	view.Unprotected: "unprotected: no plan with a trigger releases its workloads",
	view.DryRun:      "dry run: its plan would only look",
	view.Broken:      "broken: its config has an error",
	view.Excluded:    "excluded by the cluster's roles",
}

// PrintNode writes a node's health and coverage.
func PrintNode(p console.Page, ready bool, lease Lease, coverage view.Coverage) {
	health, shown := "Ready", p
	if !ready {
		health = "not Ready"
	}
	if !ready || lease.Stale {
		shown = p.In(p.Bad)
	}
	shown.Fieldf("Node", "%s; %s", health, lease)
	Ink(p, coverage).Fieldf("Coverage", "%s", coverageWords[coverage])
}

// Ink colours a page by a coverage.
func Ink(p console.Page, coverage view.Coverage) console.Page {
	switch coverage {
	case view.Protected:
		return p.In(p.Good)
	case view.Broken:
		return p.In(p.Bad)
	}
	return p.In(p.Warn)
}
