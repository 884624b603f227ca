package agentparams

import (
	"regexp"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// A Host names a BareMetalHost.
type Host struct{ Namespace, Name string }

func (h Host) String() string { return h.Namespace + "/" + h.Name }

var namespaceAndName = regexp.MustCompile(`^([a-z0-9][-a-z0-9]{0,62})/([a-z0-9][-a-z0-9.]{0,252})$`)

// ParseHost reads NAMESPACE/NAME.
func ParseHost(text string) (Host, bool) {
	parts := namespaceAndName.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Host{}, false
	}
	return Host{parts[1], parts[2]}, true
}

// ReadHost returns the host that metal3's parameters name, or the zero Host.
func ReadHost(params sdk.Params) (Host, error) {
	host, ok := ParseHost(params.String("host"))
	if !ok && params.Has("host") {
		return host, invalid("host", "write the BareMetalHost's namespace and name, such as metal3/host-0")
	}
	return host, nil
}
