package command_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/params"
	"github.com/nodefence/nodefence/controller/internal/properties"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab/source"
)

const (
	root   = "../../../../../"
	manual = root + "docs/configuration.md"
)

var yamlBlock = regexp.MustCompile("(?ms)^[ \t]*```ya?ml[^\n]*\n(.*?)^[ \t]*```")

func TestEveryConfigInTheDocsAndExamplesLints(t *testing.T) {
	configs, err := source.Configs(os.DirFS(root))
	must(t, err)
	for _, c := range configs {
		if r := run(c.YAML, "lint", "-f", "-"); r.code != 0 {
			t.Errorf("%s:\n%s", c.File, r)
		}
	}
}

func TestTheManualNamesEveryField(t *testing.T) {
	text := read(t, manual)
	var check func(reflect.Type, string)
	check = func(of reflect.Type, tag string) {
		switch kind := of.Kind(); {
		case kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer:
			check(of.Elem(), tag)
		case kind == reflect.Struct && strings.Contains(of.PkgPath(), "nodefence"):
			for f := range of.Fields() {
				name, _, _ := strings.Cut(f.Tag.Get(tag), ",")
				if name != "" && !regexp.MustCompile("[`.]"+name+"[`.]").MatchString(text) {
					t.Errorf("%s does not name %s of %s", manual, name, of)
				}
				check(f.Type, tag)
			}
		}
	}
	check(reflect.TypeFor[api.FencePolicySpec](), "json")
	for _, v := range expr.Variables {
		check(v.Type, "cel")
	}
}

func TestTheManualsTablesAndOutputAreCurrent(t *testing.T) {
	text := read(t, manual)
	first := yamlBlock.FindStringSubmatch(text)[1]
	for name, content := range map[string]string{
		"node keys":    keyTable(config.NodeKeys),
		"cluster keys": keyTable(config.ClusterKeys()),
		"method keys":  methodTable(),
		"limits":       limitTable(),
		"plan":         "```console\n$ kubectl nodefence plan node1 -f node1.yaml\n" + run(first, "plan", "node1", "-f", "-").out + "```\n",
		"lint": "```console\n$ sed s/address=/addrss=/ node1.yaml | kubectl nodefence lint -f -\n" +
			run(strings.Replace(first, "address=", "addrss=", 1), "lint", "-f", "-").out + "```\n",
	} {
		marker := "<!-- generated: " + name + " -->\n"
		before, rest, _ := strings.Cut(text, marker)
		_, after, found := strings.Cut(rest, "<!-- end -->")
		if !found {
			t.Fatalf("%s has no place for %s", manual, name)
		}
		text = before + marker + content + "<!-- end -->" + after
	}
	hold(t, manual, text)
}

func keyTable(keys []config.Key) string {
	table := "| Key | Default | Meaning |\n|---|---|---|\n"
	for _, k := range keys {
		table += strings.Replace(fmt.Sprintf("| `%s` | `%s` | %s |\n", k.Name, strings.ReplaceAll(k.Default, "|", `\|`), k.Help), "`` ", "", 1)
	}
	return table
}

func methodTable() string {
	table := "| Key | Meaning |\n|---|---|\n"
	for _, k := range params.OwnKeys {
		table += fmt.Sprintf("| `%s` | %s |\n", k.Name, k.Help)
	}
	return table
}

func limitTable() string {
	table := "| What | At most |\n|---|---|\n"
	for _, limit := range []struct {
		what string
		most int
	}{
		{"KiB in one properties text", properties.MaxSize >> 10},
		{"Bytes in a key", properties.MaxKey},
		{"Bytes in a value", properties.MaxValue},
		{"Steps in a plan, with fallbacks and both halves of each reboot", config.MaxSteps},
		{"Steps in one fallback", config.MaxFallback},
		{"Templates in a chain", config.MaxTemplateDepth},
		{"Retries", config.MaxRetries},
		{"Bytes in an expression", expr.MaxLength},
		{"CEL cost of one evaluation", expr.MaxCost},
		{"Bytes and items that `replace`, `join`, `format` or a list function builds", expr.MaxSize},
		{"MiB in a file for `-f`", manifest.MaxFileSize >> 20},
		{"Keys and items in such a file", manifest.MaxValues},
		{"Values that its YAML aliases repeat", manifest.MaxAliased},
		{"Levels of nesting in it", manifest.MaxDepth},
	} {
		table += fmt.Sprintf("| %s | %d |\n", limit.what, limit.most)
	}
	return table
}
