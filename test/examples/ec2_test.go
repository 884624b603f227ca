package examples_test

import (
	"fmt"
	"testing"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/ec2mock"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// instance adds a node that is the instance of that ID, and keeps the policy to it.
func instance(e *example, name, id string) *labtest.Node {
	e.replace("{name: ec2", "{name: "+name)
	e.replace("secretName: ec2", "secretName: "+name)
	e.replace("topology.kubernetes.io/region: eu-west-1", labtest.PoolLabel+": "+name)
	return e.AddWith(lab.NodeOptions{Name: name, ProviderID: "aws:///eu-west-1a/" + id, Labels: map[string]string{labtest.PoolLabel: name}})
}

// stopInstance has a dummy key and an endpoint of the test's, with which the bridge disables the metadata service.
func stopInstance(t *testing.T, e *example, n *labtest.Node, endpoint string) {
	e.replace("AKIAEXAMPLE", ec2mock.AccessKey)
	e.replace("{region: eu-west-1}", fmt.Sprintf("{region: eu-west-1, endpoint_url: %q}", endpoint))
	e.apply()
	db := n.RunStatefulSet()

	n.Hang()
	wantMoved(t, db, n)
	f := wantRebooted(t, n)
	if wantWords(t, labtest.Step(t, f, "power").Attempts[0].Message, "reads stopped"); f.Status.Proof != api.ProofObserved {
		t.Errorf("the proof is %q", f.Status.Proof)
	}
}

func ec2OnTheMock(t *testing.T, e *example) {
	n := instance(e, "instance", ec2mock.InstanceID("instance"))
	access, err := n.Access(lab.EC2)
	must(t, err)
	stopInstance(t, e, n, access.Params["endpoint_url"])
}
