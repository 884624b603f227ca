package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/internal/lab"
)

// configSurface lists the ConfigMaps' keys, the built-in agents and the CEL variables.
func configSurface(t *testing.T) (lines []string) {
	for kind, keys := range map[string][]config.Key{"node": config.NodeKeys, "cluster": config.ClusterKeys()} {
		for _, key := range keys {
			lines = append(lines, fmt.Sprintf("%s key %s, by default %q", kind, key.Name, key.Default))
		}
	}
	for _, key := range params.OwnKeys {
		lines = append(lines, "method key "+key.Name)
	}
	for _, name := range catalog.Builtins() {
		agent, err := catalog.New(nil).Lookup(name)
		must(t, err)
		var required []string
		for _, p := range agent.Spec.Params {
			for _, spelling := range append([]string{p.Name}, p.Aliases...) {
				lines = append(lines, fmt.Sprintf("agent %s takes %s, of type %q, by default %q", name, spelling, p.Type, p.Default))
			}
			if p.Required {
				required = append(required, p.Name)
			}
		}
		lines = append(lines, fmt.Sprintf("agent %s requires %s", name, required))
		for _, a := range agent.Spec.Actions {
			lines = append(lines, fmt.Sprintf("agent %s can %s: %s, proves: %t", name, a.Name, a.Effect, a.Proves))
		}
	}
	for field := range reflect.TypeFor[facts.Vars]().Fields() {
		lines = append(lines, celLines("cel "+strings.ToLower(field.Name), field.Type)...)
	}
	return lines
}

func celLines(path string, typ reflect.Type) (lines []string) {
	switch typ.Kind() {
	case reflect.Pointer:
		return celLines(path, typ.Elem())
	case reflect.Slice:
		return celLines(path+"[]", typ.Elem())
	case reflect.Map:
		return celLines(path+".*", typ.Elem())
	case reflect.Struct:
		for field := range typ.Fields() {
			if name := field.Tag.Get("cel"); name != "" {
				lines = append(lines, celLines(path+"."+name, field.Type)...)
			}
		}
		return lines
	}
	return []string{path + " " + typ.Kind().String()}
}

var (
	flagLine    = regexp.MustCompile(`(?m)^ {2,6}(-\w, --[\w-]+|--?[a-z][\w-]+)`)
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
)

// flagSurface reads the programs' own help.
func flagSurface(t *testing.T) (lines []string) {
	bin, err := lab.Build("./controller/cmd/...")
	must(t, err)
	var read func(words ...string)
	read = func(words ...string) {
		out, err := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), append(slices.Clone(words[1:]), "--help")...).CombinedOutput()
		must(t, err)
		command := strings.Join(words, " ")
		lines = append(lines, command)
		help, _, _ := strings.Cut(string(out), "Global Flags:")
		for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
			for name := range strings.SplitSeq(match[1], ", ") {
				lines = append(lines, command+" "+name)
			}
		}
		_, usage, _ := strings.Cut(help, "Usage:")
		for _, match := range commandLine.FindAllStringSubmatch(usage, -1) {
			read(append(slices.Clone(words), match[1])...)
		}
	}
	read("nodefence-controller")
	read("kubectl-nodefence")
	return lines
}

var metricRow = regexp.MustCompile("(?m)^\\| `(nodefence_\\w+)` \\| (\\w+) \\| ([^|]*) \\|")

// metricSurface reads the table that another test holds to the controller's registry.
func metricSurface(t *testing.T) (lines []string) {
	page, err := os.ReadFile("../../docs/monitoring.md")
	must(t, err)
	for _, row := range metricRow.FindAllStringSubmatch(string(page), -1) {
		lines = append(lines, fmt.Sprintf("%s %s {%s}", row[1], row[2], strings.ReplaceAll(row[3], "`", "")))
	}
	return lines
}
