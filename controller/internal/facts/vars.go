// Package facts holds what is known about a node, in the shape that CEL sees.
package facts

import "time"

// Vars are the CEL variables. Fence and Steps are set in steps only.
type Vars struct {
	Node   *Node
	Lease  Lease
	Keeper Keeper
	Events []Event
	Pods   []Pod
	Fence  Fence
	Steps  map[string]Step
}

// Uses says which variables an expression names, beyond node, lease and keeper.
type Uses struct {
	Events, Pods bool
	// Progress is set by steps and fence.proven, whose values change as a fence goes on.
	Progress bool
}

// Or returns what either uses.
func (u Uses) Or(o Uses) Uses {
	return Uses{Events: u.Events || o.Events, Pods: u.Pods || o.Pods, Progress: u.Progress || o.Progress}
}

// Node is the variable `node`. It is shared, and never changed once made.
type Node struct {
	Name          string               `cel:"name"`
	UID           string               `cel:"uid"`
	ProviderID    string               `cel:"providerID"`
	SystemUUID    string               `cel:"systemUUID"`
	Labels        map[string]string    `cel:"labels"`
	Annotations   map[string]string    `cel:"annotations"`
	Roles         []string             `cel:"roles"`
	Taints        []Taint              `cel:"taints"`
	Conditions    map[string]Condition `cel:"conditions"`
	Ready         bool                 `cel:"ready"`
	EverReady     bool                 `cel:"everReady"`
	Unschedulable bool                 `cel:"unschedulable"`
	ControlPlane  bool                 `cel:"controlPlane"`
	ShuttingDown  bool                 `cel:"shuttingDown"`
	InMaintenance bool                 `cel:"inMaintenance"`

	unreadySince time.Time
	pauseEnd     time.Time
	bootID       string
}

// Taint is one of a node's taints.
type Taint struct {
	Key    string `cel:"key"`
	Value  string `cel:"value"`
	Effect string `cel:"effect"`
}

// Condition is one of a node's conditions.
type Condition struct {
	Status  string `cel:"status"`
	Reason  string `cel:"reason"`
	Message string `cel:"message"`
}

// Lease is the variable `lease`. A missing Lease is not stale.
type Lease struct {
	Exists bool `cel:"exists"`
	Stale  bool `cel:"stale"`
}

// Event is an item of `events`.
type Event struct {
	Type    string `cel:"type"`
	Reason  string `cel:"reason"`
	Message string `cel:"message"`
	Source  string `cel:"source"`
	Count   int64  `cel:"count"`
}

// Pod is an item of `pods`.
type Pod struct {
	Name         string            `cel:"name"`
	Namespace    string            `cel:"namespace"`
	Labels       map[string]string `cel:"labels"`
	Phase        string            `cel:"phase"`
	Reason       string            `cel:"reason"`
	OwnerKind    string            `cel:"ownerKind"`
	OwnerName    string            `cel:"ownerName"`
	Ready        bool              `cel:"ready"`
	Terminating  bool              `cel:"terminating"`
	HasClaim     bool              `cel:"hasClaim"`
	Stuck        bool              `cel:"stuck"`
	StuckReason  string            `cel:"stuckReason"`
	StuckMessage string            `cel:"stuckMessage"`
	Wedged       bool              `cel:"wedged"`
}

// Fence is the variable `fence`.
type Fence struct {
	Name       string            `cel:"name"`
	PolicyName string            `cel:"policyName"`
	Reason     string            `cel:"reason"`
	Requested  bool              `cel:"requested"`
	Proven     bool              `cel:"proven"`
	Inputs     map[string]string `cel:"inputs"`
}

// Step is a value of `steps`.
type Step struct {
	State    string            `cel:"state"`
	Changed  bool              `cel:"changed"`
	Attempts int64             `cel:"attempts"`
	Outputs  map[string]string `cel:"outputs"`
}
