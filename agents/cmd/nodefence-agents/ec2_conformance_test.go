//go:build moto

package main

import (
	"context"
	"strconv"
	"testing"

	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab/devices/ec2mock"
)

// It loads boto3 for every call, which is too slow for make test.
func TestFenceAWSConforms(t *testing.T) {
	t.Parallel()
	need(t, "fence_aws")
	machine := newMachine()
	region, err := ec2mock.Start("", machine)
	must(t, err)
	t.Cleanup(region.Close)
	p := newPlugin(t, "fence_aws", region.Params())
	conformance.Test(t, conformance.Config{
		Command: p.command(), Env: []string{asProgram, "AWS_EC2_METADATA_DISABLED=true"}, Name: p.agent, Node: p.node, Params: p.params,
		AllowChanges: true, Divert: map[string]string{"endpoint_url": "http://{host}:{port}"}, Actions: []string{"off", "status"},
		Snapshot: func(context.Context) (string, error) { return strconv.FormatBool(machine.PoweredOn()), nil },
	})
	same(t, "commands", machine.Actions(), "off", "on")
}
