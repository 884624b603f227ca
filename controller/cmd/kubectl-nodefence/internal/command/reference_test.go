package command_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/command"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lint"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/test/lab/source"
)

const reference = root + "docs/cli.md"

// leaves returns the commands that do something, without cobra's own.
func leaves(cmd *cobra.Command) (found []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.Name() == "help" || sub.Name() == "completion" {
			continue
		} else if sub.HasSubCommands() {
			found = append(found, leaves(sub)...)
		} else {
			found = append(found, sub)
		}
	}
	return found
}

func nameOf(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "kubectl nodefence ")
}

func TestEveryHelpFitsATerminalAndHasExamples(t *testing.T) {
	names := []string{""}
	for _, cmd := range leaves(command.NewRoot()) {
		if names = append(names, nameOf(cmd)); cmd.Example == "" && cmd.Name() != "options" {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
	for _, name := range names {
		for line := range strings.Lines(run("", append(strings.Fields(name), "--help")...).out) {
			if len(line) > 81 {
				t.Errorf("%s --help is wider than 80 columns: %s", name, line)
			}
		}
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	index, sections := "| Command | Does |\n|---|---|\n", ""
	for _, cmd := range leaves(command.NewRoot()) {
		name := nameOf(cmd)
		index += fmt.Sprintf("| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), cmd.Short)
		help := run("", append(strings.Fields(name), "--help")...).out
		help, _, _ = strings.Cut(help, "\nGlobal Flags:")
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(help)), func(line string) bool { return strings.Contains(line, "-h, --help") })
		sections += fmt.Sprintf("### %s\n\n```text\n%s\n```\n\n", name, strings.TrimSpace(strings.TrimSuffix(strings.Join(lines, ""), "Flags:\n")))
	}
	text := read(t, reference)
	for name, content := range map[string]string{
		"index": index, "commands": sections, "exit codes": "```text\n" + console.ExitCodesHelp + "\n```\n", "output": outputTable(),
	} {
		text = fillIn(t, text, name, content)
	}
	hold(t, reference, text)

	for _, word := range slices.Concat(constantsOf(t, "why_verdict.go", "Verdict"), constantsOf(t, "../incident/timeline.go", "Event")) {
		if !strings.Contains(text, "`"+word+"`") {
			t.Errorf("%s does not explain %s", reference, word)
		}
	}
}

func fillIn(t *testing.T, page, name, content string) string {
	t.Helper()
	marker := "<!-- generated: " + name + " -->\n"
	before, rest, _ := strings.Cut(page, marker)
	_, after, found := strings.Cut(rest, "<!-- end -->")
	if !found {
		t.Fatalf("the page has no place for %s", name)
	}
	return before + marker + content + "<!-- end -->" + after
}

type part struct {
	title string
	of    reflect.Type
}

// parts are what the documents of -o share.
var parts = []part{
	{"Step", reflect.TypeFor[lint.PlanDocument]().Field(0).Type.Elem().Elem()},
	{"Fence", reflect.TypeFor[incident.Summary]()},
	{"Incident", reflect.TypeFor[command.Fence]()},
	{"Past", reflect.TypeFor[command.Past]()},
	{"Plan", reflect.TypeFor[command.Plan]()},
	{"Node", reflect.TypeFor[command.Coverage]()},
	{"Guards", reflect.TypeFor[command.Guards]()},
	{"Controller", reflect.TypeFor[survey.Controller]()},
	{"Keeper", reflect.TypeFor[survey.Keeper]()},
	{"Lease", reflect.TypeFor[survey.Lease]()},
	{"Check", reflect.TypeFor[incident.Check]()},
	{"Next", reflect.TypeFor[cluster.Next]()},
}

func outputTable() string {
	table := "| Of | Fields |\n|---|---|\n"
	for _, document := range command.Documents() {
		shown := fieldsOf(document.Of)
		if document.Of == reflect.TypeFor[command.Fence]() {
			shown = "an Incident"
		}
		table += fmt.Sprintf("| `%s` | %s |\n", document.Command, shown)
	}
	for _, shape := range parts {
		table += fmt.Sprintf("| %s | %s |\n", shape.title, fieldsOf(shape.of))
	}
	return table
}

func fieldsOf(of reflect.Type) string {
	var fields []string
	for f := range of.Fields() {
		name, optional, _ := strings.Cut(f.Tag.Get("json"), ",")
		if optional != "" {
			name += "?"
		}
		if shape := shapeOf(f.Type); f.Anonymous {
			fields = append(fields, "all of "+shape)
		} else if f.IsExported() && name != "-" {
			fields = append(fields, strings.TrimSpace("`"+name+"` "+shape))
		}
	}
	return strings.Join(fields, ", ")
}

func shapeOf(of reflect.Type) string {
	for _, shape := range parts {
		if shape.of == of {
			return shape.title
		}
	}
	switch {
	case of.Kind() == reflect.Pointer:
		return shapeOf(of.Elem())
	case of.Kind() == reflect.Slice:
		return `\[` + shapeOf(of.Elem()) + `\]`
	case of.Kind() == reflect.Struct && of != reflect.TypeFor[time.Time]():
		return "{" + fieldsOf(of) + "}"
	}
	return ""
}

// constantsOf returns the values of a Go file's string constants of one type, or of those without a type if that is "".
func constantsOf(t *testing.T, path, typeName string) []string {
	t.Helper()
	values, err := source.Constants(path, typeName)
	must(t, err)
	if len(values) == 0 {
		t.Fatalf("%s has no constants of the type %q", path, typeName)
	}
	return values
}
