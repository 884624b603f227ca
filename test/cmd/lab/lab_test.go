package main

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/lab/devices"
	"github.com/nodefence/nodefence/internal/lab/programs"
)

// asCommand makes the test binary act as the lab command, which saves linking that a second time.
const asCommand = "LAB_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

type shell struct {
	*testing.T
	dir string
}

func (s shell) try(input, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.WithoutCancel(s.Context()), program, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "KUBECONFIG="+filepath.Join(s.dir, "kubeconfig"))
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		err = errors.Join(err, errors.New(complaints.String()))
	}
	return string(output), err
}

func (s shell) run(input, program string, args ...string) string {
	s.Helper()
	output, err := s.try(input, program, args...)
	if err != nil {
		s.Fatalf("%q: %v", args, err)
	}
	return output
}

func (s shell) lab(args ...string) string {
	s.Helper()
	return s.run("", os.Args[0], append(args, "--dir", s.dir)...)
}

func (s shell) refuses(complaint string, args ...string) {
	s.Helper()
	if _, err := s.try("", os.Args[0], append(args, "--dir", s.dir)...); err == nil || !strings.Contains(err.Error(), complaint) {
		s.Errorf("lab %q: got %v, want %q", args, err, complaint)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	s := shell{t, t.TempDir()}
	s.refuses("start one with `lab up`", "hang", "node1")
	s.refuses("name one node", "cut")
	s.refuses("from 0 to 5000", "up", "--nodes", "-1")
	s.refuses("is not a node's name", "up", "--node", "Rack_4")
	s.refuses("run `make build`", "up")
	s.refuses("name an image and a folder", "image", "mine:v1")
	s.refuses("is not a folder", "image", "mine:v1", os.Args[0])
	s.refuses("unknown program", "install", "nothing")
}

func TestASessionFromUpToDown(t *testing.T) {
	// The folder's path is too long to hold a socket.
	s := shell{t, filepath.Join(t.TempDir(), strings.Repeat("long", 30))}
	kubectl, err := programs.Path(t.Context(), "kubectl")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.lab("down") })
	s.lab("up", "--no-controller", "--nodes", "1", "--node", "gpu.example.com")
	if got := s.run("", kubectl, "get", "nodes", "-o", "name"); got != "node/gpu.example.com\nnode/node1\n" {
		t.Errorf("the nodes are %q", got)
	}
	s.refuses("already running", "up")
	s.refuses("it has: gpu.example.com, node1", "crash", "node2")
	s.refuses(lab.DeviceChoices, "config", "node1", "--device", "axe")
	for _, device := range []string{"redfish", "vsphere", "vsphere-taint", "ipmi"} {
		s.run(s.lab("config", "node1", "--device", device), kubectl, "apply", "-f", "-")
	}

	bootID := "jsonpath={.status.nodeInfo.bootID}"
	before := s.run("", kubectl, "get", "node", "node1", "-o", bootID)
	for _, args := range [][]string{{"hang"}, {"cut"}, {"crash"}, {"crash", "--host"}, {"restore"}} {
		s.lab(append(args, "node1")...)
	}
	if err := lab.Await(t.Context(), "node1 to boot again", func(context.Context) error {
		if s.run("", kubectl, "get", "node", "node1", "-o", bootID) == before {
			return errors.New("its boot ID is the same")
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	s.powerCycle(s.lab("config", "node1", "--device", "ipmi"))
	if got := s.lab("power", "node1"); !regexp.MustCompile(`^\S+ off\n\S+ on\n$`).MatchString(got) {
		t.Errorf("the power commands are %q, want one off and one on", got)
	}
	s.useAuthorsKit(kubectl, "gpu.example.com")

	s.lab("down")
	if _, err := s.try("", kubectl, "get", "--raw", "/readyz"); err == nil {
		t.Error("the API server outlived the lab")
	}
}

// useAuthorsKit runs a pod from a folder, and switches its node off by the strip.
func (s shell) useAuthorsKit(kubectl, node string) {
	s.Helper()
	folder := s.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "agent"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		s.Fatal(err)
	}
	s.lab("image", "mine:v1", folder)
	s.run(`---
{apiVersion: v1, kind: Pod, metadata: {name: mine}, spec: {nodeName: `+node+`, restartPolicy: Never,
		containers: [{name: c, image: "mine:v1", command: [agent]}]}}`, kubectl, "create", "-f", "-")
	s.run("", kubectl, "wait", "pod/mine", "--for=jsonpath={.status.phase}=Succeeded", "--timeout", lab.Patience.String())

	url := s.lab("strip", node)
	if again := s.lab("strip", node); again != url {
		s.Errorf("the strip moved from %q to %q", url, again)
	}
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPut, strings.TrimSpace(url)+"/outlets/1", strings.NewReader("off"))
	if err != nil {
		s.Fatal(err)
	}
	request.SetBasicAuth(devices.Username, devices.Password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	if got := s.lab("power", node); !strings.HasSuffix(got, " off\n") {
		s.Errorf("the strip answered %s, and the power commands are %q", response.Status, got)
	}
}

// powerCycle switches a machine off and on with nothing but what its config says.
func (s shell) powerCycle(config string) {
	s.Helper()
	value := func(key string) string {
		return regexp.MustCompile(key + `(?:=|: )(\S+)`).FindStringSubmatch(config)[1]
	}
	for _, action := range []string{"off", "on"} {
		s.run("", "ipmitool", "-I", "lanplus", "-C", value("cipher"), "-H", value("ip"), "-p", value("ipport"),
			"-U", value("username"), "-P", value("password"), "chassis", "power", action)
	}
}
