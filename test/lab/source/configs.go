package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Config is one that the docs or the examples show, with what it needs around it to be linted.
type Config struct {
	// File is where it is shown, from the root of the checkout.
	File string
	Kind ConfigKind
	YAML string
}

// ConfigKind says how a config is shown.
type ConfigKind int

// A Fragment is only a method's properties, or a policy's steps.
const (
	Example ConfigKind = iota
	Whole
	Fragment
)

const (
	aroundMethod = `{apiVersion: v1, kind: ConfigMap, metadata: {name: fence-config-node1, namespace: nodefence-system}, data: {config.properties: power_management=m}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fence-method-m-node1, namespace: nodefence-system}, data: {method.properties: %q}}`
	beforeSteps = "apiVersion: nodefence.io/v1alpha1\nkind: FencePolicy\nmetadata: {name: p}\nspec:\n  selector: {}\n  steps:\n  "
)

var holdsConfig = regexp.MustCompile(`apiVersion: *"?nodefence\.io|(config|method|template)\.properties|kind: *"?Fence(Policy|Agent)|secret-fence-method-`)

// Configs returns every config that a checkout shows its users. An example stands alone, unless it shares a folder of
// its own with others. A page's block comes after the examples' FenceAgents and the page's earlier blocks.
func Configs(checkout fs.FS) (configs []Config, err error) {
	agents, folders := "", map[string]string{}
	visit := func(name, text string) {
		switch extension, folder := path.Ext(name), path.Dir(name); {
		case extension == ".md" && !strings.HasPrefix(name, "examples/"):
			configs = append(configs, inPage(name, text, agents)...)
		case extension != ".yaml" && extension != ".yml", strings.HasPrefix(path.Base(name), "kustomization."):
		default:
			if strings.Contains(text, "kind: FenceAgent") {
				agents += "---\n" + text
			}
			if folder != "examples" {
				folders[folder] += "---\n" + text
			} else {
				configs = append(configs, Config{name, Example, text})
			}
		}
	}
	for _, start := range []string{"examples", "README.md", "docs"} {
		if err := fs.WalkDir(checkout, start, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(checkout, name)
			visit(name, string(text))
			return err
		}); err != nil {
			return nil, err
		}
	}
	for folder, text := range folders {
		configs = append(configs, Config{folder, Example, text})
	}
	for _, kind := range []ConfigKind{Example, Whole, Fragment} {
		if !slices.ContainsFunc(configs, func(c Config) bool { return c.Kind == kind }) {
			return nil, errors.New("the checkout lacks examples, or whole configs or fragments in its docs")
		}
	}
	return configs, nil
}

func inPage(name, page, earlier string) (configs []Config) {
	for _, block := range Blocks(page) {
		switch yaml, text := block.Language == "yaml" || block.Language == "yml", block.Text; {
		case block.Language == "properties":
			configs = append(configs, Config{name, Fragment, fmt.Sprintf(aroundMethod, text)})
		case yaml && strings.HasPrefix(text, "- "):
			configs = append(configs, Config{name, Fragment, beforeSteps + strings.ReplaceAll(text, "\n", "\n  ")})
		case yaml && holdsConfig.MatchString(text):
			earlier += "---\n" + text
			configs = append(configs, Config{name, Whole, earlier})
		}
	}
	return configs
}
