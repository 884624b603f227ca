//go:build dist

package dist_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
)

const module = "github.com/nodefence/nodefence"

func TestWhatATagPublishesIsWholeAndFencesANode(t *testing.T) {
	source := clone(t)
	release := publish(t, source)
	dist, chart := release.files, release.chart
	t.Run("checksums", release.checkSums)
	t.Run("images", release.checkImages)
	t.Run("bills of materials", release.checkBills)
	t.Run("the slimmed ClusterLabs image runs every agent in the catalog", func(t *testing.T) { checkClusterLabs(t, source) })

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
	for _, program := range []string{"nodefence-controller", "nodefence-executor", "nodefence-agents", "nodefence-keeper", "kubectl-nodefence"} {
		if got := run(t, bin, nil, filepath.Join(bin, program), "--version"); !strings.Contains(got, want) {
			t.Errorf("%s --version printed %q, want %s", program, got, want)
		}
	}
}

// fence runs the chart's own Deployment from the programs in bin, and hangs a node under a StatefulSet.
func fence(t *testing.T, bin, chart string) {
	ctx := t.Context()
	l, err := lab.Start(ctx, lab.Options{Nodes: 3, NodeDefaults: lab.NodeOptions{PodStartDelay: 2 * time.Second}, NoInstall: true, NoController: true})
	must(t, err)
	t.Cleanup(l.Stop)
	must(t, l.SetReleaseImages("r.invalid", version, bin))
	must(t, l.Apply(ctx, []byte("apiVersion: v1\nkind: Namespace\nmetadata: {name: "+lab.Namespace+"}")))
	install := func(dry string) {
		// The lab's pods share this machine's ports.
		manifests, err := command.Helm(ctx, "template", "nodefence", chart, "--namespace", lab.Namespace, "--no-hooks",
			"--set", "image.registry=r.invalid,extraArgs={--http-address=127.0.0.1:0,--witness-port=0},config.dry_run="+dry,
			"--set", "config.patience_silent=0s,config.check_interval=0s")
		must(t, err)
		must(t, l.Apply(ctx, manifests))
	}
	install("true")
	// This stands in for helm's --wait.
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: lab.ControllerName}}
	must(t, l.AwaitObject(ctx, "a controller to lead", lease, func() bool { return lease.Spec.HolderIdentity != nil }))

	node := l.Node("node1")
	db, err := l.AddStatefulSet(ctx, lab.StatefulSetOptions{Name: "db", Node: node.Name(), Volume: true})
	must(t, err)
	record := &keeperapi.Keeper{ObjectMeta: metav1.ObjectMeta{Name: node.Name()}}
	must(t, l.AwaitObject(ctx, "the node's keeper to be heard", record, func() bool { return record.Status.Hearing == keeperapi.Heard }))
	dryRun(t, l, node, bin)
	rehearsals, err := node.Fences(ctx)
	must(t, err)

	install("false")
	node.Hang()
	_, err = db.AwaitMove(ctx, node.Name())
	must(t, err)
	_, err = node.AwaitFence(ctx, "recover", func(fence *v1alpha1.NodeFence) bool {
		return fence.Status.Phase == v1alpha1.PhaseRecovered && !slices.ContainsFunc(rehearsals, func(f v1alpha1.NodeFence) bool { return f.UID == fence.UID })
	})
	must(t, err)
	if actions := node.Actions(); !slices.Equal(actions, []string{"off", "on"}) {
		t.Errorf("the machine was told %v, want off and on", actions)
	}
	if overlaps, err := db.Overlaps(); err != nil || len(overlaps) > 0 {
		t.Errorf("writers overlapped: %v (%v)", overlaps, err)
	}
}

// dryRun follows "A first dry run" in docs/install.md.
func dryRun(t *testing.T, l *lab.Lab, node *lab.Node, bin string) {
	dir := t.TempDir()
	cli := func(args ...string) {
		t.Log(run(t, dir, []string{"KUBECONFIG=" + l.Kubeconfig()}, append([]string{filepath.Join(bin, "kubectl-nodefence")}, args...)...))
	}
	config, err := node.Config(lab.Redfish, lab.ConfigOptions{})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "node.yaml"), config, 0o600))
	cli("lint", "-f", "node.yaml")
	must(t, l.Apply(t.Context(), config))
	cli("check", node.Name())
	cli("fence", node.Name(), "--dry-run", "--wait", "--timeout", lab.Patience.String())
	// The cluster's own dry_run must hold back a request that forgets it.
	cli("fence", node.Name(), "--yes", "--wait", "--timeout", lab.Patience.String())
	cli("status")
	object, err := node.Object(t.Context())
	must(t, err)
	if changes := append(node.Actions(), lab.Marks(object)...); len(changes) > 0 {
		t.Fatalf("the dry run left %q", changes)
	}
}
