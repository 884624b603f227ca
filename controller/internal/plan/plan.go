// Package plan holds what configs compile to. Nothing downstream knows which format
// a plan came from.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

// The kinds of object that a plan comes from.
const (
	KindPolicy    = "FencePolicy"
	KindConfigMap = "ConfigMap"
	// KindNode is the kind of a fence that takes back the marks which it found on a Node.
	KindNode = "Node"
)

// Plan says when and how to fence one node. It is shared, and never changed once compiled.
type Plan struct {
	api.PlanStatus
	// Steps are flat and in running order: Isolation, Fence, then Recovery. Fallback steps follow the step that they
	// back, and the `on` of a reboot follows the release. Undos are not listed.
	Steps []api.PlannedStep
	// Arm is how the plan's nodes must be armed, if it uses their watchdog.
	Arm *keeperapi.Request
	// Manual says that only a person can give its proof.
	Manual bool
	// Broken is why the plan did not compile. A broken plan has only its kind, name and priority.
	Broken string
}

// Releases reports whether the plan releases workloads.
func (p *Plan) Releases() bool { return p.has(api.EffectRelease) }

// Covering returns the best plan that would answer a node's death, or hold the answer back by being broken; or nil.
func Covering(plans []*Plan) *Plan {
	if i := slices.IndexFunc(plans, func(p *Plan) bool { return p.Broken != "" || p.Trigger != nil && p.Releases() }); i >= 0 {
		return plans[i]
	}
	return nil
}

// Stops reports whether the plan switches a machine off.
func (p *Plan) Stops() bool { return p.has(api.EffectStop) }

// Fences reports whether the plan stops or releases a node. One that does neither is a repair.
func (p *Plan) Fences() bool { return p.has(api.EffectStop) || p.Releases() }

// FencesUnasked reports whether the plan fences a node on a trigger of its own.
func (p *Plan) FencesUnasked() bool { return p.Trigger != nil && p.Fences() }

// Preempts reports whether the plan fences a node whenever the trigger of the other would fire.
func (p *Plan) Preempts(other *Plan) bool {
	own, its := p.Trigger, other.Trigger
	return p.FencesUnasked() && its != nil && own.When == its.When && ptr.Equal(own.Lease, its.Lease) && sets.New(own.Include...).HasAll(its.Include...)
}

func (p *Plan) has(effect api.Effect) bool {
	return slices.ContainsFunc(p.Steps, func(s api.PlannedStep) bool { return s.Effect == effect })
}

// Exempt returns why a trigger leaves the node alone, or "". A plan that fences is only patient with a shutdown, since
// a machine that stays off must be released.
func Exempt(n *facts.Node, t *api.Trigger, fences bool) string {
	switch {
	case !n.EverReady && !slices.Contains(t.Include, api.NodeJoining):
		return "the node is still joining"
	case n.ShuttingDown && !fences && !slices.Contains(t.Include, api.NodeShuttingDown):
		return "the node is shutting down cleanly"
	case n.InMaintenance && !slices.Contains(t.Include, api.NodeInMaintenance):
		// The API's InMaintenance covers a pause, but people know the two apart.
		return cmp.Or(n.PausedBecause(), "the node is in maintenance")
	}
	return ""
}

// CountsAsProof reports whether a later release must wait for this step to read off.
func CountsAsProof(s api.PlannedStep) bool {
	return s.Proves && !s.Optional && s.Stage == api.StageFence
}

// ManualAgent stands for a person, who switches the machine off and confirms that.
const ManualAgent = "manual"

// Metal3Agent has Metal3 cut the power and keep it off, and proves nothing.
const Metal3Agent = "metal3"

// Agent is how to run an agent.
type Agent struct {
	// Name is the agent's name inside its plugin.
	Name   string
	Runner attemptapi.Runner
	// Outline is how the plugin must describe itself.
	Outline []string
}

// Choose returns the plan that a NodeFence asks for, or why there is none.
func Choose(plans []*Plan, spec api.NodeFenceSpec) (*Plan, string) {
	i := slices.IndexFunc(plans, func(p *Plan) bool {
		if spec.PolicyName != "" {
			return p.Name == spec.PolicyName
		}
		return p.Broken != "" || p.Releases() || spec.Check && p.Fences()
	})
	switch {
	case i < 0 && spec.PolicyName != "":
		return nil, fmt.Sprintf("no plan named %s applies to this node: see kubectl nodefence why %s", "`"+text.Line(spec.PolicyName, 160)+"`", spec.NodeName)
	case i < 0:
		return nil, fmt.Sprintf("no plan that releases workloads applies to this node: add one, or name a policy; see kubectl nodefence why %s", spec.NodeName)
	case plans[i].Broken != "":
		return nil, plans[i].Broken
	case spec.Triggered && plans[i].Trigger == nil:
		return nil, fmt.Sprintf("%s has no trigger: post the NodeFence without spec.triggered", plans[i].Name)
	}
	return plans[i], ""
}
