//go:build moto

package examples_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/labtest"
	"github.com/nodefence/nodefence/test/lab/process"
)

// moto is the URL of a running emulator of AWS.
type moto string

type motoReply struct {
	Launched string `xml:"instancesSet>item>instanceId"`
	State    string `xml:"reservationSet>item>instancesSet>item>instanceState>name"`
}

func (m moto) call(ctx context.Context, form string) (reply motoReply, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(m), strings.NewReader("Version=2016-11-15&"+form))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto takes the service and the region from this, and checks no signature.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=dummy/20260101/eu-west-1/ec2/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("moto answered %s to %s", response.Status, form)
	}
	err = xml.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

func startMoto(t *testing.T) moto {
	path, err := tools.Path(t.Context(), "moto_server")
	must(t, err)
	address, err := process.FreeAddress(devices.Loopback)
	must(t, err)
	host, port, _ := net.SplitHostPort(address)
	dir := t.TempDir()
	server, err := process.Start(process.Spec{Path: path, Args: []string{"-H", host, "-p", port}, Log: filepath.Join(dir, "log"), Env: []string{
		"HOME=" + dir, "PATH=" + filepath.Dir(path), "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
	}})
	must(t, err)
	t.Cleanup(server.Kill)
	m := moto("http://" + address)
	must(t, server.Await(t.Context(), func(ctx context.Context) error {
		_, err := m.call(ctx, "Action=DescribeInstances")
		return err
	}))
	return m
}

func (m moto) launch(t *testing.T) string {
	reply, err := m.call(t.Context(), "Action=RunInstances&ImageId=ami-12345678&InstanceType=t3.micro&MinCount=1&MaxCount=1")
	must(t, err)
	return reply.Launched
}

func TestTheEC2ExampleOnMoto(t *testing.T) {
	_, err := tools.Path(t.Context(), "fence_aws")
	must(t, err)
	m := startMoto(t)
	e := &example{Cluster: labtest.Shared(t), t: t, text: read(t, folder, "ec2.yaml")}
	neighbour, id := m.launch(t), m.launch(t)
	n := instance(e, "moto", id)
	// moto runs no machine, so this one follows its state.
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
		if reply, err := m.call(ctx, "Action=DescribeInstances&InstanceId.1="+id); err == nil && n.PoweredOn() != (reply.State == "running") {
			n.SetPower(reply.State == "running")
		}
	}, 100*time.Millisecond)

	stopInstance(t, e, n, string(m))
	if reply, err := m.call(t.Context(), "Action=DescribeInstances&InstanceId.1="+neighbour); reply.State != "running" {
		t.Errorf("the other instance is %q: %v", reply.State, err)
	}
}
