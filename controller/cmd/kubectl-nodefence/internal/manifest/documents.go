package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodefence/nodefence/internal/text"
)

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	syntaxError  = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	anchorName   = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// readFile reads each of a file's documents that is within the limits.
func readFile(data []byte, read func(*yaml.Node) *mistake) *mistake {
	source, m := decodeText(data)
	if m != nil {
		return m
	}
	var aliased expansion
	return documents(source, func(document *yaml.Node) *mistake {
		if tooLarge := aliased.measure(document, 0, false); tooLarge != nil {
			return tooLarge
		}
		return read(document)
	})
}

// documents reads each document's top node, and stops at the first mistake.
func documents(source string, read func(*yaml.Node) *mistake) (m *mistake) {
	var notJSON *mistake
	if startsAsJSON.MatchString(source) {
		var values []*yaml.Node
		if values, notJSON = parseJSON(source); notJSON == nil {
			for i := 0; i < len(values) && m == nil; i++ {
				m = read(values[i])
			}
			return m
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(source)); m == nil; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && notJSON != nil:
			return notJSON
		case err != nil:
			return explainSyntax(source, err)
		case len(document.Content) > 0:
			m = read(document.Content[0])
		}
	}
	return m
}

func explainSyntax(source string, err error) *mistake {
	line, reason := 1, err.Error()
	if m := syntaxError.FindStringSubmatch(reason); m != nil {
		line, _ = strconv.Atoi(m[1])
		line, reason = max(line, 1), m[2]
	}
	lines := slices.Collect(strings.Lines(source))
	if m := anchorName.FindStringSubmatch(reason); m != nil {
		// The name may be a password that starts with a star.
		return mistakeAt(lineOfAlias(lines, m[1]), "a value that starts with * is an alias, and no anchor has its name: put it in quotes")
	}
	if strings.Contains(reason, "max depth") {
		return tooDeep(line)
	}
	if m := pastedLine(lines, err.Error()); m != nil {
		return m
	}
	// The parser names the line where the enclosing block starts, which may be well before the cause.
	for i, content := range lines {
		if number := i + 1; number >= line && strings.Contains(indentOf(content), "\t") && (number <= line+1 || strings.Contains(reason, "tab")) {
			return mistakeAt(number, "the line is indented with a tab, which YAML forbids: use spaces")
		}
	}
	return mistakeAt(line, "this is not valid YAML (%s): check the indentation and quotes from here on, and quote any value that has \": \" or starts with ! or {",
		text.Line(reason, 200))
}

func tooDeep(line int) *mistake {
	return mistakeAt(line, "values are nested more than %d deep, or an alias refers to itself: flatten them", MaxDepth)
}

// expansion is what a file's aliases stand for.
type expansion struct{ values, bytes int }

// measure walks a node as all later code does, so that none of that needs a limit of its own.
func (e *expansion) measure(n *yaml.Node, depth int, aliased bool) *mistake {
	if depth > MaxDepth {
		return tooDeep(n.Line)
	}
	if aliased {
		e.values, e.bytes = e.values+1, e.bytes+len(n.Value)
		if e.values > MaxAliased || e.bytes > MaxFileSize {
			return mistakeAt(n.Line, "aliases repeat more than the limit of %d values or %d MiB: use fewer, or split the file", MaxAliased, MaxFileSize>>20)
		}
	}
	if n.Kind == yaml.AliasNode {
		return e.measure(n.Alias, depth+1, true)
	}
	for _, child := range n.Content {
		if m := e.measure(child, depth+1, aliased); m != nil {
			return m
		}
	}
	return nil
}

// parseJSON reads what a YAML parser does not: values one after another, as jq prints them, and surrogate pairs.
func parseJSON(source string) ([]*yaml.Node, *mistake) {
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	for {
		token, err := decoder.Token()
		line += strings.Count(source[counted:decoder.InputOffset()], "\n")
		counted = decoder.InputOffset()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return open[0].Content, nil
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, mistakeAt(line, "the JSON ends too soon: close every quote and bracket")
		case err != nil:
			return nil, mistakeAt(line, "this is not valid JSON: check the commas, quotes and brackets here")
		case len(open) > MaxDepth:
			return nil, tooDeep(line)
		case len(open) == 1 && token != json.Delim('{') && token != json.Delim('['):
			return nil, mistakeAt(line, "this follows the end of the JSON: remove it")
		case token == json.Delim('}') || token == json.Delim(']'):
			open = open[:len(open)-1]
			continue
		}
		node, parent := nodeOf(token), open[len(open)-1]
		node.Line, parent.Content = line, append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}

func nodeOf(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	if s, ok := token.(string); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}
