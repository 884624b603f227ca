// Package view is the controller's picture of the cluster: trimmed objects, each node's liveness,
// and which node to decide again when something changes. It calls no API; watches and reads feed it.
package view

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/liveness"
	"github.com/nodefence/nodefence/controller/internal/witness"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// Options configure a View.
type Options struct {
	// Controller identifies this process.
	Controller string
	CEL        *expr.Evaluator
	// Now must never jump.
	Now func() time.Time
	// Witness is nil if this controller is none. The View tells it of the records and the roster.
	Witness *witness.Witness
	// Changed is told which node to decide again, or Cluster. It must not call the View.
	Changed func(node string)
}

// Cluster stands in for a node's name when the storm mark needs changing.
const Cluster = ""

// View is safe for concurrent use.
type View struct {
	options Options
	configs *configs

	mu       sync.Mutex
	tables   [kinds]table
	nodes    map[string]*node
	liveness liveness.Tracker
	// fenceNodes and attemptNodes say whose an object is, once only its name is known.
	fenceNodes, attemptNodes map[string]string
	jobs                     map[string]*job
	// sharedAt is when the latest shared Job appeared.
	sharedAt    time.Time
	runningJobs int
	// keepalives holds when each attempt's executor was last seen to send a keepalive.
	keepalives map[string]time.Time
	workloads  workloads
	// uuids counts the Nodes that report each.
	uuids map[string]int
	// active holds the nodes that have a fence at work.
	active map[string]*node

	// refusedLogins holds when a check was last refused each login.
	refusedLogins map[string]time.Time
	// pauseRanOutAt is when a pause of the cluster last ended by itself.
	pauseRanOutAt time.Time

	ledger             guard.Ledger
	ledgerErr          error
	cluster            guard.Cluster
	counted            time.Time
	usePods, useEvents int
	// changes grows when a policy's status could change.
	changes uint64
	// methodChanges grows when a method or a template does.
	methodChanges uint64
	// ledgerChanges grows when the ledger does, and configChanges when any other ConfigMap does.
	ledgerChanges, configChanges uint64
}

// node is all that is kept under one node's name.
type node struct {
	name    string
	facts   *facts.Node
	reports liveness.Reports
	// unreadyAt is since when it has not been Ready, or zero.
	unreadyAt time.Time
	fences    []*api.NodeFence
	attempts  map[string]*attemptapi.FenceAttempt

	checks checks.Node

	// record is its keeper's, or nil, and keeper what was last made of that keeper.
	record *keeperapi.Keeper
	keeper facts.Keeper
	// spentUntil is when the node's allowance of writes will be whole again.
	spentUntil time.Time

	// The rest is from the last decision.
	memory   core.Memory
	needs    core.Needs
	reads    []uint32
	answers  *answers
	coverage coverage.Config
	problem  string
	broken   []string
}

// New returns an empty View.
func New(o Options) *View {
	return &View{
		options: o, configs: newConfigs(o.CEL), nodes: map[string]*node{},
		fenceNodes: map[string]string{}, attemptNodes: map[string]string{}, jobs: map[string]*job{}, active: map[string]*node{},
		keepalives: map[string]time.Time{}, uuids: map[string]int{},
	}
}

// Now returns the View's time.
func (v *View) Now() time.Time { return v.options.Now() }

func (v *View) node(name string) *node {
	n := v.nodes[name]
	if n == nil {
		n = &node{name: name}
		v.nodes[name] = n
	}
	return n
}

// Names returns every node that something is known of, sorted.
func (v *View) Names() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.nodes))
}

func (v *View) changed(node string) {
	if node != Cluster {
		v.options.Changed(node)
	}
}

func (v *View) changedAll() {
	for name := range v.nodes {
		v.changed(name)
	}
}

func (v *View) changedActive() {
	for name := range v.active {
		v.changed(name)
	}
}
