package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const (
	defaultSharedSecret = "fence-agents-credentials-shared"
	templateSpec        = "spec.template.spec."
)

type farSpec struct {
	Agent string
	// The keys of all these are command-line flags. NodeParameters are by flag, and then by node.
	SharedParameters map[string]string
	NodeParameters   map[string]map[string]string
	SharedSecretName string            `yaml:"sharedSecretName"`
	NodeSecretNames  map[string]string `yaml:"nodeSecretNames"`

	RetryCount, RetryInterval, Timeout string
	RemediationStrategy                string `yaml:"remediationStrategy"`
}

// farTemplate is a FenceAgentsRemediationTemplate.
type farTemplate struct {
	manifest.Foreign
	farSpec
	objects objects
	// base has what is wrong with the shared Secret, or that it is missing.
	base         device
	sharedSecret map[string]string
	named        map[string]place
}

func (j *job) readTemplate(o objects, object manifest.Foreign) *farTemplate {
	var written struct {
		Spec struct{ Template struct{ Spec farSpec } }
	}
	if !j.decode(object, &written) {
		return nil
	}
	t := &farTemplate{Foreign: object, farSpec: written.Spec.Template.Spec, objects: o, named: map[string]place{}}
	t.base = device{at: object.Position, agentName: t.Agent}
	t.sharedSecret = o.secret(&t.base, object.Namespace, cmp.Or(t.SharedSecretName, defaultSharedSecret))
	// The operator fills in the default name, whether or not there is such a Secret.
	if t.sharedSecret == nil && t.SharedSecretName != "" && t.SharedSecretName != defaultSharedSecret {
		t.base.lacking = "the Secret " + t.SharedSecretName
	}
	maps.Copy(t.named, object.Keys(templateSpec+"nodeSecretNames"))
	for _, flag := range slices.Backward(slices.Sorted(maps.Keys(t.NodeParameters))) {
		maps.Copy(t.named, object.Keys(templateSpec+"nodeparameters."+flag))
	}
	for _, f := range []struct{ field, value, usual, instead string }{
		{"retrycount", t.RetryCount, "5", "giveup_retries applies"}, {"retryinterval", t.RetryInterval, "5s", "retry_backoff applies"},
		{"timeout", strings.Replace(t.Timeout, "1m0s", "60s", 1), "60s", "the agent's own applies"},
		{"remediationStrategy", t.RemediationStrategy, "OutOfServiceTaint", "the release taints the node and deletes its pods"},
	} {
		if f.value != "" && f.value != f.usual {
			j.warn(object.Locate(templateSpec+f.field), "%s (%s) is not carried over: %s", f.field, f.value, f.instead)
		}
	}
	return t
}

func (t *farTemplate) usesNodeName() bool {
	values := slices.Concat(slices.Collect(maps.Values(t.SharedParameters)), slices.Collect(maps.Values(t.sharedSecret)))
	return slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, "{{") && strings.Contains(v, ".NodeName") })
}

// deviceOf layers the parameters as the operator does. With no node, it computes those that hold the node's name.
func (j *job) deviceOf(t *farTemplate, node string) *device {
	d := new(t.base)
	if !j.lookUp(d) {
		return d
	}
	own, ownSecret := map[string]string{}, map[string]string{}
	for flag, values := range t.NodeParameters {
		if v, ok := values[node]; ok {
			own[flag] = v
		}
	}
	if name := t.NodeSecretNames[node]; name != "" {
		if ownSecret = t.objects.secret(d, t.Namespace, name); ownSecret == nil {
			d.lacking = "the Secret " + name
		}
	}
	inSpec := map[string]bool{}
	for _, layer := range []struct {
		flags          map[string]string
		shared, secret bool
	}{{t.SharedParameters, true, false}, {own, false, false}, {t.sharedSecret, true, true}, {ownSecret, false, true}} {
		for _, flag := range slices.Sorted(maps.Keys(layer.flags)) {
			if layer.secret && inSpec[flag] {
				d.refuse(flag + " is both in the template and in a Secret, which the operator refuses too: remove one")
			}
			inSpec[flag] = inSpec[flag] || !layer.secret
			v := value{flag, layer.flags[flag], layer.secret}
			if layer.shared && strings.Contains(v.text, "{{") && !expand(d, &v, node) {
				continue
			}
			j.setFlag(d, t, v)
		}
	}
	return d
}

func (j *job) setFlag(d *device, t *farTemplate, v value) {
	flag := v.key
	v.key = strings.TrimPrefix(flag, "--")
	if v.secret {
		v.text = strings.TrimSuffix(v.text, "\n") // no program can be given one
	}
	if p, _ := d.agent.Spec.Param(v.key); v.text == "" && (p.Type == sdk.Bool || p.Name == "disable_timeout") {
		v.text = "true"
	}
	switch {
	case v.key == "action" || flag == "-o":
		d.action = strings.ToLower(v.text)
	case d.setForeign(v):
	case strings.HasPrefix(v.key, "-"):
		d.refuse("the short flag " + text.Quote(flag) + " means something else to each program: write its long form")
	default:
		j.warn(t.Position, "%s is not carried over, since %s has no such parameter", text.Quote(flag), d.agent.Name)
	}
}

var nodeNameAction = regexp.MustCompile(`\{\{\s*\.NodeName\s*\}\}`)

// expand fills in a node's name, and reports whether the value is still to be set.
func expand(d *device, v *value, node string) bool {
	if node != "" {
		var expanded strings.Builder
		parsed, err := template.New("").Parse(v.text)
		if err != nil || parsed.Execute(&expanded, struct{ NodeName string }{node}) != nil {
			d.refuse("the value of " + v.key + " is not a Go template of .NodeName: correct it")
		}
		v.text = expanded.String()
		return true
	}
	p, known := d.agent.Spec.Param(strings.TrimPrefix(v.key, "--"))
	parts := nodeNameAction.Split(v.text, -1)
	if !known || p.Secret || v.secret || strings.Contains(strings.Join(parts, ""), "{{") {
		d.refuse("the value of " + v.key + " can be worked out only for a known node: import with the cluster")
		return false
	}
	source := strings.Join(lists.Map(parts, strconv.Quote), " + node.name + ")
	if d.computed == nil {
		d.computed = map[string]api.Expression{}
	}
	d.computed[p.Name] = api.Expression(strings.TrimSuffix(strings.TrimPrefix(source, `"" + `), ` + ""`))
	return false
}
