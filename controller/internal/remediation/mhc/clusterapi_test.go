//go:build capi

package mhc_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/process"
)

// inModule runs the go command in the module that holds Cluster API.
func inModule(t *testing.T, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = root+"test/capi", os.Stderr
	out, err := cmd.Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

const bindings = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: User, name: cluster-api}]
`

var webhookService = regexp.MustCompile(`    service:\n.*\n.*\n +path: (.*)`)

// startClusterAPI runs its controller with its own CRDs, webhooks and rights.
func (f fleet) startClusterAPI(program string) {
	t, dir := f.t, f.t.TempDir()
	config := filepath.Join(inModule(t, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"), "core/config")
	crds, err := filepath.Glob(filepath.Join(config, "crd/bases/*.yaml"))
	must(t, err)
	for _, crd := range crds {
		f.manage(read(t, crd))
	}
	f.manage(read(t, config, "rbac/role.yaml"))
	f.manage(read(t, config, "rbac/aggregated_role.yaml"))
	f.manage(fmt.Sprintf(bindings, "manager-role") + "---" + fmt.Sprintf(bindings, "aggregated-manager-role"))
	user, err := f.management.UserConfig("cluster-api")
	must(t, err)
	must(t, controlplane.WriteKubeconfig(filepath.Join(dir, "kubeconfig"), user))

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	address, err := process.FreeAddress("127.0.0.1")
	must(t, err)
	_, port, _ := net.SplitHostPort(address)
	log := filepath.Join(dir, "log")
	controller, err := process.Start(process.Spec{Path: program, Log: log, Args: []string{
		"--kubeconfig", filepath.Join(dir, "kubeconfig"), "--webhook-cert-dir", dir, "--webhook-port", port, "--health-addr=0", "--diagnostics-address=0",
	}})
	must(t, err)
	t.Cleanup(func() {
		if controller.Kill(); t.Failed() {
			t.Log(process.Tail(log, 60))
		}
	})
	must(t, controller.Await(t.Context(), func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			err = connection.Close()
		}
		return err
	}))
	f.manage(webhookService.ReplaceAllString(read(t, config, "webhook/manifests.yaml"),
		"    url: https://"+address+"$1\n    caBundle: "+base64.StdEncoding.EncodeToString(certificate)))
}
