// Package params layers a step's parameters. The compiler, the CLI and the executor all use it, so what is checked
// and printed is what runs. It imports no CEL and no client.
package params

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/internal/properties"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// maxFaults bounds the search for near matches in a text that is all wrong.
const maxFaults = 20

// Objects are the ConfigMaps and Secrets that a step can draw on.
type Objects interface {
	// Method returns nil for a missing ConfigMap.
	Method(name string) *Method
	// Secret returns nothing for a Secret that is missing, or that the caller cannot read.
	Secret(name string) map[string][]byte
}

// Resolved is a step's parameters.
type Resolved struct {
	// Values are keyed by the agent's own names for its parameters.
	Values map[string]Value
	// Secrets are all the values to redact, overridden ones included.
	Secrets []string
	// Exposed are the places outside Secrets that hold a secret parameter.
	Exposed []Origin
	// Ignored are the keys of Secrets that the agent does not know.
	Ignored []Origin
	// Missing are the required parameters that have no value.
	Missing []sdk.Param
	Faults  []Fault
}

// Resolve layers a step's parameters. An entry of source.ParamsFrom that is not in computed is left pending.
func Resolve(spec sdk.Spec, source api.ParamSource, computed map[string]api.Value, objects Objects) Resolved {
	r := resolver{spec: spec, Resolved: Resolved{Values: map[string]Value{}}, everSet: map[string]bool{}}
	written := entriesOf(source.Params)
	for i, e := range written {
		written[i].LaterKeys = properties.LaterKeys(e.Value)
	}
	r.apply(Origin{Layer: FromParams}, written, false)
	needsPassword := false
	for _, name := range source.ConfigMaps {
		if m := objects.Method(name); m != nil {
			origin := Origin{Layer: FromConfigMap, Object: name}
			r.report(origin, m.Errors)
			r.apply(origin, r.paramsOf(m), false)
			needsPassword = needsPassword || m.PasswordInSecret
		}
	}
	pending := slices.DeleteFunc(entriesOf(source.ParamsFrom), func(e properties.Entry) bool {
		_, known := computed[e.Key]
		return known
	})
	r.apply(Origin{Layer: FromCEL}, pending, true)
	r.apply(Origin{Layer: FromCEL}, entriesOf(computed), false)
	for _, s := range source.Secrets {
		r.apply(Origin{Layer: FromSecret, Object: s.Name}, secretEntries(objects.Secret(s.Name)), false)
	}
	r.check(needsPassword)
	return r.Resolved
}

type resolver struct {
	spec sdk.Spec
	Resolved
	// everSet holds the parameters to which any layer has given a value.
	everSet map[string]bool
}

func (r *resolver) apply(origin Origin, entries []properties.Entry, pending bool) {
	if len(entries) == 0 {
		return
	}
	names := make(map[string]string, len(entries))
	known := make([]properties.Entry, 0, len(entries))
	inSecret := origin.Layer == FromSecret
	for _, e := range entries {
		origin.Line, origin.Key = e.Line, e.Key
		p, ok := r.spec.Param(bare(e.Key))
		p.Name = cmp.Or(p.Name, bare(e.Key))
		shown, secrets := conceal(p, e.Value, inSecret)
		if !pending {
			r.Secrets = append(r.Secrets, secrets...)
		}
		if !ok {
			r.unknown(origin)
			continue
		}
		if p.Secret && !inSecret && e.Value != "" {
			r.Exposed = append(r.Exposed, origin)
		}
		if r.isScript(p) && !inSecret {
			shown = summarize(e.Value)
		}
		if mistake := cmp.Or(r.misplaced(p, origin.Layer), r.misread(p, e)); mistake != "" {
			r.Faults, shown = append(r.Faults, Fault{origin, mistake}), text.Redacted
		}
		names[e.Key], known = p.Name, append(known, e)
		r.Values[p.Name] = Value{Text: e.Value, Origin: origin, Shown: shown, Pending: pending}
		r.everSet[p.Name] = r.everSet[p.Name] || e.Value != ""
	}
	_, errs := properties.Unique(known, func(key string) string { return names[key] })
	r.report(origin, errs)
}

func (r *resolver) unknown(origin Origin) {
	if origin.Layer == FromSecret {
		r.Ignored = append(r.Ignored, origin)
		return
	}
	if len(r.Faults) >= maxFaults || isRetired(r.spec.Name, origin.Key) {
		return
	}
	var names []string
	for _, p := range r.spec.Params {
		names = append(names, p.Name)
	}
	key := properties.Fold(bare(origin.Key))
	fix := text.Suggest(key, r.keys(origin.Layer == FromConfigMap))
	switch {
	case key == KeyAction && origin.Layer != FromConfigMap:
		fix = ": set action on the step itself"
	case fix != "":
	case len(names) == 0:
		fix = ": it takes none, so remove this one"
	default:
		fix = ": remove it, or use one of " + text.Cut(strings.Join(names, ", "), 300)
	}
	r.Faults = append(r.Faults, Fault{origin, r.spec.Name + " has no such parameter" + fix})
}

// keys lists the agent's parameters under all their names, and perhaps a method's own keys.
func (r *resolver) keys(withOwn bool) (keys []string) {
	for _, p := range r.spec.Params {
		keys = append(append(keys, p.Name), p.Aliases...)
	}
	if withOwn {
		for _, k := range OwnKeys {
			keys = append(keys, k.Name)
		}
	}
	return keys
}

func (r *resolver) report(origin Origin, errs []properties.Error) {
	for _, e := range errs {
		origin.Line, origin.Key = e.Line, e.Key
		r.Faults = append(r.Faults, Fault{origin, e.Message})
	}
}

func (r *resolver) check(needsPassword bool) {
	for _, p := range r.spec.Params {
		v := r.Values[p.Name]
		switch mistake := r.foreign(p, v); {
		case v.Pending:
		case mistake != "":
			r.Faults = append(r.Faults, Fault{v.Origin, mistake})
		case v.Text == "":
			// An empty value takes back a weaker layer's.
			delete(r.Values, p.Name)
			if p.Required && p.Default == "" || needsPassword && p.Name == "password" {
				r.Missing = append(r.Missing, p)
			}
		default:
			if err := p.Check(v.Text); err != nil {
				r.Faults = append(r.Faults, Fault{v.Origin, "the value is not valid: " + err.Error()})
			}
		}
	}
}

func entriesOf[V ~string | ~[]byte](values map[string]V) []properties.Entry {
	if len(values) == 0 {
		return nil
	}
	entries := make([]properties.Entry, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, properties.Entry{Key: key, Value: string(values[key])})
	}
	return entries
}

// secretEntries drops the one newline that `echo | base64` and editors add.
func secretEntries(data map[string][]byte) []properties.Entry {
	entries := entriesOf(data)
	for i, e := range entries {
		if value, ok := strings.CutSuffix(e.Value, "\n"); ok {
			entries[i].Value = strings.TrimSuffix(value, "\r")
		}
	}
	return entries
}

// DescribeMissing says which required parameters have no value, and where they were looked for.
func (r Resolved) DescribeMissing(agent string, source api.ParamSource) string {
	var names, secrets, tried, ignored []string
	for _, p := range r.Missing {
		names = append(names, fmt.Sprintf("%q", p.Name))
	}
	for _, s := range source.Secrets {
		secrets = append(secrets, s.Name)
	}
	if len(source.ConfigMaps) > 0 {
		tried = append(tried, "the ConfigMaps "+strings.Join(source.ConfigMaps, ", "))
	}
	if len(secrets) > 0 {
		tried = append(tried, "the Secrets "+strings.Join(secrets, ", "))
	}
	message := fmt.Sprintf("%s needs a value for %s: ", agent, strings.Join(names, ", "))
	if len(tried) == 0 {
		return message + "give the step params, a secretName or a method"
	}
	message += "add it to one of " + strings.Join(tried, " or ")
	for _, o := range r.Ignored {
		ignored = append(ignored, fmt.Sprintf("%q in %s", text.Cut(o.Key, properties.MaxKey), o.Object))
	}
	if len(ignored) > 0 {
		message += "; these keys are not its parameters, and were ignored: " + text.Cut(strings.Join(ignored, ", "), 300)
	}
	return message
}
