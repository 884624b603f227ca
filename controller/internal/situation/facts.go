// Package situation answers the questions about a node and its fences that need the facts, the config or the time. A
// question changes nothing. It may only ask Timers to have the node decided again.
package situation

import (
	"time"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// Facts are what is known of one node. A decision changes none of them.
type Facts struct {
	// NodeName is the node's name. Node is nil if no Node has it.
	NodeName  string
	Node      *facts.Node
	Heartbeat facts.Heartbeat
	// Leases holds the node's Leases by namespace.
	Leases map[string]facts.Liveness
	// Keeper is what the witnesses know of the node's keeper, and Record is its record, or nil. Witnessing says that this
	// controller is a witness.
	Keeper     facts.Hearing
	Record     *keeperapi.Keeper
	Witnessing bool
	// OwnUUID says that the Node reports a real UUID, and no other Node the same.
	OwnUUID bool
	// FailedAt is when the node turned silent or not Ready, or zero if it is well.
	FailedAt time.Time
	// Blind says that the controller cannot show that its view is live.
	Blind bool
	// Events and Pods are empty unless Watched says otherwise.
	Events  []Event
	Pods    []facts.Pod
	Watched facts.Uses

	// Plans are best first.
	Plans    []*plan.Plan
	Settings plan.Settings
	// Fences are the node's, oldest first. Attempts and Jobs are by name.
	Fences   []*api.NodeFence
	Attempts map[string]*attemptapi.FenceAttempt
	Jobs     map[string]Job

	// Checks are the results of the node's checks, and RefusedLogins when any node's check was last refused each login.
	Checks        checks.Node
	RefusedLogins map[string]time.Time

	// ClusterPauseRanOutAt is when a pause of the cluster last ended by itself, or zero.
	ClusterPauseRanOutAt time.Time

	// Nodes counts the cluster.
	Nodes int
	// Armed and Probing count the other nodes whose Jobs wait, and those of them that are blocked.
	Armed, Probing int
	// RunningJobs counts every node's Jobs that have not ended.
	RunningJobs int
	// SharedAt is when so many Jobs were last needed at once that attempts shared one.
	SharedAt time.Time

	// Controller identifies this process.
	Controller string
}

// Event is a recent event about the node.
type Event struct {
	facts.Event
	At time.Time
}

// Job is what is known of an attempt's Job.
type Job struct {
	Exists bool
	// Ended says that its pod has exited or is gone.
	Ended bool
	// Node is where its pod is, and Unfit says that this node is down or being stopped.
	Node  string
	Unfit bool
	// Outdated says that its pod has no node, and that a new Job would find one.
	Outdated bool
	// Quiet is how long its executor has gone without a keepalive, while the controller's view was live.
	Quiet time.Duration
	// Problem is why it cannot start, or how it ended.
	Problem string
}

// World answers the questions that need CEL or the config. Its answers depend on nothing but their arguments and
// the config that the plans came from.
type World interface {
	Bool(source string, v facts.Vars) (bool, error)
	String(source string, v facts.Vars) (string, error)
	Uses(source string) facts.Uses
	// Lasting reports whether an expression reads only what a node keeps when it fails.
	Lasting(source string) bool
	Agent(name string) (plan.Agent, bool)
	// Revision changes when a ConfigMap or the PodTemplate behind a step does.
	Revision(api.ParamSource) string
	// Login names the account that a step logs in to, which many nodes may share. It is "" if the config does not show it.
	Login(agent string, source api.ParamSource) string
}

// Health is how a node is, for a reader that stands outside the loop.
type Health struct {
	// Node is nil if the view does not know it, or is blind.
	Node     *facts.Node
	Kubelet  facts.Liveness
	Fences   []*api.NodeFence
	Settings plan.Settings
	// Blind says that the view is not live, so that Fences is empty whatever the node has.
	Blind bool
}
