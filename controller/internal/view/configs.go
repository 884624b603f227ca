package view

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// configs has a lock of its own, so that compiling never holds up a heartbeat.
type configs struct {
	cel *expr.Evaluator

	mu         sync.RWMutex
	configMaps map[string]*corev1.ConfigMap
	templates  map[string]*corev1.PodTemplate
	policies   map[string]*api.FencePolicy
	agents     map[string]*api.FenceAgent
	compiler   func() *config.Compiler
}

func newConfigs(cel *expr.Evaluator) *configs {
	c := &configs{
		cel: cel, configMaps: map[string]*corev1.ConfigMap{}, templates: map[string]*corev1.PodTemplate{},
		policies: map[string]*api.FencePolicy{}, agents: map[string]*api.FenceAgent{},
	}
	c.recompile()
	return c
}

func (c *configs) recompile() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.compiler = sync.OnceValue(func() *config.Compiler { return config.New(c, c.cel) })
}

func (c *configs) current() *config.Compiler {
	c.mu.RLock()
	compiler := c.compiler
	c.mu.RUnlock()
	return compiler()
}

func (c *configs) settings() plan.Settings {
	settings, _ := c.current().Settings()
	return settings
}

func (c *configs) ConfigMap(name string) *corev1.ConfigMap { return get(c, c.configMaps, name) }
func (c *configs) Policies() []*api.FencePolicy            { return sorted(c, c.policies) }
func (c *configs) FenceAgents() []*api.FenceAgent          { return sorted(c, c.agents) }

func get[T any](c *configs, objects map[string]*T, name string) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return objects[name]
}

func sorted[T any](c *configs, objects map[string]*T) []*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	all := make([]*T, 0, len(objects))
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		all = append(all, objects[name])
	}
	return all
}

// set stores or, given nil, removes an object, and returns the one before.
func set[T any](c *configs, objects map[string]*T, name string, o *T) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := objects[name]
	if objects[name] = o; o == nil {
		delete(objects, name)
	}
	return was
}

func (v *View) setConfigMap(name string, o *corev1.ConfigMap) {
	o = v.withoutEndedPause(o)
	was := set(v.configs, v.configs.configMaps, name, o)
	if name != guard.LedgerName && name != keeperapi.RosterName && !checks.IsRecord(name) {
		v.configChanges++
	}
	switch {
	case checks.IsRecord(name):
		v.setChecks(was, o)
	case name == keeperapi.RosterName:
		v.setRoster(o)
	case name == guard.LedgerName:
		wasDamaged := v.ledgerErr != nil
		v.ledger, v.ledgerErr = guard.Decode(o)
		if v.ledgerChanges++; wasDamaged != (v.ledgerErr != nil) {
			v.changes++
		}
		for name, n := range v.active {
			if n.needs.Ledger || v.ledgerErr != nil || wasDamaged {
				v.changed(name)
			}
		}
		for _, owner := range v.ledger.Owners() {
			v.changed(owner.Node)
		}
	case name == config.ClusterConfigName:
		v.reconfigure()
	case !v.tables[ConfigMaps].synced:
	case strings.HasPrefix(name, config.NodeConfigPrefix) && v.nodes[name[len(config.NodeConfigPrefix):]] != nil:
		v.changed(name[len(config.NodeConfigPrefix):])
	default:
		v.changes++
		v.methodChanges++
		hash := hashOf(name)
		for _, n := range v.nodes {
			if slices.Contains(n.reads, hash) {
				v.changed(n.name)
			}
		}
		v.changedActive()
	}
}

func hashOf(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

func (v *View) setPodTemplate(name string, o *corev1.PodTemplate) {
	set(v.configs, v.configs.templates, name, o)
	v.changedActive()
}

func (v *View) setPolicy(name string, o *api.FencePolicy) {
	was := set(v.configs, v.configs.policies, name, o)
	if v.changes++; was == nil || o == nil || was.UID != o.UID || was.Generation != o.Generation {
		v.reconfigure()
	}
}

func (v *View) setAgent(name string, o *api.FenceAgent) {
	set(v.configs, v.configs.agents, name, o)
	v.reconfigure()
}

func (v *View) reconfigure() {
	v.configs.recompile()
	v.changes++
	v.changedAll()
}

// ConfigMap returns one of the namespace's, or nil.
func (v *View) ConfigMap(name string) *corev1.ConfigMap { return v.configs.ConfigMap(name) }

// PodTemplate returns the name of a step's PodTemplate, which is empty if it has none, and the template if it exists.
func (v *View) PodTemplate(source api.ParamSource) (string, *corev1.PodTemplate) {
	name := cmp.Or(source.PodTemplate, v.configs.settings().PodTemplate)
	return name, get(v.configs, v.configs.templates, name)
}

// Settings returns the cluster's settings, and what is wrong with them.
func (v *View) Settings() (plan.Settings, config.Problems) { return v.configs.current().Settings() }
