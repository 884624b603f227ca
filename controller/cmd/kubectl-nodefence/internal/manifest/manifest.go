// Package manifest reads Kubernetes objects from files as kubectl would send them, and refuses what the API server would.
package manifest

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Limits on one file.
const (
	MaxFileSize = 16 << 20
	// MaxValues bounds the keys and items as written. A parsed one takes a hundred times its size in the file.
	MaxValues = 1_000_000
	// MaxAliased bounds the values that aliases repeat. Their text counts towards MaxFileSize.
	MaxAliased = 100_000
	MaxDepth   = 100

	// maxErrors keeps one wrong object, or a file of another format, from burying the rest.
	maxErrors = 20
)

// Position is a place in a file. Lines count from 1, and 0 is none.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a mistake in a file. It never holds a field's value, which could be a password.
type Error struct {
	Position
	// Kind, Name and Field say which part of which object, if that is known.
	Kind, Name, Field string
	Message           string
}

func (e Error) String() string { return fmt.Sprintf("%s %s %s", e.Position, e.Field, e.Message) }

// Object is a ConfigMap, a Secret, a Node, a PodTemplate or one of nodefence's kinds.
type Object struct {
	Value client.Object
	Position
	node *yaml.Node
}

// Kind returns the object's kind.
func (o Object) Kind() string { return o.Value.GetObjectKind().GroupVersionKind().Kind }

// Contents is what files hold. An object with an error is left out.
type Contents struct {
	Objects []Object
	// Others counts the objects of kinds that nodefence does not read.
	Others int
	Errors []Error
	// Misreads are what the API server takes, but not as it was meant. Their objects are kept.
	Misreads []Error
}

// Parse reads one file: YAML documents or JSON values, each an object, a List or a bare list of objects.
func Parse(file string, data []byte) Contents {
	var c Contents
	c.parse(file, data)
	return c
}

func (c *Contents) parse(file string, data []byte) {
	r := reader{Contents: c, file: file}
	if m := readFile(data, func(document *yaml.Node) *mistake { r.read(document, typeName{}); return nil }); m != nil {
		r.fail(m)
	}
}

// mistake is an Error before its file and object are known.
type mistake struct {
	line           int
	field, message string
}

func mistakeAt(line int, format string, a ...any) *mistake {
	return &mistake{line: line, message: fmt.Sprintf(format, a...)}
}

// Locate finds a field, such as spec.steps[0].agent, or else the nearest field that would hold it.
func (o Object) Locate(path string) Position {
	line, _ := find(o.node, path)
	return Position{o.File, line}
}

// LocateText finds a line of the text in a field. Only a literal block (|) has the file's own lines.
func (o Object) LocateText(path string, lineInText int) Position {
	line, node := find(o.node, path)
	if node != nil && node.Style&yaml.LiteralStyle != 0 {
		line = node.Line + lineInText
	}
	return Position{o.File, line}
}

// find returns a nil node unless the whole path is there.
func find(node *yaml.Node, path string) (int, *yaml.Node) {
	line := node.Line
	for path != "" {
		var next *yaml.Node
		rest := path
		try := func(step string, at, value *yaml.Node) {
			// A key may hold dots, so the longest match wins.
			if after, ok := strings.CutPrefix(path, step); ok && len(after) < len(rest) && (after == "" || after[0] == '.' || after[0] == '[') {
				line, next, rest = at.Line, resolve(value), after
			}
		}
		if node.Kind == yaml.SequenceNode {
			for i, item := range node.Content {
				try(fmt.Sprintf("[%d]", i), item, item)
			}
		}
		for _, p := range pairsOf(node) {
			try(p.name, p.key, p.value)
			try("["+p.name+"]", p.key, p.value)
		}
		if next == nil {
			return line, nil
		}
		node, path = next, strings.TrimPrefix(rest, ".")
	}
	return line, node
}
