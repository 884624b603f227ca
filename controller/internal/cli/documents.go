package cli

import (
	"reflect"

	"github.com/nodefence/nodefence/controller/internal/cli/agentcmd"
	"github.com/nodefence/nodefence/controller/internal/cli/checkcmd"
	"github.com/nodefence/nodefence/controller/internal/cli/fencecmd"
	"github.com/nodefence/nodefence/controller/internal/cli/lintcmd"
	"github.com/nodefence/nodefence/controller/internal/cli/plancmd"
	"github.com/nodefence/nodefence/controller/internal/cli/statuscmd"
	"github.com/nodefence/nodefence/controller/internal/cli/whycmd"
)

// A Document is what a command writes for -o.
type Document struct {
	Command string
	Of      reflect.Type
}

// Documents lists them all, for the manual and for the check of what is promised. `agent describe` writes a FenceAgent.
func Documents() []Document {
	return []Document{
		{"why", reflect.TypeFor[whycmd.Answer]()},
		{"status", reflect.TypeFor[statuscmd.Cluster]()},
		{"status NODE", reflect.TypeFor[statuscmd.Node]()},
		{"status NODE -w", reflect.TypeFor[statuscmd.Fence]()},
		{"check", reflect.TypeFor[checkcmd.Report]()},
		{"fence", reflect.TypeFor[fencecmd.Report]()},
		{"lint", reflect.TypeFor[lintcmd.Report]()},
		{"plan", reflect.TypeFor[plancmd.Document]()},
		{"agent run", reflect.TypeFor[agentcmd.RunReport]()},
		{"agent test", reflect.TypeFor[agentcmd.TestReport]()},
		{"version", reflect.TypeFor[versionReport]()},
	}
}
