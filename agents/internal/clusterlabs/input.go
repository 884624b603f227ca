package clusterlabs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodefence/nodefence/sdk"
)

// The bridge waits out delay itself, so that it asks for permission after the wait and not before it.
const delayParam = "delay"

// input returns the lines for the program's standard input, all but the action.
func (d description) input(req sdk.Request) (string, error) {
	var lines strings.Builder
	for _, param := range d.spec.Params {
		own, ok := d.inputs[param.Name]
		value := own.value(param, req)
		if !ok || value == "" || (param.Name == delayParam && param.Type == sdk.Duration) {
			continue
		}
		// A second line could name another action or another machine.
		if strings.ContainsAny(value, "\r\n\x00") {
			return "", sdk.Fatal(fmt.Errorf("parameter %q holds a line break or a NUL, which %s cannot be given: remove it", param.Name, d.spec.Name))
		}
		if isWord(param.Name, req.Params) && strings.ContainsFunc(value, splitsWords) {
			return "", sdk.Fatal(fmt.Errorf("parameter %q holds white space or a quote, which %s would take for more arguments: remove it", param.Name, d.spec.Name))
		}
		lines.WriteString(own.Name + "=" + quote(value) + "\n")
	}
	return lines.String(), nil
}

// isWord reports whether programs paste the parameter, unquoted, into the command line of ipmitool, ssh or the like.
// There, "ip=bmc chassis power off" would turn a status into an off.
func isWord(name string, params sdk.Params) bool {
	return slices.Contains([]string{"ip", "cipher", "target", "hexadecimal_kg", "ipmitool_timeout"}, name) ||
		name == "plug" && params.Bool("port_as_ip")
}

func splitsWords(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }

// value returns nothing for a parameter that is to be left out.
func (p parameter) value(param sdk.Param, req sdk.Request) string {
	switch given := req.Params.Has(param.Name); {
	case !given && p.Name == "nodename":
		return req.Node.Name
	case !given:
		return ""
	case param.Type == sdk.Duration:
		return strconv.Itoa(int(math.Ceil(req.Params.Duration(param.Name).Seconds())))
	case param.Type != sdk.Bool:
		return req.Params.String(param.Name)
	case req.Params.Bool(param.Name):
		return "1"
	case p.onByDefault():
		return "0"
	}
	// Many programs test only whether a key is there: ssl_insecure=0 would switch certificate checks off.
	return ""
}

func (p parameter) onByDefault() bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(p.Content.Default))
}

// quote protects a value's ends, from which the programs strip white space and then one pair of quotes.
func quote(value string) string {
	fragile := func(b byte) bool { return b <= ' ' || b == '"' || b > '~' }
	if fragile(value[0]) || fragile(value[len(value)-1]) {
		return `"` + value + `"`
	}
	return value
}

// refuseFalseProof rejects the settings under which "off" does not mean that this machine has no power.
func (d description) refuseFalseProof(params sdk.Params) error {
	separator := cmp.Or(params.String("plug_separator"), ",")
	var problem string
	switch {
	case params.Bool("missing_as_off"):
		problem = "with missing_as_off a misspelt plug reads off: remove missing_as_off"
	case d.inputs["missing_as_off"].onByDefault():
		problem = "it always takes a missing plug for one that is off: use another agent for this device"
	case strings.Contains(params.String("plug"), separator):
		problem = "plug names several outlets or machines: give each a method of its own"
	case params.Bool("network_fencing"):
		problem = "with network_fencing the machine goes on running: remove network_fencing"
	default:
		return nil
	}
	return sdk.Fatal(fmt.Errorf("%s cannot prove that the node has stopped, since %s", d.spec.Name, problem))
}

func (d description) secrets(params sdk.Params) (values []string) {
	for _, param := range d.spec.Params {
		if param.Secret && params.Has(param.Name) {
			values = append(values, params.String(param.Name), params.String("username")+":"+params.String(param.Name))
		}
	}
	return values
}
