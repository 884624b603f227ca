package clusterlabs

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

// The bridge waits out delay itself, so that it asks for permission after the wait and not before it.
const delayParam = "delay"

// input returns the lines for the program's standard input, all but the action.
func (d description) input(req sdk.Request) (string, error) {
	if err := agentparams.ClusterLabs(d.spec, req.Params); err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, param := range d.spec.Params {
		own, ok := d.inputs[param.Name]
		value := own.value(param, req)
		if !ok || value == "" || (param.Name == delayParam && param.Type == sdk.Duration) {
			continue
		}
		lines.WriteString(own.Name + "=" + quote(value) + "\n")
	}
	return lines.String(), nil
}

// value returns nothing for a parameter that is to be left out.
func (p parameter) value(param sdk.Param, req sdk.Request) string {
	switch given := req.Params.Has(param.Name); {
	case !given && p.Name == "nodename":
		return req.Node.Name
	case !given && p.Name == "ssl" && !p.onByDefault(): // or the password would travel in the clear
		return "1"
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

func (d description) secrets(params sdk.Params) (values []string) {
	for _, param := range d.spec.Params {
		if param.Secret && params.Has(param.Name) {
			values = append(values, params.String(param.Name), params.String("username")+":"+params.String(param.Name))
		}
	}
	return values
}
