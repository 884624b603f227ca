//go:build dist

package dist_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"

	"github.com/nodefence/nodefence/deploy/packaging/command"
)

// What the programs import only when they act, or whose absence they hide.
const imports = `
import boto3, googleapiclient.discovery, oauth2client.client, pexpect, pycurl, requests, ssl, suds.client
boto3.resource("ec2", region_name="eu-west-1", aws_access_key_id="none", aws_secret_access_key="none")
assert ssl.create_default_context().cert_store_stats()["x509_ca"] > 50
assert open(requests.certs.where()).read()
`

func checkClusterLabs(t *testing.T, source string) {
	root := unpackImage(t, filepath.Join(source, "dist/images/nodefence-clusterlabs.tar"))
	var catalog []struct{ Name string }
	must(t, json.Unmarshal(read(t, source, "controller/internal/catalog/data/clusterlabs.json"), &catalog))
	if len(catalog) == 0 {
		t.Fatal("the catalog is empty")
	}
	commands := [][]string{
		{"/usr/bin/python3", "-c", imports}, {"/usr/bin/ipmitool", "-V"}, {"/usr/bin/snmpget", "-V"}, {"/usr/bin/ssh", "-G", "device.invalid"},
		{"/usr/bin/telnet", "--version"}, {"/usr/bin/gnutls-cli", "--version"}, {"/bin/sh", "-c", ":"},
	}
	for _, agent := range catalog {
		commands = append(commands, []string{"/usr/sbin/" + agent.Name, "--action=metadata"})
	}
	for _, argv := range commands {
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1"}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Chroot: root, Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: 65532, HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: 65532, HostID: os.Getgid(), Size: 1}},
		}
		out, err := command.Output(cmd)
		if errors.Is(err, os.ErrPermission) {
			t.Fatalf("%v\nThis test needs a user namespace: allow unprivileged ones, or run it as root.", err)
		}
		if err != nil || strings.Contains(argv[0], "fence_") && !strings.Contains(string(out), "<resource-agent") {
			t.Errorf("%s: %v\n%s", argv[0], err, out)
		}
	}
}

func unpackImage(t *testing.T, archive string) string {
	dir, root := t.TempDir(), t.TempDir()
	run(t, dir, nil, "tar", "-x", "-f", archive)
	outer, err := layout.ImageIndexFromPath(dir)
	must(t, err)
	manifest, err := outer.IndexManifest()
	must(t, err)
	index, err := outer.ImageIndex(manifest.Manifests[0].Digest)
	must(t, err)
	images, err := partial.FindImages(index, func(v1.Descriptor) bool { return true })
	must(t, err)
	unpack := exec.CommandContext(t.Context(), "tar", "-x", "-C", root)
	unpack.Stdin = mutate.Extract(images[0])
	_, err = command.Output(unpack)
	must(t, err)
	// A container runtime would add this.
	must(t, os.Mkdir(filepath.Join(root, "dev"), 0o755))
	must(t, os.WriteFile(filepath.Join(root, "dev/null"), nil, 0o600))
	return root
}
