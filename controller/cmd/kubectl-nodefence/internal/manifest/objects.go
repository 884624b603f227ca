package manifest

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

var validKind = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

type typeName struct{ apiVersion, kind string }

type kind struct {
	empty client.Object
	// definition is set for our own kinds.
	definition func() definition
}

var kinds = map[string]kind{
	"ConfigMap":                    {empty: &corev1.ConfigMap{}},
	"Secret":                       {empty: &corev1.Secret{}},
	"Node":                         {empty: &corev1.Node{}},
	"PodTemplate":                  {empty: &corev1.PodTemplate{}},
	"FencePolicy":                  {&api.FencePolicy{}, define("fencepolicies")},
	"FenceAgent":                   {&api.FenceAgent{}, define("fenceagents")},
	"NodeFence":                    {&api.NodeFence{}, define("nodefences")},
	"NodeFenceRemediation":         {&api.NodeFenceRemediation{}, define("nodefenceremediations")},
	"NodeFenceRemediationTemplate": {&api.NodeFenceRemediationTemplate{}, define("nodefenceremediationtemplates")},
}

// reader reads one file into Contents.
type reader struct {
	*Contents
	file   string
	strays int
}

func (r *reader) fail(m *mistake) {
	if r.strays++; r.strays <= maxErrors {
		r.Errors = append(r.Errors, Error{Position: Position{r.file, m.line}, Message: m.message})
	}
}

// read takes an object or a list of them. The items of a list such as ConfigMapList have an implied type.
func (r *reader) read(n *yaml.Node, implied typeName) {
	switch n = resolve(n); {
	case isNull(n):
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			r.read(item, implied)
		}
	case n.Kind != yaml.MappingNode:
		r.fail(mistakeAt(n.Line, "this is not a Kubernetes object: write one with apiVersion, kind and metadata; key=value lines go in a ConfigMap's data"))
	default:
		r.readMapping(n, typeName{cmp.Or(textAt(n, "apiVersion"), implied.apiVersion), cmp.Or(textAt(n, "kind"), implied.kind)})
	}
}

func (r *reader) readMapping(n *yaml.Node, t typeName) {
	for _, p := range pairsOf(n) {
		if p.repeats > 0 {
			r.fail(mistakeAt(p.key.Line, "%s is also given on line %d: remove one, or put a line of --- between two objects", text.Quote(p.name), p.repeats))
			return
		}
	}
	itemKind, isList := strings.CutSuffix(t.kind, "List")
	_, items := find(n, "items")
	known, isKnown := kinds[t.kind]
	apiVersion := "v1"
	if known.definition != nil {
		apiVersion = api.GroupVersion.String()
	}
	group, _, _ := strings.Cut(t.apiVersion, "/")
	near := text.Suggest(t.kind, append(slices.Collect(maps.Keys(kinds)), "List"))
	line, _ := find(n, "kind")
	switch {
	case t.kind == "":
		r.fail(mistakeAt(line, "the object has no kind: add one, such as kind: ConfigMap, and check its indentation"))
	case isList && items != nil:
		r.read(items, typeName{t.apiVersion, itemKind})
	case t.kind == "List":
		r.fail(mistakeAt(line, "the List has no items: put its objects under items"))
	case isKnown && t.apiVersion == apiVersion:
		r.readObject(n, t, known.empty.DeepCopyObject().(client.Object))
	case isKnown && (apiVersion != "v1" || !strings.Contains(group, ".") || group == api.GroupVersion.Group):
		line, _ = find(n, "apiVersion")
		r.fail(mistakeAt(line, "a %s needs apiVersion: %s", t.kind, apiVersion))
	case group == api.GroupVersion.Group || !validKind.MatchString(t.kind) || near != "" && !strings.Contains(t.apiVersion, "/"):
		r.fail(mistakeAt(line, "there is no kind %s%s: correct it", text.Quote(t.kind), near))
	default:
		r.Others++
	}
}

func (r *reader) readObject(n *yaml.Node, t typeName, into client.Object) {
	// These are only looked at, and may come from a newer Kubernetes.
	c := converter{of: reflect.TypeOf(into).Elem(), root: n, lenient: t.kind == "Node" || t.kind == "PodTemplate"}
	fields, _ := c.convert(n, "").(map[string]any)
	c.check(fields, "", func(object any) any { return object })
	for _, m := range c.mappings {
		maps.DeleteFunc(m, func(_ string, value any) bool { return value == nil }) // as the API server does
	}
	mistakes := c.mistakes
	if len(mistakes) == 0 {
		mistakes = decode(n, t, fields, into)
	}
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return cmp.Or(a.line-b.line, cmp.Compare(a.field, b.field)) })
	located := func(mistakes []mistake) (errs []Error) {
		for _, m := range mistakes[:min(len(mistakes), maxErrors)] {
			errs = append(errs, Error{Position{r.file, m.line}, t.kind, text.Cut(textAt(n, "metadata.name"), 260), m.field, m.message})
		}
		return errs
	}
	r.Errors, r.Misreads = append(r.Errors, located(mistakes)...), append(r.Misreads, located(c.misreads)...)
	if len(mistakes) == 0 {
		r.Objects = append(r.Objects, Object{into, Position{r.file, n.Line}, n})
	}
}

func decode(n *yaml.Node, t typeName, fields map[string]any, into client.Object) []mistake {
	if fields == nil {
		return []mistake{{line: n.Line, message: "this is not an object: remove the tag before it"}}
	}
	fields["apiVersion"], fields["kind"] = t.apiVersion, t.kind
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into); err != nil {
		return []mistake{{line: n.Line, message: "the object cannot be read: " + text.Line(err.Error(), 200)}}
	}
	var mistakes []mistake
	refusals := validate(t.kind, fields, into)
	for _, e := range refusals[:min(len(refusals), maxErrors)] {
		line, _ := find(n, e.Field)
		mistakes = append(mistakes, mistake{line, e.Field, explainRefusal(e)})
	}
	return mistakes
}
