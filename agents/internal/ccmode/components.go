package ccmode

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const deployPrefix = "nvidia.com/gpu.deploy."

// A component is one of the GPU operator's DaemonSets, which runs where its label is "true".
type component struct {
	name string
	// apps are the values of its pods' app label.
	apps []string
}

func (c component) label() string { return deployPrefix + c.name }

var known = []component{
	{"vfio-manager", []string{"nvidia-vfio-manager"}},
	// cc-manager waits for the first name, and the operator uses the second.
	{"vgpu-manager", []string{"nvidia-vgpu-manager", "nvidia-vgpu-manager-daemonset"}},
	{"sandbox-validator", []string{"nvidia-sandbox-validator"}},
	{"sandbox-device-plugin", []string{"nvidia-sandbox-device-plugin-daemonset"}},
	{"vgpu-device-manager", []string{"nvidia-vgpu-device-manager"}},
	{"kata-sandbox-device-plugin", []string{"nvidia-kata-sandbox-device-plugin-daemonset"}},
}

func knownNames() []string {
	var names []string
	for _, c := range known {
		names = append(names, c.name)
	}
	return names
}

func parseComponent(entry string) (component, error) {
	name, apps, custom := strings.Cut(strings.TrimPrefix(entry, deployPrefix), "=")
	c := component{name, strings.Split(apps, "+")}
	i := slices.IndexFunc(known, func(k component) bool { return k.name == name })
	switch {
	case name == "cc-manager" || name == "operands":
		return c, fatalf(`parameter "components": leave out %s, since the cc-manager has to keep running`, name)
	case !custom && i >= 0:
		return known[i], nil
	case !custom:
		return c, fatalf(`parameter "components": %q is not known: write one of %s, or name=app for another`, entry, strings.Join(knownNames(), ", "))
	case len(validation.IsQualifiedName(c.label())) > 0 || slices.ContainsFunc(c.apps, unfitForLabel):
		return c, fatalf(`parameter "components": write %q as name=app, where %sname is the node's label and app is the pods'`, entry, deployPrefix)
	}
	return c, nil
}

func unfitForLabel(value string) bool {
	return value == "" || len(validation.IsValidLabelValue(value)) > 0
}

// A label's value is a list joined by "_", to which each tool that pauses it adds its own token.

func holdsToken(value, token string) bool { return strings.Contains("_"+value+"_", "_"+token+"_") }

func addToken(value, token string) string {
	if value == "true" {
		return token
	}
	return value + "_" + token
}

func stripToken(value, token string) string {
	if value == token {
		return "true"
	}
	padded := strings.Replace("_"+value+"_", "_"+token+"_", "_", 1)
	return padded[1 : len(padded)-1]
}
