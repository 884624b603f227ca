package importer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/properties"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

type output struct {
	policies []*api.FencePolicy
	methods  []*corev1.ConfigMap
	secrets  []secret
}

type secret struct {
	*corev1.Secret
	// keys are all that it must have, with those that the files lack.
	keys string
}

// lay sorts by node, so that the order of the rows changes nothing in git.
func (j *job) lay(plans []plan) *output {
	out := &output{}
	slices.SortStableFunc(plans, func(a, b plan) int { return text.Natural(a.node, b.node) })
	policies, written, imported := map[string]*api.FencePolicy{}, map[string]bool{}, map[string]bool{}
	for _, p := range plans {
		if len(config.SecretPrefix+"isolation00-"+p.node) > validation.DNS1123SubdomainMaxLength {
			j.leaveOut(p.entry, "its name is too long to be part of a Secret's")
			continue
		}
		spec := j.spec(p)
		spec.Selector = p.scope.selector.DeepCopy()
		if !p.anyNode {
			spec.Selector.MatchExpressions = slices.Insert(spec.Selector.MatchExpressions, 0,
				metav1.LabelSelectorRequirement{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn})
		}
		encoded, _ := json.Marshal(spec)
		key := p.scope.name + string(encoded)
		if policies[key] == nil {
			policies[key] = &api.FencePolicy{
				TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "FencePolicy"},
				ObjectMeta: metav1.ObjectMeta{Name: j.policyName(p)}, Spec: spec,
			}
			out.policies = append(out.policies, policies[key])
		}
		if imported[p.node] = true; !p.anyNode {
			hosts := &policies[key].Spec.Selector.MatchExpressions[0]
			hosts.Values = append(hosts.Values, p.hostname)
		} else if j.cluster != nil {
			for _, name := range j.cluster.selected(spec.Selector) {
				imported[name] = true
			}
		}
		for _, r := range append(p.holds(), p.allRoles()...) {
			name := config.MethodPrefix + r.method
			if !p.anyNode {
				name += "-" + p.node
			}
			if !written[name] {
				written[name] = true
				j.addMethod(out, name, r.device)
			}
		}
	}
	tellApart(out.policies)
	if j.cluster != nil {
		for _, p := range out.policies {
			j.warnOfReplaced(p, imported)
		}
		j.reportLeftOver(out.policies, imported)
	}
	return out
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

func labelOf(words string) string {
	const longest = 36
	label := notInLabel.ReplaceAllString(strings.ToLower(words), "-")
	return strings.Trim(label[:min(len(label), longest)], "-")
}

func (j *job) policyPrefix() string { return cmp.Or(j.name, j.from) + "-" }

// policyName does not depend on --dry-run, so that a later import replaces the policy.
func (j *job) policyName(p plan) string {
	var agents []string
	for _, r := range p.allRoles() {
		agents = append(agents, strings.TrimPrefix(r.agent.Name, "fence_"))
	}
	if p.power[0].action == actionOff {
		agents = append(agents, actionOff)
	}
	return j.policyPrefix() + labelOf(cmp.Or(p.scope.name, strings.Join(slices.Compact(agents), "-")))
}

// tellApart numbers the policies that would share a name. Of two that select a node the first by name runs, so a dry
// run goes last.
func tellApart(policies []*api.FencePolicy) {
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(policies, func(a, b *api.FencePolicy) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), rank[a.Spec.DryRun]-rank[b.Spec.DryRun])
	})
	taken := map[string]bool{}
	for _, p := range policies {
		for base, n := p.Name, 2; taken[p.Name]; n++ {
			p.Name = fmt.Sprint(base, "-", n)
		}
		taken[p.Name] = true
	}
}

func (j *job) addMethod(out *output, name string, d *device) {
	lines, data := params.KeyAgent+"="+d.agent.Name+"\n", map[string][]byte{}
	if d.label != "" {
		lines = "# " + text.Line(d.label, 200) + "\n" + lines
	}
	for _, v := range d.values {
		if v.secret {
			data[v.key] = secretBytes(v.text)
		} else {
			line, _ := property(v)
			lines += line + "\n"
		}
	}
	out.methods = append(out.methods, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: j.namespace}, Data: map[string]string{params.MethodDataKey: lines},
	})
	keys := strings.Join(slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(d.supply), maps.Keys(data))))), ", ")
	if d.lacking != "" {
		keys += " (see " + d.lacking + ", which these files lack)"
	}
	if keys != "" {
		out.secrets = append(out.secrets, secret{&corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: "secret-" + name, Namespace: j.namespace}, Data: data,
		}, keys})
	}
}

var hasLogin = regexp.MustCompile(`:.*@`)

// property returns a method's line that is read back as exactly this value, if there is one.
func property(v value) (string, bool) {
	key := v.key
	if slices.ContainsFunc(params.OwnKeys, func(k params.OwnKey) bool { return k.Name == properties.Fold(key) }) {
		key = "param." + key
	}
	for _, quote := range []string{"", `"`, "'"} {
		line := key + "=" + quote + v.text + quote
		read, errs := properties.Parse(line)
		if len(errs) == 0 && len(read) == 1 && read[0].Value == v.text && len(read[0].LaterKeys) == 0 && !strings.ContainsFunc(line, unicode.IsControl) {
			return line, true
		}
	}
	return "", false
}

// secretBytes makes up for the one newline that a Secret's value loses.
func secretBytes(s string) []byte {
	if strings.HasSuffix(s, "\n") {
		s += "\n"
	}
	return []byte(s)
}

func (out *output) write(to io.Writer, withSecrets bool) error {
	var objects []client.Object
	for _, p := range out.policies {
		objects = append(objects, p)
	}
	for _, m := range out.methods {
		objects = append(objects, m)
	}
	public := len(objects)
	for _, s := range out.secrets {
		if withSecrets {
			objects = append(objects, s.Secret)
		}
	}
	w := bufio.NewWriter(to)
	for i, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, _ = w.WriteString("---\n"); i == public {
			_, _ = w.WriteString("# Secrets from here on. Keep them out of git: --no-secrets prints only what is above.\n")
		}
		_, _ = w.Write(document)
	}
	return w.Flush()
}
