package clusterlabs

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

const (
	trustParam = "trust_exit_code"
	// actionTimeout leaves room for three runs of a program that waits 20 seconds for its device.
	actionTimeout = 2 * time.Minute
)

// ErrUnusable marks a program that the bridge cannot drive.
var ErrUnusable = errors.New("cannot be used")

type metadata struct {
	XMLName    xml.Name    `xml:"resource-agent"`
	Parameters []parameter `xml:"parameters>parameter"`
	Actions    []action    `xml:"actions>action"`
}

type parameter struct {
	Name      string `xml:"name,attr"`
	Required  string `xml:"required,attr"`
	Obsoletes string `xml:"obsoletes,attr"`
	Content   struct {
		Type    string `xml:"type,attr"`
		Default string `xml:"default,attr"`
		Options []struct {
			Value string `xml:"value,attr"`
		} `xml:"option"`
	} `xml:"content"`
}

type action struct {
	Name      string `xml:"name,attr"`
	Automatic string `xml:"automatic,attr"`
	OnTarget  string `xml:"on_target,attr"`
}

// description is what the bridge knows of a program.
type description struct {
	spec sdk.Spec
	// inputs holds the program's own parameters, by their names in spec.
	inputs map[string]parameter
	// fabric programs leave the machine running. Most cut it off from its storage or network.
	fabric    bool
	hasStatus bool
}

var (
	validKey   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	secretName = regexp.MustCompile(`(?i)passw|secret|token|api_?key|access_key|community|hexadecimal_kg`)
	pathName   = regexp.MustCompile(`[_-](script|file|path)$`)

	paramTypes = map[string]sdk.Type{"boolean": sdk.Bool, "integer": sdk.Int, "second": sdk.Duration}
	// The bridge sets the action, and the other two make a program print something in place of acting.
	withheld = []string{"action", "help", "version"}
	// These programs mark plug as required, and run without it.
	plugOptional = []string{"fence_drac5", "fence_scsi"}
	// These programs offer off, and never touch power.
	powerless = []string{"fence_aws_vpc_net", "fence_evacuate", "fence_heuristics_ping"}
)

func describe(name string, document []byte) (description, error) {
	var m metadata
	if err := xml.Unmarshal(document, &m); err != nil {
		return description{}, fmt.Errorf("%s %w: what it prints for action=metadata is not an agent's XML (%w)", name, ErrUnusable, err)
	}
	d := description{spec: sdk.Spec{Name: name}, inputs: map[string]parameter{}}
	err := errors.Join(d.addParams(m), d.addActions(m))
	if err = cmp.Or(err, d.spec.Validate()); err != nil {
		return description{}, fmt.Errorf("%s %w: %w", name, ErrUnusable, err)
	}
	return d, nil
}

// addParams folds each deprecated name into the parameter that replaced it.
func (d *description) addParams(m metadata) error {
	replaced := map[string]bool{}
	for _, p := range m.Parameters {
		replaced[p.Obsoletes] = replaced[p.Obsoletes] || p.Obsoletes != p.Name
	}
	for _, p := range m.Parameters {
		if !validKey.MatchString(p.Name) {
			return fmt.Errorf("%q is not a valid name for a parameter", p.Name)
		}
		if _, twice := d.spec.Param(p.Name); twice || replaced[p.Name] || slices.Contains(withheld, strings.ToLower(p.Name)) {
			continue
		}
		param := p.describe()
		param.Required = m.enforces(d.spec.Name, p)
		d.spec.Params = append(d.spec.Params, param)
		d.inputs[param.Name] = p
	}
	if d.speaksIPMI() {
		d.spec.Params = append(d.spec.Params, identity.Param)
	}
	if d.spec.Name == fenceAWS {
		d.spec.Params = append(d.spec.Params, endpointParam, eraseParam)
	}
	slices.SortFunc(d.spec.Params, func(a, b sdk.Param) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// describe leaves the default out: the program applies its own, which can depend on the machine.
func (p parameter) describe() sdk.Param {
	param := sdk.Param{Name: strings.ReplaceAll(p.Name, ".", "_"), Type: paramTypes[p.Content.Type]}
	param.Secret = secretName.MatchString(p.Name) && !pathName.MatchString(p.Name) && param.Type == ""
	if p.Name == "missing_as_off" && p.onByDefault() {
		param.Default = "true" // lint has only the description to tell by
	}
	for _, alias := range []string{p.Name, p.Obsoletes} {
		if _, known := (sdk.Spec{Params: []sdk.Param{param}}).Param(alias); !known && alias != "" {
			param.Aliases = append(param.Aliases, alias)
		}
	}
	for _, option := range p.Content.Options {
		param.Choices = append(param.Choices, option.Value)
	}
	return param
}

// enforces reports whether the program refuses to run without a parameter. The metadata marks more as required than
// the three that the programs' common library insists on.
func (m metadata) enforces(program string, p parameter) bool {
	if p.Required != "1" || p.Content.Default != "" {
		return false
	}
	switch p.Name {
	case "username":
		return true
	case "ip":
		return !slices.ContainsFunc(m.Parameters, func(other parameter) bool { return other.Name == "managed" || other.Name == "target" })
	case "plug":
		return !slices.Contains(plugOptional, program)
	}
	return false
}

func (m metadata) action(name string) (action, bool) {
	i := slices.IndexFunc(m.Actions, func(a action) bool { return a.Name == name })
	if i < 0 {
		return action{}, false
	}
	return m.Actions[i], true
}

func (d *description) addActions(m metadata) error {
	if off, ok := m.action(power.ActionOff); !ok || off.OnTarget == "1" {
		return errors.New("it has no action off that a Job can run, and only an off can be proved")
	}
	on, _ := m.action(power.ActionOn)
	_, d.hasStatus = m.action(power.ActionStatus)
	d.fabric = on.Automatic == "1" || slices.Contains(powerless, d.spec.Name)
	for _, a := range power.Actions() {
		// An action that must run on the fenced node itself is out of a Job's reach.
		if offered, ok := m.action(a.Name); !ok || offered.OnTarget == "1" {
			continue
		}
		a.Help, a.Timeout = "", actionTimeout
		if d.fabric {
			a.Proves, a.Effect = false, cmp.Or(map[sdk.Effect]sdk.Effect{sdk.Stop: sdk.Disrupt}[a.Effect], a.Effect)
		}
		d.spec.Actions = append(d.spec.Actions, a)
	}
	if _, hasOn := d.spec.Action(power.ActionOn); d.fabric || !hasOn {
		d.spec.DefaultAction = power.ActionOff
	}
	if _, blind := unseeing[d.spec.Name]; (blind || !d.hasStatus) && !d.fabric {
		d.spec.Params = append(d.spec.Params, sdk.Param{Name: trustParam, Type: sdk.Bool, Help: "Take a successful off as proof, since the program cannot read the power."})
	}
	return nil
}
