// Package agentparams reads the parameters of the agents that ship with nodefence, where a type does not say enough.
// The agents and the config's compiler both use it, so lint refuses what a Job would. It does no input or output.
package agentparams

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// A Refusal says what is wrong with a parameter. It comes wrapped in [sdk.Fatal].
type Refusal struct {
	Param string
	// Unless names another parameter, which would mend it if it were set.
	Unless string
	// Reason follows the parameter's name in a sentence, and ends with the fix.
	Reason string
}

func (r Refusal) Error() string { return fmt.Sprintf("parameter %q %s", r.Param, r.Reason) }

func refuse(param, format string, a ...any) error {
	return sdk.Fatal(Refusal{Param: param, Reason: fmt.Sprintf(format, a...)})
}

func invalid(param, format string, a ...any) error {
	return refuse(param, "is not valid: "+format, a...)
}

// unrendered is what Helm, Ansible or a Go template should have filled in.
var unrendered = regexp.MustCompile(`\{\{.*\}\}`)

// Check returns what an agent that ships with nodefence would refuse, before it talks to anything.
func Check(spec sdk.Spec, action string, params sdk.Params) []Refusal {
	var errs []error
	for _, p := range spec.Params {
		if !p.Secret && (spec.Name != ScriptAgent || p.Name != ScriptText) && params.Has(p.Name) && unrendered.MatchString(params.String(p.Name)) {
			errs = append(errs, refuse(p.Name, "holds a {{placeholder}}, which nothing fills in: write the value itself, or compute it with paramsFrom"))
		}
	}
	switch {
	case len(errs) > 0:
	case strings.HasPrefix(spec.Name, "fence_"):
		errs = append(errs, ClusterLabs(spec, params))
	case spec.Name == "redfish":
		errs = endpoint(params, bmcAddress)
	case spec.Name == "vsphere":
		errs = endpoint(params, "server")
	case spec.Name == "vsphere-taint":
		errs = append(endpoint(params, "server"), Poll(params))
	case spec.Name == "proxmox":
		errs = append(trust(params), failure(ProxmoxServers(params)), failure(ProxmoxTokenID(params)))
	case spec.Name == "libvirt":
		errs = append(trust(params), failure(LibvirtHosts(params)))
	case spec.Name == ScriptAgent:
		errs = append(errs, Script(spec, params))
	case spec.Name == "metal3":
		errs = append(errs, failure(ReadHost(params)))
	case spec.Name == "pod-recycle":
		errs = append(errs, failure(ReadIgnored(params)))
	case spec.Name == "workload-ready":
		errs = append(errs, failure(ReadScope(params)), failure(ReadIgnored(params)))
	case spec.Name == "cc-mode-evict" && action == "pause":
		errs = append(errs, failure(CCPause(params)))
	case spec.Name == "cc-mode-evict" && action == "set-state":
		errs = append(errs, failure(CCState(params)))
	case spec.Name == "cc-mode-evict" && action == "set-mode":
		errs = append(errs, failure(CCMode(params)))
	}
	return refusalsIn(errors.Join(errs...))
}

func endpoint(params sdk.Params, address string) []error {
	return append([]error{failure(Address(params, address))}, trust(params)...)
}

func trust(params sdk.Params) (errs []error) {
	if ca := params.String("ca"); ca != "" && !IsPath(ca) {
		errs = append(errs, failure(Roots([]byte(ca))))
	}
	if params.Has("thumbprint") {
		errs = append(errs, failure(Thumbprint(params.String("thumbprint"))))
	}
	return errs
}

func failure[T any](_ T, err error) error { return err }

func refusalsIn(err error) (found []Refusal) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			found = append(found, refusalsIn(each)...)
		}
	} else if r, ok := errors.AsType[Refusal](err); ok {
		found = append(found, r)
	}
	return found
}
