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

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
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
	s.refuses("down or up", "bmc", "node1", "off")
	s.refuses("cannot be negative", "reboot", "node1", "--off", "-1s")
	s.refuses("from 0 to 5000", "up", "--nodes", "-1")
	s.refuses("is not a node's name", "up", "--node", "Rack_4")
	s.refuses("run `make build`", "up")
	s.refuses("leave out --no-keepers", "up", "--watchdog", "--no-keepers")
	s.refuses("name an image and a folder", "image", "mine:v1")
	s.refuses("is not a folder", "image", "mine:v1", os.Args[0])
	s.refuses("unknown program", "install", "nothing")
}

func TestASessionFromUpToDown(t *testing.T) {
	t.Parallel()
	// The folder's path is too long to hold a socket.
	s := shell{t, filepath.Join(t.TempDir(), strings.Repeat("long", 30))}
	kubectl, err := tools.Path(t.Context(), "kubectl")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.lab("down") })
	s.lab("up", "--no-controller", "--no-keepers", "--nodes", "1", "--node", "gpu.example.com")
	if got := s.run("", kubectl, "get", "nodes", "-o", "name"); got != "node/gpu.example.com\nnode/node1\n" {
		t.Errorf("the nodes are %q", got)
	}
	s.refuses("already running", "up")
	s.refuses("it has: gpu.example.com, node1", "crash", "node2")
	s.refuses(lab.DeviceChoices, "config", "node1", "--device", "axe")
	s.refuses("lab up --watchdog", "config", "node1", "--device", "watchdog")
	for _, device := range []string{"manual", "redfish", "vsphere", "vsphere-taint", "libvirt", "proxmox", "script", "ec2", "ipmi"} {
		s.run(s.lab("config", "node1", "--device", device), kubectl, "apply", "-f", "-")
	}

	if config := s.lab("config", "node1", "--device", "vsphere-taint"); regexp.MustCompile(`grace|poll|trigger|timeout`).MatchString(config) {
		t.Errorf("the config changes a default:\n%s", config)
	}

	s.bootsAgain(kubectl, "node1", []string{"reboot", "--off", "0s", "--starting", "0s"})
	s.bootsAgain(kubectl, "node1", []string{"shutdown"}, []string{"restore"})
	s.bootsAgain(kubectl, "node1", []string{"hang"}, []string{"cut"}, []string{"isolate"}, []string{"crash"}, []string{"crash", "--host"}, []string{"restore"})
	s.lab("bmc", "node1", "down")
	s.lab("bmc", "node1", "up")
	s.powerCycle(s.lab("config", "node1", "--device", "ipmi"))
	if got := s.lab("power", "node1"); !regexp.MustCompile(`^\S+ off\n\S+ on\n$`).MatchString(got) {
		t.Errorf("the power commands are %q, want one off and one on", got)
	}
	s.wedgeAndRestore(kubectl, "gpu.example.com")
	s.useAuthorsKit(kubectl, "gpu.example.com")
	s.refuses("restore it first", "reboot", "gpu.example.com")

	s.lab("down")
	if _, err := s.try("", kubectl, "get", "--raw", "/readyz"); err == nil {
		t.Error("the API server outlived the lab")
	}
}

// bootsAgain gives a node some commands, and waits for a new boot ID.
func (s shell) bootsAgain(kubectl, node string, commands ...[]string) {
	s.Helper()
	bootID := func() string {
		return s.run("", kubectl, "get", "node", node, "-o", "jsonpath={.status.nodeInfo.bootID}")
	}
	before := bootID()
	for _, args := range commands {
		s.lab(append(args, node)...)
	}
	if err := lab.Await(s.Context(), node+" to boot again", func(context.Context) error {
		if bootID() == before {
			return errors.New("its boot ID is the same")
		}
		return nil
	}); err != nil {
		s.Fatal(err)
	}
}

// wedgeAndRestore starts a pod from the executor's image, which a lab without a controller must know too.
func (s shell) wedgeAndRestore(kubectl, node string) {
	s.Helper()
	if err := os.WriteFile(filepath.Join(filepath.Dir(os.Args[0]), "in-the-image"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		s.Fatal(err)
	}
	s.lab("wedge", node)
	s.run(`---
{apiVersion: v1, kind: Pod, metadata: {name: wedged}, spec: {nodeName: `+node+`, restartPolicy: Never,
		containers: [{name: c, image: "`+lab.ExecutorImage+`", command: [in-the-image]}]}}`, kubectl, "create", "-f", "-")
	s.run("", kubectl, "wait", "pod/wedged", "--timeout", lab.Patience.String(),
		"--for=jsonpath={.status.containerStatuses[0].state.waiting.reason}=CreateContainerError")
	s.lab("restore", node)
	s.run("", kubectl, "wait", "pod/wedged", "--for=jsonpath={.status.phase}=Succeeded", "--timeout", lab.Patience.String())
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
		s.run("", "ipmitool", "-I", "lanplus", "-C", "3", "-H", value("ip"), "-p", value("ipport"),
			"-U", value("username"), "-P", value("password"), "chassis", "power", action)
	}
}
