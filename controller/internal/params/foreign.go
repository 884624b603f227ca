package params

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/controller/internal/properties"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// What people write for other fencing tools, and would mean something else here.

var (
	nodePlaceholder = regexp.MustCompile(`(?i)\{\{[^}]*node[_.]?name[^}]*\}\}`)
	curlyQuoted     = regexp.MustCompile(`^[“”„‘].*[”“’]$`)
)

// bare drops the dashes of a key that is spelt as a long option.
func bare(key string) string { return strings.TrimPrefix(key, "--") }

func isClusterLabs(agent string) bool { return strings.HasPrefix(agent, "fence_") }

// misread says how a line may mean something other than its value, or returns "".
func (r *resolver) misread(p sdk.Param, e properties.Entry) string {
	// Only free text can go on after a space.
	freeText := (p.Type == "" || p.Type == sdk.String) && len(p.Choices) == 0 && !addressName.MatchString(p.Name)
	switch {
	case r.isScript(p):
	case slices.ContainsFunc(e.LaterKeys, func(key string) bool { return r.isKey(key, p.Type != sdk.List) }):
		return properties.SeveralPairs
	case curlyQuoted.MatchString(e.Value) && e.Line > 0:
		return `the value is in curly quotes, as a word processor types them: use plain ones, such as "`
	case e.MayBeCut && freeText:
		return properties.CutByComment
	}
	return ""
}

// isKey reports whether a word names a parameter or a key of ours, or perhaps misspells one.
func (r *resolver) isKey(word string, orNearly bool) bool {
	word = properties.Fold(bare(word))
	keys := r.keys(true)
	return slices.ContainsFunc(keys, func(key string) bool { return properties.Fold(key) == word }) ||
		orNearly && len(word) >= shortestRedacted && text.Nearest(word, keys) != ""
}

// foreign says what is wrong with a value that won, if it relies on another tool's rules.
func (r *resolver) foreign(p sdk.Param, v Value) string {
	switch {
	case r.isScript(p):
	case nodePlaceholder.MatchString(v.Text):
		return fmt.Sprintf("nothing fills in a {{placeholder}}: write paramsFrom: {%s: node.name} in a policy's step, or the name itself in the node's own method", p.Name)
	case v.Text == "" && p.Type == sdk.Bool && isClusterLabs(r.spec.Name) && v.Key != "" && v.Layer != FromCEL && !r.everSet[p.Name]:
		if v.Layer == FromConfigMap {
			return fmt.Sprintf("an empty value does not switch a flag on: write %s=true, or remove it", p.Name)
		}
		return fmt.Sprintf(`an empty value does not switch a flag on: write %s: "true", or remove it`, p.Name)
	}
	return ""
}
