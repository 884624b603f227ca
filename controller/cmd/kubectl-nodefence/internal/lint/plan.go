package lint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/internal/text"
)

// NewPlan returns the command.
func NewPlan(kube *cluster.Connection) *cobra.Command {
	var (
		from   inventory.Flags
		format console.Format
		policy string
	)
	cmd := &cobra.Command{
		Use:   "plan NODE [-f FILE]...",
		Short: "Show the steps that would fence a node",
		Long: `Show the steps that would fence a node, in order, with their parameters. Secrets
are redacted, and the automatic undo is left out. It changes nothing.

With -f it needs no cluster. Add the Node to the files to have selectors and
conditions on its labels evaluated.`,
		Example: `  kubectl nodefence plan node1
  kubectl nodefence plan node1 -f fencing/ -o json
  kubectl get node node1 -o yaml | kubectl nodefence plan node1 -f - -f new.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || len(validation.IsDNS1123Subdomain(args[0])) > 0 {
				return errors.New("name one node, in lower case as kubectl get nodes does")
			}
			return nil
		},
		ValidArgsFunction: kube.CompleteNodes,
		RunE: func(cmd *cobra.Command, args []string) error {
			inv, err := from.Load(cmd, kube)
			if err != nil {
				return err
			}
			preview, err := makePreview(inv, args[0], policy)
			findings := inv.Report(append(preview.Problems, inv.WrongNamespaces(false)...))
			findings.Print(cmd.ErrOrStderr())
			if err == nil && preview.plan.Broken == "" {
				err = preview.write(cmd, format)
			}
			if findings.Count(config.Error) > 0 {
				return console.ErrReported
			}
			return err
		},
	}
	from.AddTo(cmd)
	format.AddFlag(cmd)
	kube.AddPolicyFlag(cmd, &policy, "show this FencePolicy, not the node's best plan")
	return cmd
}

func (v *Preview) write(cmd *cobra.Command, format console.Format) error {
	for _, note := range v.Notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", text.Line(note, 1000))
	}
	return format.Print(cmd, v.document(), v.Print)
}

// makePreview compiles the node's best plan, or the named policy. The preview has its Problems even after an error.
func makePreview(inv *inventory.Inventory, node, policy string) (*Preview, error) {
	cel := expr.New()
	v := &Preview{inv: inv, cel: cel, compiler: inv.NewCompiler(cel), name: node, node: inv.Nodes[node]}
	if err := v.choose(policy); err != nil {
		return v, err
	}
	for _, s := range v.plan.Steps {
		v.addStep(s)
	}
	settings, _ := v.compiler.Settings()
	if settings.Paused != "" {
		v.note("%s", settings.Paused)
	}
	if settings.DryRun || v.plan.DryRun {
		v.note("this is a dry run: each step would probe and report, and change nothing")
	}
	if !inv.SeesSecrets() {
		v.note("parameters from Secrets are not shown, since you may not list Secrets in %s", inv.Namespace)
	}
	return v, nil
}

// choose sets the plan to show, and its problems.
func (v *Preview) choose(policy string) error {
	if _, err := v.inv.Node(v.name); err != nil && v.inv.Live {
		return err
	}
	plans, err := v.candidates(policy)
	if err != nil {
		return err
	}
	if len(plans) == 0 {
		_, v.Problems = v.compiler.NodeConfig(v.name)
		near := ""
		if v.node == nil && len(v.Problems) == 0 {
			near = text.Suggest(v.name, slices.AppendSeq(v.inv.Named(config.NodeConfigPrefix), maps.Keys(v.inv.Nodes)))
		}
		return fmt.Errorf("nothing would fence %s%s: add a FencePolicy that selects it, or list a method in the ConfigMap %s%[1]s",
			v.name, near, config.NodeConfigPrefix)
	}
	// A plan that fences goes ahead of a repair, and a broken plan might be one.
	best := max(0, slices.IndexFunc(plans, func(p *plan.Plan) bool { return p.Broken != "" || p.FencesUnasked() }))
	if written := v.inv.Policy(plans[best].Name); plans[best].Kind == plan.KindPolicy {
		v.plan, v.Problems = v.compiler.PolicyOn(written, v.name)
		near, selector := text.Suggest(v.name, v.inv.NodeNames()), written.Spec.Selector
		if v.node == nil && (near != "" || selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0) {
			v.note("the files have no Node %s%s, so the FencePolicy %s is taken to select it", v.name, near, written.Name)
		}
	} else {
		v.plan, v.Problems = v.compiler.NodeConfig(v.name)
	}
	others := lists.Map(slices.Delete(plans, best, best+1), func(p *plan.Plan) string { return p.Kind + " " + p.Name })
	if len(others) > 0 {
		v.note("other plans for this node: %s; see a policy's with --policy NAME", strings.Join(others, ", "))
	}
	return nil
}

// candidates are best first.
func (v *Preview) candidates(policy string) ([]*plan.Plan, error) {
	node := v.node
	if node == nil {
		settings, _ := v.compiler.Settings()
		node = &facts.Node{Name: v.name, Roles: settings.Roles, Labels: map[string]string{corev1.LabelHostname: v.name}}
	}
	compiled := v.compiler.ForNode(node)
	if compiled.Excluded != "" {
		return nil, fmt.Errorf("nothing would fence %s: %s", v.name, compiled.Excluded)
	}
	plans := compiled.Plans
	if v.node == nil && (policy != "" || v.inv.ConfigMap(config.NodeConfigPrefix+v.name) == nil) {
		plans = v.possiblePolicies()
	}
	if policy == "" {
		return plans, nil
	}
	plans = slices.DeleteFunc(plans, func(p *plan.Plan) bool { return p.Kind != plan.KindPolicy || p.Name != policy })
	switch {
	case len(plans) > 0:
		return plans, nil
	case slices.Contains(compiled.Hidden, policy):
		return nil, fmt.Errorf("the ConfigMap %s%s hides the FencePolicy %s: remove it, or give the policy a priority other than 0", config.NodeConfigPrefix, v.name, policy)
	case v.inv.Policy(policy) != nil:
		return nil, fmt.Errorf("the FencePolicy %s does not select %s: compare its selector with the node's labels", policy, v.name)
	}
	return nil, fmt.Errorf("there is no FencePolicy %q%s", policy, text.Suggest(policy, v.inv.PolicyNames()))
}

// possiblePolicies are those that could select a node of which only the name is known.
func (v *Preview) possiblePolicies() []*plan.Plan {
	var plans []*plan.Plan
	for _, p := range v.inv.Policies() {
		if !excludesName(p.Spec.Selector, v.name) {
			compiled, _ := v.compiler.PolicyOn(p, v.name)
			plans = append(plans, compiled)
		}
	}
	slices.SortFunc(plans, func(a, b *plan.Plan) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
	})
	return plans
}

func excludesName(written *metav1.LabelSelector, node string) bool {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return false
	}
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() == corev1.LabelHostname && !r.Matches(labels.Set{corev1.LabelHostname: node})
	})
}
