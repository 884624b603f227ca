package lint

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

type linter struct {
	inv      *inventory.Inventory
	cel      *expr.Evaluator
	compiler *config.Compiler
	problems config.Problems
	// outranked holds the policies that have been warned of as that.
	outranked []string
	searches  int
	// foundFor holds the node that each problem was first found for, if any.
	foundFor map[config.Problem]string
}

// Lint checks every config, for every node that it is known or can be seen to be meant for.
func Lint(inv *inventory.Inventory) inventory.Findings {
	cel := expr.New()
	l := linter{inv: inv, cel: cel, compiler: inv.NewCompiler(cel), foundFor: map[config.Problem]string{}}
	_, l.problems = l.compiler.Settings()
	for _, a := range inv.FenceAgents() {
		l.add(config.CheckAgent(a))
	}
	for _, p := range inv.Policies() {
		l.policy(p)
	}
	known := inv.NodeNames()
	for _, name := range known {
		l.knownNode(inv.Nodes[name])
	}
	for _, name := range inv.Named(config.NodeConfigPrefix) {
		if inv.Nodes[name] == nil {
			l.unknownNode(name, known)
		}
	}
	if !inv.Live {
		l.impliedNodes()
	}
	l.leftovers()
	l.straySecrets()
	l.requests()
	l.add(inv.WrongNamespaces(true))
	return l.foldShared(inv.Report(l.problems))
}

func (l *linter) add(problems config.Problems) { l.problems = append(l.problems, problems...) }

func (l *linter) warn(kind, object, format string, a ...any) {
	l.problems = append(l.problems, config.Problem{Severity: config.Warning, Kind: kind, Object: object, Message: fmt.Sprintf(format, a...)})
}

func (l *linter) addPlan(node string, p *plan.Plan, problems config.Problems) {
	if l.addFor(node, problems); p != nil {
		l.addFor(node, Check(l.inv, l.compiler, l.cel, p, node))
	}
}

func (l *linter) policy(p *api.FencePolicy) {
	if len(config.Methods(p)) == 0 {
		compiled, problems := l.compiler.PolicyOn(p, "")
		l.addPlan("", compiled, problems)
	} else {
		l.add(l.compiler.Policy(p))
	}
	if len(l.inv.Nodes) == 0 {
		l.absentMethods(p)
	}
	selector, err := metav1.LabelSelectorAsSelector(p.Spec.Selector)
	if !l.inv.Live || err != nil {
		return
	}
	for _, n := range l.inv.Nodes {
		if selector.Matches(labels.Set(n.Labels)) {
			return
		}
	}
	l.warn(plan.KindPolicy, p.Name, "it selects no node%s: compare its selector with kubectl get nodes --show-labels", l.nearestNode(p))
}

// absentMethods only warns, since a policy's methods may be kept in other files.
func (l *linter) absentMethods(p *api.FencePolicy) {
	present := l.inv.Named(config.MethodPrefix)
	for _, method := range config.Methods(p) {
		if !slices.ContainsFunc(present, func(name string) bool { return strings.HasPrefix(name+"-", method+"-") }) {
			l.warn(plan.KindPolicy, p.Name, "the method %q has no ConfigMap here%s: correct the name, or add %s-<node>, or %[3]s for every node",
				method, nearestMethod(method, present), config.MethodPrefix+method)
		}
	}
}

func (l *linter) knownNode(n *facts.Node) {
	compiled := l.compiler.ForNode(n)
	l.addFor(n.Name, compiled.Problems)
	for i, p := range compiled.Plans {
		l.addPlan(n.Name, p, nil)
		l.rival(n, p, compiled.Plans[:i])
	}
	if own := config.NodeConfigPrefix + n.Name; compiled.Excluded != "" && l.inv.ConfigMap(own) != nil {
		l.warn(plan.KindConfigMap, own, "it is never used: %s", compiled.Excluded)
	}
}

// rival warns of two policies that fence a node for one reason, where only their names say which runs.
func (l *linter) rival(n *facts.Node, p *plan.Plan, ahead []*plan.Plan) {
	i := slices.IndexFunc(ahead, func(first *plan.Plan) bool {
		return p.Fences() && first.Priority == p.Priority && first.Preempts(p)
	})
	if i >= 0 && !slices.Contains(l.outranked, p.Name) {
		l.outranked = append(l.outranked, p.Name)
		l.warn(plan.KindPolicy, p.Name, "on %s, %s has the same trigger and priority, and goes first by its name: narrow a selector, or set a priority", n.Name, ahead[i].Name)
	}
}

func (l *linter) unknownNode(name string, known []string) {
	p, problems := l.compiler.NodeConfig(name)
	l.addPlan(name, p, problems)
	if l.inv.Live {
		l.warn(plan.KindConfigMap, config.NodeConfigPrefix+name, "there is no node %q%s: name the ConfigMap after a node, or remove it",
			name, text.Suggest(name, known))
	}
}

// impliedNodes checks policies on the nodes that only their methods' names tell of. Which policy selects such a node
// is not known, so the one that fits it best stands for them all.
func (l *linter) impliedNodes() {
	users := map[string][]*api.FencePolicy{}
	for _, p := range l.inv.Policies() {
		for _, method := range config.Methods(p) {
			users[method] = append(users[method], p)
		}
	}
	for _, name := range l.inv.Named(config.MethodPrefix) {
		method, node := splitMethod(name, users)
		if method == "" || l.inv.Nodes[node] != nil || l.inv.Used(plan.KindConfigMap, config.MethodPrefix+name) {
			continue
		}
		best, fewest := l.compiler.PolicyOn(users[method][0], node)
		for _, p := range users[method][1:] {
			if other, problems := l.compiler.PolicyOn(p, node); len(problems.Errors()) < len(fewest.Errors()) {
				best, fewest = other, problems
			}
		}
		l.addPlan(node, best, fewest)
	}
}

// splitMethod takes the longest method that the name starts with: pdu-a-node1 is pdu-a's, if there is one, not pdu's.
func splitMethod(name string, methods map[string][]*api.FencePolicy) (method, node string) {
	for end := strings.LastIndex(name, "-"); end > 0; end = strings.LastIndex(name[:end], "-") {
		if methods[name[:end]] != nil {
			return name[:end], name[end+1:]
		}
	}
	return "", ""
}

// leftovers checks the ConfigMaps that look like ours, and that nothing has read.
func (l *linter) leftovers() {
	unused := func(name string) bool { return !l.inv.Used(plan.KindConfigMap, name) }
	methods := lists.Only(l.inv.ConfigMapNames(), func(name string) bool { return strings.HasPrefix(name, config.MethodPrefix) && unused(name) })
	// A broken config may not get as far as its methods.
	whole := len(l.problems.Errors())+l.inv.Findings.Count(config.Error) == 0
	wanted := l.inv.Wanted(plan.KindConfigMap)
	for _, name := range methods {
		if l.add(l.compiler.LoneMethod(name)); whole {
			l.warn(plan.KindConfigMap, name, "no config here uses this method%s: list it in a %s<node>, or name it in a policy's step",
				l.suggest(name, wanted), config.NodeConfigPrefix)
		}
	}
	for _, name := range lists.Only(l.inv.ConfigMapNames(), unused) {
		if near := nearestName(name); near != "" {
			l.warn(plan.KindConfigMap, name, "nodefence does not read a ConfigMap of this name (did you mean %q?)", near)
		}
	}
	if len(l.problems)+len(l.inv.Findings)+len(l.inv.Policies())+len(l.inv.Named(config.NodeConfigPrefix)) == 0 && l.inv.Live {
		l.warn("", "", "no node is protected: add a FencePolicy, or a %s<node> in the namespace %s", config.NodeConfigPrefix, l.inv.Namespace)
	}
}

// nearestName mends a misspelt name of ours, or returns "".
func nearestName(name string) string {
	if near := text.Nearest(name, []string{config.ClusterConfigName}); near != "" {
		return near
	}
	if words := strings.SplitAfterN(name, "-", 3); len(words) == 3 {
		if near := text.Nearest(words[0]+words[1], []string{config.NodeConfigPrefix, config.MethodPrefix}); near != "" {
			return near + words[2]
		}
	}
	return ""
}
