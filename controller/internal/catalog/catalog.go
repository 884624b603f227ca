// Package catalog knows what each agent can do and how to run it, without linking any agent.
package catalog

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/properties"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const (
	// ExecutorAccount is the ServiceAccount with no rights beyond its own attempt.
	ExecutorAccount = "nodefence-executor"

	agentsProgram     = "nodefence-agents"
	clusterLabsPrefix = "fence_"
)

var (
	//go:embed data/builtin.json
	builtinData []byte
	//go:embed data/clusterlabs.json
	clusterLabsData []byte

	builtin     = sync.OnceValue(func() map[string]*Agent { return decode(builtinData, attemptapi.Builtin) })
	clusterLabs = sync.OnceValue(func() map[string]*Agent { return decode(clusterLabsData, attemptapi.ClusterLabs) })

	// ownAccount lists the agents that call the Kubernetes API.
	ownAccount = []string{"cordon", "out-of-service", "vsphere-taint", "cc-mode-evict", "pod-recycle", "workload-ready", "watchdog", "metal3"}
	// reserved lists the names that no FenceAgent may have. It never grows: a user may have taken any other name, so
	// a later built-in agent gives way to their FenceAgent.
	reserved = []string{"cc_mode_evict", "cordon", "out_of_service", "pod_recycle", "redfish", "vsphere", "vsphere_taint", "workload_ready"}
)

// Agent is an agent that a config can name. It is shared, and never changed.
type Agent struct {
	// Name is what plans call it: a FenceAgent's own name, or else Spec.Name.
	Name    string
	Spec    sdk.Spec
	Runner  attemptapi.Runner
	Outline []string
	// Err is why a FenceAgent cannot be used.
	Err error
}

// Refusals returns what the agent's own checks would refuse. Only its Job knows a FenceAgent's.
func (a *Agent) Refusals(r params.Resolved, action string, complete bool) []params.Fault {
	if a.Runner.Family == attemptapi.Custom {
		return nil
	}
	return r.Refusals(a.Spec, action, complete)
}

func decode(data []byte, family attemptapi.Family) map[string]*Agent {
	var specs []sdk.Spec
	if err := json.Unmarshal(data, &specs); err != nil {
		panic(fmt.Sprintf("the generated descriptions of the %s agents do not decode: %v", family, err))
	}
	agents := make(map[string]*Agent, len(specs))
	for _, spec := range specs {
		runner := attemptapi.Runner{Family: family, Command: []string{agentsProgram}, ServiceAccountName: ExecutorAccount}
		if family == attemptapi.ClusterLabs {
			runner.Command = append(runner.Command, spec.Name)
		} else if spec.Name == agentparams.ScriptAgent {
			runner.Family = attemptapi.Script
		} else if slices.Contains(ownAccount, spec.Name) {
			runner.ServiceAccountName = "nodefence-agent-" + spec.Name
		}
		agents[properties.Fold(spec.Name)] = &Agent{Name: spec.Name, Spec: spec, Runner: runner, Outline: params.Outline(spec, family)}
	}
	return agents
}

// Catalog is the agents that ship with nodefence, and a cluster's FenceAgents. It is safe for concurrent use.
type Catalog struct{ custom map[string]*Agent }

// New returns the catalog of a cluster with these FenceAgents.
func New(agents []*api.FenceAgent) *Catalog {
	c := &Catalog{custom: make(map[string]*Agent, len(agents))}
	for _, a := range agents {
		c.custom[properties.Fold(a.Name)] = Custom(a)
	}
	return c
}

// Custom reads a FenceAgent.
func Custom(a *api.FenceAgent) *Agent {
	agent := &Agent{Name: a.Name, Spec: ToSpec(a.Spec.Description), Runner: attemptapi.Runner{
		Family: attemptapi.Custom, Image: a.Spec.Image, Command: a.Spec.Command, ServiceAccountName: cmp.Or(a.Spec.ServiceAccountName, ExecutorAccount),
	}}
	if len(agent.Runner.Command) == 0 {
		agent.Runner.Command = []string{"/agent"}
	}
	agent.Outline = params.Outline(agent.Spec, attemptapi.Custom)
	if IsReserved(a.Name) {
		agent.Err = errors.New("a built-in agent has this name: rename the FenceAgent")
	} else if err := agent.Spec.Validate(); err != nil {
		agent.Err = fmt.Errorf("its description is not valid: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return agent
}

// oldName translates the names of rootfs/node-fencing. The action is the one that the name implies.
func oldName(name string) (key, action string) {
	switch key = properties.Fold(name); key {
	case "uncordon":
		return "cordon", "uncordon"
	case "clean_pods":
		return "out_of_service", ""
	}
	return key, ""
}

// IsBuiltin reports whether a name, old names included, is a built-in agent's.
func IsBuiltin(name string) bool {
	key, _ := oldName(name)
	return builtin()[key] != nil
}

// IsReserved reports whether a name, old names included, is one that no FenceAgent may have.
func IsReserved(name string) bool {
	key, _ := oldName(name)
	return slices.Contains(reserved, key)
}

// ImpliedAction returns the action that an agent's old name stands for, or "".
func ImpliedAction(name string) string {
	_, action := oldName(name)
	return action
}

// Builtins returns the names of the built-in agents, sorted.
func Builtins() []string { return namesOf(builtin()) }

// Lookup finds an agent, ignoring letter case and treating - and _ alike. Its error holds the fix.
func (c *Catalog) Lookup(name string) (*Agent, error) {
	key, _ := oldName(name)
	if a := builtin()[key]; a != nil && (c.custom[key] == nil || slices.Contains(reserved, key)) {
		return a, nil
	}
	if a := c.custom[key]; a != nil {
		if a.Err != nil {
			return nil, fmt.Errorf("the FenceAgent %s cannot be used: %w", a.Name, a.Err)
		}
		return a, nil
	}
	if strings.HasPrefix(key, clusterLabsPrefix) && clusterLabs()[key] != nil {
		return clusterLabs()[key], nil
	}
	if key == "ssh" {
		return nil, errors.New("ssh cannot reach a dead node, or prove that it has stopped: " +
			"use redfish, vsphere, proxmox, libvirt or a ClusterLabs agent such as fence_ipmilan, or register your own as a FenceAgent")
	}
	near := text.Suggest(name, slices.Concat(Builtins(), namesOf(c.custom), namesOf(clusterLabs())))
	if a := clusterLabs()[clusterLabsPrefix+key]; a != nil {
		near = fmt.Sprintf(" (did you mean %q?)", a.Name)
	}
	return nil, fmt.Errorf("there is no agent %q%s: use one of %s, a ClusterLabs fence_* agent or a FenceAgent's name",
		text.Cut(name, 64), near, strings.Join(Builtins(), ", "))
}

func namesOf(agents map[string]*Agent) []string {
	names := make([]string, 0, len(agents))
	for a := range maps.Values(agents) {
		names = append(names, a.Name)
	}
	slices.Sort(names)
	return names
}
