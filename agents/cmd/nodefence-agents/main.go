// A BMC makes its own certificate, and may give it a negative serial number.
//go:debug x509negativeserial=1

// Command nodefence-agents is the plugin that serves the built-in agents, or one ClusterLabs fence_* program.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/builtin"
	"github.com/nodefence/nodefence/agents/internal/clusterlabs"
	"github.com/nodefence/nodefence/agents/internal/shim"
	"github.com/nodefence/nodefence/internal/version"
	"github.com/nodefence/nodefence/sdk"
)

const usage = `Usage: nodefence-agents [AGENT] [describe]
       nodefence-agents --version

The plugin that a nodefence Job runs. It serves every built-in agent, or only AGENT: a built-in one, or an installed
ClusterLabs program such as fence_ipmilan. With describe, it prints their parameters and actions as JSON.
`

func main() {
	shim.RunIfLinked()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "nodefence-agents:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if n := len(args); n > 0 && args[n-1] == "describe" {
		args = args[:n-1] // sdk.Serve reads it
	}
	switch {
	case len(args) == 0:
		sdk.ServePerNode(builtin.Agents) // the fences of a rack share a Job and its plugin
	case len(args) > 1:
		return fmt.Errorf("too many arguments\n%s", usage)
	case slices.Contains([]string{"--version", "-version", "version"}, args[0]):
		fmt.Println("nodefence-agents", version.String())
	case slices.Contains([]string{"--help", "-help", "-h", "help"}, args[0]):
		fmt.Print(usage)
	default:
		agent, err := find(args[0])
		if err != nil {
			return err
		}
		sdk.Serve(agent)
	}
	return nil
}

func find(name string) (sdk.Agent, error) {
	if strings.HasPrefix(name, "fence_") || strings.HasPrefix(name, "fence-") {
		return clusterlabs.New(context.Background(), name)
	}
	var names []string
	for _, agent := range builtin.Agents() {
		if agent.Describe().Name == name {
			return agent, nil
		}
		names = append(names, agent.Describe().Name)
	}
	return nil, fmt.Errorf("there is no agent %q: use one of %s, or a ClusterLabs fence_* program", name, strings.Join(names, ", "))
}
