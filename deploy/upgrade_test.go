//go:build upgrade

package deploy_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
	"github.com/nodefence/nodefence/test/lab/source"
)

// lastRelease is the commit that users upgrade from.
const lastRelease = "262e683652faefddaf25b2db0e2f22fa3032fd8e"

const oldTag, newTag = "v0.1.0", "v0.2.0"

// oldCheckout holds that commit, with its programs in bin. Its path stays the same, so Go's build cache serves the next run.
var oldCheckout = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "nodefence", "release-"+lastRelease)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	for _, argv := range [][]string{
		{"git", "-C", "..", "archive", "--output", filepath.Join(dir, "source.tar"), lastRelease},
		{"tar", "-C", dir, "-xf", filepath.Join(dir, "source.tar")},
		{"go", "-C", dir, "build", "-buildvcs=false", "-o", "bin/", "./controller/cmd/...", "./agents/cmd/..."},
	} {
		if _, err := command.Output(exec.CommandContext(context.Background(), argv[0], argv[1:]...)); err != nil {
			return "", fmt.Errorf("building the last release, which a shallow clone lacks: %w", err)
		}
	}
	return dir, nil
})

// An oldCluster runs the last release from its own chart. The controller and the Jobs keep to nodes that never fail.
type oldCluster struct {
	*labtest.Cluster
	tools emptyCluster
}

func startOldCluster(t *testing.T, controlPlane controlplane.Options, settings ...string) oldCluster {
	old, err := oldCheckout()
	must(t, err)
	bin, err := lab.Build("./controller/cmd/...", "./agents/cmd/...")
	must(t, err)
	l, err := lab.Start(t.Context(), lab.Options{ControlPlane: controlPlane, NoInstall: true, NoController: true})
	must(t, err)
	t.Cleanup(l.Stop)
	c := oldCluster{(&labtest.Cluster{Lab: l}).For(t), emptyCluster{l, t, lab.Namespace}}
	must(t, l.SetReleaseImages("r.invalid", oldTag, filepath.Join(old, "bin")))
	must(t, l.SetReleaseImages("r.invalid", newTag, bin))
	for _, options := range lab.Numbered("runner", 2) {
		options.Labels = map[string]string{labtest.RunnerLabel: ""}
		c.AddWith(options)
	}
	must(t, c.tools.helm("install", release, filepath.Join(old, "deploy/chart"), "--create-namespace",
		"--set", "image.registry=r.invalid,image.tag="+oldTag+",extraArgs={"+anyHTTPPort+"}", "--set-json", fmt.Sprintf(`nodeSelector={%q: ""}`, labtest.RunnerLabel),
		"--set", "config."+strings.Join(append(settings, "pod_template=runners"), ",config.")))
	c.MustApply(string(lab.JobsOn("runners", labtest.RunnerLabel)))
	c.tools.replicaNodes()
	t.Cleanup(func() {
		if t.Failed() {
			c.showLogs(t)
		}
	})
	return c
}

func (c oldCluster) showLogs(t *testing.T) {
	var pods corev1.PodList
	_ = c.Client.List(context.Background(), &pods, client.MatchingLabels{"app.kubernetes.io/component": "controller"})
	for _, pod := range pods.Items {
		said, _ := os.ReadFile(c.Fleet.LogPath(&pod, "controller"))
		t.Logf("%s:\n%s", pod.Name, said)
	}
}

// running names the pods that run an image of that tag, and whose first container has that name.
func (c oldCluster) running(container, tag string) (names []string) {
	var pods corev1.PodList
	must(c.tools.t, c.Client.List(c.tools.t.Context(), &pods, client.InNamespace(lab.Namespace), client.MatchingFields{"status.phase": "Running"}))
	for _, pod := range pods.Items {
		if first := pod.Spec.Containers[0]; first.Name == container && strings.HasSuffix(first.Image, ":"+tag) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// upgrade does what the manual says, and returns once only the new controllers run.
func (c oldCluster) upgrade() {
	must(c.tools.t, c.tools.helm("upgrade", release, "chart", "--reset-then-reuse-values", "--set", "image.tag="+newTag, "--set", anyPorts))
	c.Eventually("the controllers to be replaced", func(context.Context) error {
		if old, now := c.running("controller", oldTag), c.running("controller", newTag); len(old) > 0 || len(now) < 2 {
			return fmt.Errorf("the old are %v, and the new %v", old, now)
		}
		return nil
	})
}

// upgradeSteps gives, for a file of the last release that shows a config which lint now refuses, the words of CHANGELOG.md
// that say what to do.
var upgradeSteps = map[string]string{}

func TestUpgradeKeepsEveryConfigThatTheLastReleaseShowed(t *testing.T) {
	old, err := oldCheckout()
	must(t, err)
	bin, err := lab.Build("./controller/cmd/kubectl-nodefence")
	must(t, err)
	changelog, err := os.ReadFile("../CHANGELOG.md")
	must(t, err)
	configs, err := source.Configs(os.DirFS(old))
	must(t, err)
	var refused []string
	for _, c := range configs {
		lint := exec.CommandContext(t.Context(), filepath.Join(bin, "kubectl-nodefence"), "lint", "-f", "-")
		lint.Stdin, lint.Env = strings.NewReader(c.YAML), []string{"KUBECONFIG=" + os.DevNull}
		if out, err := lint.CombinedOutput(); err != nil {
			refused = append(refused, c.File)
			if step := upgradeSteps[c.File]; step == "" || !strings.Contains(string(changelog), step) {
				t.Errorf("%s no longer passes, and CHANGELOG.md gives no step for it: %v\n%s", c.File, err, out)
			}
		}
	}
	for file := range upgradeSteps {
		if !slices.Contains(refused, file) {
			t.Errorf("%s needs no upgrade step", file)
		}
	}
	t.Logf("linted %d configs, and %d need a step", len(configs), len(refused))
}
