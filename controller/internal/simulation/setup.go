package simulation

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/config"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	planLabel        = "plan"
	sickLabel        = "sick"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// The defaults that the checkers hold the product to. They are not read from it.
const (
	permitLifetime = 15 * time.Second
	leaseTimeout   = 15 * time.Second
	proofLifetime  = 10 * time.Second
	commandMargin  = 30 * time.Second
	stormCooldown  = time.Minute
	flapWindow     = time.Hour
	resumeWindow   = 10 * time.Minute

	// resetWithin is the longest from the cause of a reset to the reset, in the profiles that stories use.
	resetWithin, patienceBothSilent = 15 * time.Second, 20 * time.Second

	patienceSilent, patienceNotReady, patiencePlanned = time.Minute, 5 * time.Minute, 20 * time.Minute
)

// setup is a cluster before anything goes wrong. Its nodes are node-0, node-1 and so on.
type setup struct {
	nodes int
	// controlPlanes is how many of the first nodes are.
	controlPlanes int
	// plans name policies, and are dealt out to the nodes in turn.
	plans    []string
	repairs  bool
	replicas int
	// hosted puts the controllers on the last nodes.
	hosted            bool
	budget, flapLimit int
	noStormGuard      bool
	// keepers has every node run one, and makes the controllers witnesses.
	keepers bool
	// shareAfter has attempts share Jobs.
	shareAfter int
	// checks leaves the scheduled checks on, as they are by default.
	checks bool
	// impatient turns the patience off, which packs more power cycles into a story.
	impatient bool
	// settings are further lines of the cluster's config.
	settings       string
	bootTime       time.Duration
	controllerSkew time.Duration
	throughJSON    bool
}

func (s setup) withDefaults() setup {
	s.nodes, s.replicas, s.budget, s.flapLimit = cmp.Or(s.nodes, 6), cmp.Or(s.replicas, 1), cmp.Or(s.budget, 1), cmp.Or(s.flapLimit, 3)
	if s.bootTime = cmp.Or(s.bootTime, 20*time.Second); s.plans == nil {
		s.plans = []string{"reboot"}
	}
	return s
}

const (
	onSilence = `trigger: {when: "!node.ready || lease.stale", for: 6s}` + "\n"
	power     = "agent: redfish, secretName: login, retries: 1, timeout: 25s"
	release   = "{name: release, agent: out-of-service}"
	reset     = "{name: reset, agent: watchdog, retries: 1, params: {profile: standard}}"
	// ownConfigMap is the plan of a node that has a ConfigMap in place of a policy.
	ownConfigMap = "configmap"
	// onRequest has no trigger: NodeHealthCheck watches its nodes.
	onRequest = "on-request"
)

var policies = map[string]string{
	"reboot": onSilence + `steps: [{name: power, ` + power + `, params: {address: bmc}}, ` + release + `]`,
	"cordon": onSilence + `steps: [{name: cordon, agent: cordon, optional: true}, {name: power, ` + power + `, params: {address: bmc}}, ` + release + `]
recovery: [{name: settle, agent: workload-ready}]`,
	"fallback": onSilence + `steps:
- {name: power, ` + power + `, params: {address: bmc}, fallback: [
    {name: a, ` + power + `, params: {address: feed-a}}, {name: b, ` + power + `, params: {address: feed-b}}]}
- ` + release,
	"feeds":    onSilence + `steps: [{name: a, ` + power + `, params: {address: feed-a}}, {name: b, ` + power + `, params: {address: feed-b}}, ` + release + `]`,
	"off":      onSilence + `steps: [{name: power, ` + power + `, action: "off", params: {address: bmc}}, ` + release + `]`,
	"approval": onSilence + `steps: [{name: power, ` + power + `, approval: true, params: {address: bmc}}, ` + release + `]`,
	"infer":    onSilence + `steps: [{name: vm, agent: vsphere-taint, secretName: login, retries: 1}]`,
	onRequest:  `steps: [{name: power, ` + power + `, params: {address: bmc}}, ` + release + `]`,
	"watchdog": onSilence + `steps: [` + reset + `, ` + release + `]`,
	"fast":     onSilence + `steps: [{name: reset, agent: watchdog, retries: 1, params: {profile: fast}}, ` + release + `]`,
	"backed":   onSilence + `steps: [{name: power, ` + power + `, params: {address: bmc}, fallback: [` + reset + `]}, ` + release + `]`,
	"manual":   onSilence + `steps: [{name: person, agent: manual}, ` + release + `]`,
	"asks":     onSilence + `steps: [{name: power, ` + power + `, params: {address: bmc}, fallback: [{name: person, agent: manual}]}, ` + release + `]`,
	"repair": `trigger: {when: "'sick' in node.labels", for: 3s}
steps: [{name: cordon, agent: cordon}, {name: gpu, agent: cc-mode-evict}, {name: recycle, agent: pod-recycle}]`,
}

var parsedPolicies = sync.OnceValue(func() map[string]api.FencePolicySpec {
	specs := map[string]api.FencePolicySpec{}
	for name, text := range policies {
		specs[name] = parsePolicy(text)
	}
	return specs
})

func parsePolicy(text string) (spec api.FencePolicySpec) {
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		panic(err)
	}
	return spec
}

func (w *world) build() {
	if w.configure(""); w.keepers {
		w.asker = w.newIdentity()
	}
	for i := range w.nodes {
		labels := map[string]string{planLabel: w.plans[i%len(w.plans)]}
		if i < w.controlPlanes {
			labels[controlPlaneRole] = ""
		}
		if m := w.addMachine(fmt.Sprint("node-", i), labels); m.plan() == ownConfigMap {
			w.putConfigMap(config.NodeConfigPrefix+m.name, config.ConfigDataKey, "isolation=san\npower_management=bmc\nrecovery=san")
		}
	}
	for _, name := range w.plans {
		w.restorePlan(name)
	}
	if w.repairs {
		w.putPolicy("repair", parsedPolicies()["repair"])
	}
	for i := range w.replicas {
		var host *machine
		if w.hosted {
			host = w.machines[w.nodes-1-i]
		}
		w.startController(host, w.newReplica(), w.between(-w.controllerSkew, w.controllerSkew))
	}
}

func (m *machine) plan() string { return m.labels[planLabel] }

func (w *world) restorePlan(name string) {
	if name == ownConfigMap {
		w.putConfigMap(config.MethodPrefix+"san", "method.properties", "agent_name=fence_brocade\nip=switch\nusername=fencer\nplug=1\nretries=1")
		w.putConfigMap(config.MethodPrefix+"bmc", "method.properties", "agent_name=redfish\naddress=bmc\nusername=fencer\nretries=1\nstep_timeout=25s")
	} else if spec, known := parsedPolicies()[name]; known {
		spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{planLabel: name}}
		w.putPolicy(name, spec)
	}
}

// putPolicy makes or replaces a policy. Without a selector, it selects every node.
func (w *world) putPolicy(name string, spec api.FencePolicySpec) {
	p := &api.FencePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	p.Spec.Selector = cmp.Or(p.Spec.Selector, &metav1.LabelSelector{})
	if old := find[*api.FencePolicy](&w.store, name); old != nil {
		p.Generation = old.Generation + 1
	}
	w.store.put(p)
}

func (w *world) putConfigMap(name, key, text string) {
	w.store.put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{key: text}})
}

// configure writes the cluster's config, with one more line.
func (w *world) configure(line string) {
	lines := []string{fmt.Sprintf("max_concurrent=%d\nflap_limit=%d", w.budget, w.flapLimit), w.settings, line}
	if !w.checks {
		lines = append(lines, "check_interval=0")
	}
	if w.impatient {
		lines = append(lines, "patience_silent=0\npatience_not_ready=0\npatience_planned=0")
	}
	if w.noStormGuard {
		lines = append(lines, "storm_threshold=100%")
	}
	w.putConfigMap(config.ClusterConfigName, config.ConfigDataKey, strings.Join(lines, "\n"))
}
