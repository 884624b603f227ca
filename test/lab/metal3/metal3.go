// Package metal3 stands in for Metal3's baremetal-operator, as far as a host's power goes.
package metal3

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// CRD has the names of the real one, and no schema.
const CRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: baremetalhosts.metal3.io}
spec:
  group: metal3.io
  scope: Namespaced
  names: {kind: BareMetalHost, plural: baremetalhosts}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// Host returns a BareMetalHost that is online and provisioned for the Metal3Machine of the same name.
func Host(namespace, name string) string {
	return fmt.Sprintf(`
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {namespace: %s, name: %s}
spec: {online: true, consumerRef: {name: %[2]s}}
status: {provisioning: {state: provisioned}}
`, namespace, name)
}

// Path is a host's place in the API.
func Path(namespace, name string) string {
	return "/apis/metal3.io/v1alpha1/namespaces/" + namespace + "/baremetalhosts/" + name
}

// A Machine has power to switch.
type Machine interface {
	PoweredOn() bool
	SetPower(on bool)
}

// An Operator manages one host's power.
type Operator struct {
	// Rounds counts the times that it has compared the power with the host.
	Rounds atomic.Int64
	// SwitchedOn counts its commands to switch on.
	SwitchedOn atomic.Int64
	// Held says that the host had a reboot annotation at the last round.
	Held atomic.Bool
}

// Operate keeps the machine on while its host is online and has no reboot annotation, and off otherwise. The real one
// looks once a minute and at each change of the host; this looks five times a second.
func Operate(ctx context.Context, cluster kubernetes.Interface, namespace, name string, machine Machine) *Operator {
	o := &Operator{}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		// In this order, so that a machine which is held and then switched off is never seen off and not held.
		on := machine.PoweredOn()
		var host struct {
			Metadata metav1.ObjectMeta
			Spec     struct{ Online bool }
		}
		if body, err := cluster.Discovery().RESTClient().Get().AbsPath(Path(namespace, name)).DoRaw(ctx); err != nil || json.Unmarshal(body, &host) != nil {
			return
		}
		held, hard := rebootOf(host.Metadata.Annotations)
		switch wanted := host.Spec.Online && !held; {
		case wanted && !on:
			o.SwitchedOn.Add(1)
			machine.SetPower(true)
		case !wanted && on && hard: // the lab's machines ignore a soft shutdown, as hung ones do
			machine.SetPower(false)
		}
		o.Held.Store(held)
		o.Rounds.Add(1)
	}, 200*time.Millisecond)
	return o
}

func rebootOf(annotations map[string]string) (held, hard bool) {
	for key, value := range annotations {
		if strings.HasPrefix(key, "reboot.metal3.io/") {
			var arguments struct{ Mode string }
			_ = json.Unmarshal([]byte(value), &arguments)
			held, hard = true, hard || arguments.Mode == "hard"
		}
	}
	return held, hard
}
