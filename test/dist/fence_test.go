//go:build dist

package dist_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/packaging/command"
)

const module = "github.com/nodefence/nodefence"

func TestReleasedProgramsFenceANodeWithThePackagedChart(t *testing.T) {
	source := clone(t)
	dist := release(t, source, "dist")
	run(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	chart := filepath.Join(dist, "nodefence-"+version[1:]+".tgz")

	t.Run("from the archives", func(t *testing.T) {
		bin := t.TempDir()
		archives, err := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
		must(t, err)
		for _, archive := range archives {
			run(t, bin, nil, "tar", "-x", "-f", archive)
		}
		checkVersions(t, bin, version)
		fence(t, bin, chart)
	})

	t.Run("from go install", func(t *testing.T) {
		bin, commit := t.TempDir(), run(t, source, nil, "git", "rev-parse", "HEAD")
		env := []string{
			"GOBIN=" + bin, "CGO_ENABLED=0", "GOPRIVATE=" + module, "GOTOOLCHAIN=local",
			// Git takes the clone for the module's home, and can reach nothing else.
			"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + source + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		}
		run(t, bin, env, "go", "install", module+"/controller/cmd/...@"+commit, module+"/agents/cmd/nodefence-agents@"+commit)
		built := strings.Fields(strings.SplitAfter(run(t, bin, nil, "go", "version", "-m", "nodefence-controller"), "\tmod\t")[1])[1]
		checkVersions(t, bin, built)
		fence(t, bin, chart)
	})
}

func checkVersions(t *testing.T, bin, want string) {
	for _, program := range []string{"nodefence-controller", "nodefence-executor", "nodefence-agents", "kubectl-nodefence"} {
		if got := run(t, bin, nil, filepath.Join(bin, program), "--version"); !strings.Contains(got, want) {
			t.Errorf("%s --version printed %q, want %s", program, got, want)
		}
	}
}

// fence runs the chart's own Deployment from the programs in bin, and hangs a node under a StatefulSet.
func fence(t *testing.T, bin, chart string) {
	ctx := t.Context()
	l, err := lab.Start(ctx, lab.Options{Nodes: 3, NoInstall: true, NoController: true})
	must(t, err)
	t.Cleanup(l.Stop)
	l.SetReleaseImages("r.invalid", version, bin)
	// The lab's pods share this machine's ports.
	manifests, err := command.Helm(ctx, "template", "nodefence", chart, "--namespace", lab.Namespace, "--no-hooks",
		"--set", "image.registry=r.invalid,extraArgs={--http-address=127.0.0.1:0}")
	must(t, err)
	must(t, l.Apply(ctx, []byte("apiVersion: v1\nkind: Namespace\nmetadata: {name: "+lab.Namespace+"}"), manifests))

	node := l.Node("node1")
	must(t, node.Protect(ctx, lab.Redfish, lab.ConfigOptions{}))
	db, err := l.AddStatefulSet(ctx, lab.StatefulSetOptions{Name: "db", Node: node.Name(), Volume: true})
	must(t, err)
	run(t, bin, []string{"KUBECONFIG=" + l.Kubeconfig()}, filepath.Join(bin, "kubectl-nodefence"), "check", node.Name())
	node.Hang()
	_, err = db.AwaitMove(ctx, node.Name())
	must(t, err)
	_, err = node.AwaitPhase(ctx, v1alpha1.PhaseRecovered)
	must(t, err)
	if actions := node.Actions(); !slices.Equal(actions, []string{"off", "on"}) {
		t.Errorf("the machine was told %v, want off and on", actions)
	}
	if overlaps, err := db.Overlaps(); err != nil || len(overlaps) > 0 {
		t.Errorf("writers overlapped: %v (%v)", overlaps, err)
	}
}
