package main

import (
	"path/filepath"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/test/lab/devices/ec2mock"
)

func startEC2(t *testing.T) (*plugin, *ec2mock.Region) {
	need(t, "fence_aws")
	region, err := ec2mock.Start("", newMachine())
	must(t, err)
	t.Cleanup(region.Close)
	p := newPlugin(t, "fence_aws", region.Params())
	p.env = []string{"AWS_EC2_METADATA_DISABLED=true"}
	return p, region
}

func TestAnEC2InstanceThatMayRunAgainIsNoProof(t *testing.T) {
	t.Parallel()
	p, region := startEC2(t)
	region.Stick(ec2mock.State{Name: "shutting-down"})
	p.check("off").reads(sdk.Running)
	region.Stick(ec2mock.State{Name: "stopped", Reason: "Server.SpotInstanceShutdown", CanHibernate: true})
	p.check("off").reads(sdk.Unknown)
	region.Stick(ec2mock.State{Name: "stopped", Reason: "Client.UserInitiatedHibernate"})
	p.run("off").retried("no proof", "hibernated").changed(false)
	p.run("on").retried("hibernated", "start it yourself").changed(false)
	region.Stick(ec2mock.State{Name: "terminated"})
	p.check("off").reads(sdk.Stopped)
	p.run("on").reads(sdk.Unknown).changed(false).says("nothing to start")
	p.set("plug=i-0123456789abcdef0").check("off").retried("InvalidInstanceID.NotFound", "no proof")
	p.set("access_key=AKIAWRONG", "verbose=true").check("off").fatal("correct access_key")
}

func TestAnEC2InstanceThatIsStoppingIsForcedAndAwaited(t *testing.T) {
	t.Parallel()
	p, region := startEC2(t)
	region.Stick(ec2mock.State{Name: "stopping"})
	p.onProgress = func(string) {
		region.Stick(ec2mock.State{Name: "stopped", Reason: "Client.UserInitiatedShutdown", CanHibernate: true})
	}
	p.run("off").reads(sdk.Stopped).changed(true).says("reads stopped")
	var sent []string
	for _, command := range region.Commands() {
		sent = append(sent, command.Get("Action"), command.Get("Force"), command.Get("SkipOsShutdown"))
	}
	same(t, "the command and its flags", sent, "StopInstances", "true", "true")
}

// fenceAWSStandIn reports what it was given, and connects to nothing.
const fenceAWSStandIn = `#!/usr/bin/python3
import os, sys
def main():
    given = sys.stdin.read().split()
    if "action=metadata" in given:
        sys.exit(print('<resource-agent><parameters><parameter name="access_key"/></parameters><actions>` + withStatus + `</actions></resource-agent>'))
    disabled, url = os.environ.get("AWS_EC2_METADATA_DISABLED"), None
    if disabled == "true" and "AWS_ENDPOINT_URL" in os.environ:
        import boto3
        url = boto3.resource("ec2", region_name="eu-west-1", aws_access_key_id="a", aws_secret_access_key="b").meta.client.meta.endpoint_url
    sys.exit(f"{given} {disabled} {url}")
    fence_action()
if __name__ == "__main__":
    main()
`

func TestAKeyOrAnEndpointKeepsFenceAWSFromTheMetadataService(t *testing.T) {
	t.Parallel()
	need(t, "fence_aws")
	dir := t.TempDir()
	must(t, writeProgram(t, filepath.Join(dir, "fence_aws"), fenceAWSStandIn))
	p := newPlugin(t, "fence_aws", map[string]string{"access_key": "AKIADUMMY"})
	p.env = []string{"PATH=" + dir, "AWS_EC2_METADATA_DISABLED=inherited"}
	p.check("off").retried("'access_key=[redacted]'", "] true None")
	p.params = map[string]string{"endpoint_url": "http://127.0.0.1:1"}
	p.check("off").retried("] true http://127.0.0.1:1")
}

func TestAnEC2InstanceWithLocalDisksIsStoppedOnlyWithLeave(t *testing.T) {
	t.Parallel()
	p, region := startEC2(t)
	region.Stick(ec2mock.State{Name: "running", HasStore: true})
	p.run("off").fatal("local disks", "erase_instance_store").changed(false)
	p.set("erase_instance_store=true").check("off").reads(sdk.Running)
}
