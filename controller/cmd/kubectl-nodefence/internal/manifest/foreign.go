package manifest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Foreign is an object of any kind, such as another tool's. No schema has checked it.
type Foreign struct {
	Kind, Namespace, Name string
	Position
	node *yaml.Node
}

// ParseForeign reads the files that Parse reads, and keeps every object.
func ParseForeign(file string, data []byte) ([]Foreign, *Error) {
	var objects []Foreign
	var add func(n *yaml.Node, implied string) *mistake
	add = func(n *yaml.Node, implied string) (m *mistake) {
		n = resolve(n)
		kind := cmp.Or(textAt(n, "kind"), implied)
		itemKind, isList := strings.CutSuffix(kind, "List")
		switch _, items := find(n, "items"); {
		case isNull(n):
		case n.Kind == yaml.SequenceNode:
			for i := 0; i < len(n.Content) && m == nil; i++ {
				m = add(n.Content[i], implied)
			}
		case kind == "":
			return mistakeAt(n.Line, "this is not a Kubernetes object: give what kubectl get -o yaml prints")
		case isList && items != nil:
			return add(items, itemKind)
		default:
			for _, p := range pairsOf(n) {
				if p.repeats > 0 {
					return mistakeAt(p.key.Line, "a key is also given on line %d: remove one, or put a line of --- between two objects", p.repeats)
				}
			}
			objects = append(objects, Foreign{kind, textAt(n, "metadata.namespace"), textAt(n, "metadata.name"), Position{file, n.Line}, n})
		}
		return m
	}
	if m := readFile(data, func(document *yaml.Node) *mistake { return add(document, "") }); m != nil {
		return nil, &Error{Position: Position{file, m.line}, Message: m.message}
	}
	return objects, nil
}

var lineInError = regexp.MustCompile(`line (\d+):`)

// Decode fills a struct by its yaml tags. A string gets any scalar as it was typed.
func (o Foreign) Decode(into any) *Error {
	err := o.node.Decode(into)
	if err == nil {
		return nil
	}
	// The library's words quote the value, which could be a password.
	e := &Error{Position: o.Position, Message: "a field here has the wrong type, or is given twice: compare it with the kind's schema"}
	if m := lineInError.FindStringSubmatch(err.Error()); m != nil {
		e.Line, _ = strconv.Atoi(m[1])
	}
	return e
}

// Locate is Object's.
func (o Foreign) Locate(path string) Position {
	line, _ := find(o.node, path)
	return Position{o.File, line}
}

// Keys locates each key of the mapping at a path.
func (o Foreign) Keys(path string) map[string]Position {
	keys := map[string]Position{}
	if _, mapping := find(o.node, path); mapping != nil {
		for _, p := range pairsOf(mapping) {
			keys[p.key.Value] = Position{o.File, p.key.Line}
		}
	}
	return keys
}
