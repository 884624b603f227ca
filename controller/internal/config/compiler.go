// Package config compiles ConfigMaps and FencePolicies to plans, and says what is wrong with them.
package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// The names of the objects that configure nodefence.
const (
	ClusterConfigName = "fence-cluster-config"
	NodeConfigPrefix  = "fence-config-"
	MethodPrefix      = "fence-method-"
	SecretPrefix      = "secret-" + MethodPrefix
	// ConfigDataKey holds the properties of the cluster's and of a node's config.
	ConfigDataKey = "config.properties"
)

// Limits on one plan.
const (
	MaxSteps         = 64
	MaxFallback      = 8
	MaxTemplateDepth = 8
	MaxRetries       = 100
)

// Source holds the objects to compile. They are never changed.
type Source interface {
	// ConfigMap returns nil if nodefence's namespace has none of that name.
	ConfigMap(name string) *corev1.ConfigMap
	Policies() []*api.FencePolicy
	FenceAgents() []*api.FenceAgent
}

// Lister is a Source that can also list its ConfigMaps, so that an error about a missing one names the nearest.
type Lister interface {
	ConfigMapNames() []string
}

// Compiler compiles against the policies, FenceAgents and cluster config that it was made with, and against the
// other ConfigMaps as they are at each call. It is safe for concurrent use.
type Compiler struct {
	source           Source
	cel              *expr.Evaluator
	catalog          *catalog.Catalog
	settings         plan.Settings
	settingsProblems Problems
	policies         []policy
	// withSecrets is nil in the controller, which may not read them.
	withSecrets params.Objects
}

type policy struct {
	*api.FencePolicy
	selector labels.Selector
	// shared gives the one plan of a policy that reads no ConfigMap. It is nil for any other.
	shared func() (*plan.Plan, Problems)
}

// New returns a Compiler. Make another when a policy, a FenceAgent or the cluster config changes.
func New(src Source, e *expr.Evaluator) *Compiler {
	c := &Compiler{source: src, cel: e, catalog: catalog.New(src.FenceAgents())}
	c.settings, c.settingsProblems = ReadSettings(src.ConfigMap(ClusterConfigName))
	for _, p := range src.Policies() {
		selector, err := metav1.LabelSelectorAsSelector(p.Spec.Selector)
		if err != nil {
			continue
		}
		known := policy{FencePolicy: p, selector: selector}
		if len(Methods(p)) == 0 {
			known.shared = sync.OnceValues(func() (*plan.Plan, Problems) { return c.PolicyOn(p, "") })
		}
		c.policies = append(c.policies, known)
	}
	return c
}

// ReadSecrets makes the agents' checks cover the Secrets in objects. Call it before any other method.
func (c *Compiler) ReadSecrets(objects params.Objects) { c.withSecrets = objects }

// Settings returns the cluster's settings. A value that is not valid keeps its default, and pauses the cluster.
func (c *Compiler) Settings() (plan.Settings, Problems) {
	return c.settings, slices.Clone(c.settingsProblems)
}

// Compiled is what applies to one node.
type Compiled struct {
	// Plans are best first. Broken ones are included, and hidden ones left out.
	Plans    []*plan.Plan
	Problems Problems
	// Reads names every ConfigMap that was looked up, found or not.
	Reads []string
	// Hidden names the policies that select the node, but that its own ConfigMap hides.
	Hidden []string
	// Excluded is why the cluster's roles leave the node out. Plans is then empty.
	Excluded string
}

// ForNode compiles the node's own ConfigMap and the policies that select it.
func (c *Compiler) ForNode(n *facts.Node) Compiled {
	var out Compiled
	objects := &configMaps{source: c.source}
	own := objects.get(NodeConfigPrefix + n.Name)
	if own != nil {
		out.add(c.newBuild(n.Name, objects).nodeConfig(own))
	}
	for _, p := range c.policies {
		switch {
		case !p.selector.Matches(labels.Set(n.Labels)):
		case own != nil && p.Spec.Priority == 0 && p.Spec.Trigger != nil:
			out.Hidden = append(out.Hidden, p.Name)
		case p.shared != nil:
			out.add(p.shared())
		default:
			out.add(c.newBuildFor(n, objects).policy(p.FencePolicy))
		}
	}
	slices.Sort(out.Hidden)
	// At equal priority, the kinds sort the node's own ConfigMap ahead of the policies that wait for a request.
	slices.SortFunc(out.Plans, func(a, b *plan.Plan) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	out.Reads = objects.reads
	if out.Excluded = c.excluded(n); out.Excluded != "" {
		out.Plans = nil
	}
	return out
}

func (out *Compiled) add(p *plan.Plan, problems Problems) {
	if p != nil {
		out.Plans = append(out.Plans, p)
	}
	out.Problems.add(problems...)
}

func (c *Compiler) excluded(n *facts.Node) string {
	roles := c.settings.Roles
	if len(roles) == 0 || slices.ContainsFunc(n.Roles, func(r string) bool { return slices.Contains(roles, r) }) {
		return ""
	}
	return fmt.Sprintf("%s limits fencing to the roles %s, and the node has none of them: label it %s%s, or change roles",
		ClusterConfigName, strings.Join(roles, ", "), facts.RolePrefix, roles[0])
}

// NodeConfig compiles a node's own ConfigMap alone. The plan is nil if there is none, or if it lists no method.
func (c *Compiler) NodeConfig(node string) (*plan.Plan, Problems) {
	own := c.source.ConfigMap(NodeConfigPrefix + node)
	if own == nil {
		return nil, nil
	}
	return c.newBuild(node, &configMaps{source: c.source}).nodeConfig(own)
}

// Policy returns what is wrong with a policy whatever the node.
func (c *Compiler) Policy(p *api.FencePolicy) Problems {
	_, problems := c.PolicyOn(p, "")
	return problems
}

// PolicyOn compiles a policy for a node of that name, whether or not the policy selects it.
func (c *Compiler) PolicyOn(p *api.FencePolicy, node string) (*plan.Plan, Problems) {
	return c.newBuild(node, &configMaps{source: c.source}).policy(p)
}

// PolicyFor is PolicyOn for a node whose labels are known.
func (c *Compiler) PolicyFor(p *api.FencePolicy, n *facts.Node) (*plan.Plan, Problems) {
	return c.newBuildFor(n, &configMaps{source: c.source}).policy(p)
}

// Agent says how to run the agent of a planned step.
func (c *Compiler) Agent(name string) (plan.Agent, bool) {
	a, err := c.catalog.Lookup(name)
	if err != nil {
		return plan.Agent{}, false
	}
	return plan.Agent{Name: a.Spec.Name, Runner: a.Runner, Outline: a.Outline}, true
}

// Login tells which steps log in to the same device: by its address, or by the one Secret that holds it. It is "" for an
// address that may be in a node's own Secret.
func (c *Compiler) Login(agent string, source api.ParamSource) string {
	a, err := c.catalog.Lookup(agent)
	if err != nil {
		return ""
	}
	addresses := params.Resolve(a.Spec, source, nil, &configMaps{source: c.source}).Addresses()
	if len(addresses) == 0 && len(source.Secrets) == 1 {
		return source.Secrets[0].Name
	}
	return strings.Join(addresses, " ")
}

// Catalog returns the agents that plans can use.
func (c *Compiler) Catalog() *catalog.Catalog { return c.catalog }

// CheckAgent returns what is wrong with a FenceAgent.
func CheckAgent(a *api.FenceAgent) Problems {
	var problems Problems
	if err := catalog.Custom(a).Err; err != nil {
		problems.fail(place{kind: "FenceAgent", object: a.Name}, "%v", err)
	}
	return problems
}

// build is the compilation of one plan.
type build struct {
	*Compiler
	// node is empty when a policy is compiled for no node in particular.
	node string
	// facts is nil when only the node's name is known.
	facts    *facts.Node
	objects  *configMaps
	problems Problems
}

func (c *Compiler) newBuild(node string, objects *configMaps) *build {
	return &build{Compiler: c, node: node, objects: objects}
}

func (c *Compiler) newBuildFor(n *facts.Node, objects *configMaps) *build {
	return &build{Compiler: c, node: n.Name, facts: n, objects: objects}
}

// finish returns the plan, or a broken one if there were errors.
func (b *build) finish(p *plan.Plan) (*plan.Plan, Problems) {
	if broken := b.problems.Errors().Summary(); broken != "" {
		p = &plan.Plan{PlanStatus: api.PlanStatus{Kind: p.Kind, Name: p.Name, Priority: p.Priority}, Broken: broken}
	}
	return p, b.problems
}

func (b *build) failed() bool { return len(b.problems.Errors()) > 0 }

func (b *build) checkCondition(source api.Expression, at place) {
	if err := b.cel.CheckBool(string(source), expr.Scope{}); err != nil {
		b.problems.fail(at, "%v", err)
	}
}
