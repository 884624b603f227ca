// Package ec2mock is the part of EC2's API that fence_aws calls, for one instance. Unlike moto, it can stick in a state.
package ec2mock

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// AccessKey is the only one that is accepted. Signatures are not checked.
const AccessKey = "AKIANODEFENCELAB"

// InstanceID returns the ID of a machine of that name.
func InstanceID(name string) string { return fmt.Sprintf("i-0%.8x", sha256.Sum256([]byte(name))) }

// A State is what DescribeInstances says of the instance.
type State struct {
	Name, Reason string
	CanHibernate bool
	// HasStore is said of its type.
	HasStore bool
}

// A Region has one instance.
type Region struct {
	*devices.HTTP
	machine devices.Machine

	mu       sync.Mutex
	stuck    State
	commands []url.Values
}

// Start serves the machine on an IP address, or on loopback if that is empty.
func Start(ip string, machine devices.Machine) (r *Region, err error) {
	r = &Region{machine: machine}
	r.HTTP, err = devices.ServeHTTP(ip, http.HandlerFunc(r.serve))
	return r, err
}

func (r *Region) serve(w http.ResponseWriter, req *http.Request) {
	fail := func(status int, code string) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Response><Errors><Error><Code>%s</Code><Message>refused</Message></Error></Errors></Response>", code)
	}
	id := InstanceID(r.machine.Name())
	switch action := req.PostFormValue("Action"); {
	case !strings.Contains(req.Header.Get("Authorization"), "Credential="+AccessKey+"/"):
		fail(http.StatusUnauthorized, "AuthFailure")
	case action == "DescribeInstanceTypes":
		_, _ = fmt.Fprintf(w, `<Response><instanceTypeSet><item><instanceStorageSupported>%t</instanceStorageSupported></item></instanceTypeSet></Response>`, r.state().HasStore)
	case req.PostFormValue("InstanceId.1") != id:
		fail(http.StatusBadRequest, "InvalidInstanceID.NotFound")
	case action == "DescribeInstances":
		s := r.state()
		_, _ = fmt.Fprintf(w, `<DescribeInstancesResponse><reservationSet><item><instancesSet><item><instanceId>%s</instanceId>
<instanceType>lab.large</instanceType><instanceState><name>%s</name></instanceState><stateReason><code>%s</code></stateReason>
<hibernationOptions><configured>%t</configured></hibernationOptions>
</item></instancesSet></item></reservationSet></DescribeInstancesResponse>`, id, s.Name, s.Reason, s.CanHibernate)
	case action == "StopInstances" || action == "StartInstances":
		r.mu.Lock()
		r.commands = append(r.commands, req.PostForm)
		r.mu.Unlock()
		r.machine.SetPower(action == "StartInstances")
		_, _ = fmt.Fprint(w, "<Response/>")
	default:
		fail(http.StatusBadRequest, "InvalidAction")
	}
}

func (r *Region) state() State {
	r.mu.Lock()
	stuck := r.stuck
	r.mu.Unlock()
	if r.machine.PoweredOn() {
		return cmp.Or(stuck, State{Name: "running"})
	}
	return cmp.Or(stuck, State{Name: "stopped", Reason: "Client.UserInitiatedShutdown"})
}

// Params are those of fence_aws. With a key and an endpoint, it talks to nothing else.
func (r *Region) Params() map[string]string {
	return map[string]string{
		"endpoint_url": r.URL(), "region": "eu-west-1", "plug": InstanceID(r.machine.Name()), "access_key": AccessKey, "secret_key": devices.Password,
	}
}

// Stick makes the instance read the same whatever it is sent. The zero State ends that.
func (r *Region) Stick(s State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stuck = s
}

// Commands returns the stops and starts so far.
func (r *Region) Commands() []url.Values {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.commands
}
