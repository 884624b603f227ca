package incident

import (
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// ByWatchdog reports whether a step is the built-in watchdog's. A FenceAgent of that name is a device like any other.
func ByWatchdog(c *config.Compiler, s api.PlannedStep) bool { return builtin(c, s, keeperapi.Agent) }

// ByPerson is the same for the agent manual.
func ByPerson(c *config.Compiler, s api.PlannedStep) bool { return builtin(c, s, plan.ManualAgent) }

func builtin(c *config.Compiler, s api.PlannedStep, name string) bool {
	if c == nil || s.Agent != name {
		return false
	}
	agent, _ := c.Agent(name)
	return agent.Runner.Family == attemptapi.Builtin
}

// Does says in a few words what a step does. The compiler may be nil.
func Does(c *config.Compiler, s api.PlannedStep) string {
	what := s.Agent
	if s.Action != s.Agent {
		what += " " + s.Action
	}
	switch {
	case c == nil && (s.Agent == plan.ManualAgent || s.Agent == keeperapi.Agent):
		return what // a FenceAgent may have that name
	case ByPerson(c, s):
		return what + ": waits for you to switch the machine off, and to confirm that"
	case ByWatchdog(c, s) && s.Effect == api.EffectStop:
		return what + ": has the machine reset itself"
	case ByWatchdog(c, s):
		return what + ": lets the rebooted node report again"
	}
	switch s.Effect {
	case api.EffectStop:
		return what + ": switches the machine off at once"
	case api.EffectDisrupt:
		return what + ": disrupts the node"
	case api.EffectRelease:
		return what + ": releases its pods and volumes"
	}
	return what
}
