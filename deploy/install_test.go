package deploy_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// The lab's pods share this machine's ports.
const anyHTTPPort, anyUDPPort = "--http-address=127.0.0.1:0", "--witness-port=0"

const anyPorts = "extraArgs={" + anyHTTPPort + "," + anyUDPPort + "}"

// quick shortens the waits, and keeps a loaded machine's late heartbeats from costing a Job or counting as a storm.
var quick = lab.Override(labtest.Quick, append([]string{"lease_timeout=30s"}, labtest.Unguarded...))

const nodeCount = 3

// release is not the name that the manual gives, so that nothing rests on that.
const release = "fencer"

// An emptyCluster has nodes that can pull r.invalid's images, and nothing of nodefence.
type emptyCluster struct {
	*lab.Lab
	t         *testing.T
	namespace string
}

func startEmptyCluster(t *testing.T, namespace string) emptyCluster {
	bin, err := lab.Build("./controller/cmd/...", "./agents/cmd/...")
	must(t, err)
	l, err := lab.Start(t.Context(), lab.Options{Nodes: nodeCount, NoInstall: true, NoController: true})
	must(t, err)
	t.Cleanup(l.Stop)
	must(t, l.SetReleaseImages("r.invalid", "v1.0.0", bin))
	must(t, l.SetReleaseImages("r.invalid", "v1.1.0", bin))
	return emptyCluster{l, t, namespace}
}

func (c emptyCluster) helm(args ...string) error {
	_, err := command.Helm(c.t.Context(), append(args, "--kubeconfig", c.Kubeconfig(), "--namespace", c.namespace)...)
	return err
}

func (c emptyCluster) kubectl(args ...string) string {
	c.t.Helper()
	out, err := command.Kubectl(c.t.Context(), append(args, "--kubeconfig", c.Kubeconfig(), "--cache-dir", c.Dir())...)
	must(c.t, err)
	return string(out)
}

// replicaNodes waits until two controllers run, and one leads.
func (c emptyCluster) replicaNodes() (nodes []string) {
	must(c.t, lab.Await(c.t.Context(), "two controllers", func(ctx context.Context) error {
		var pods corev1.PodList
		err := c.Client.List(ctx, &pods, client.MatchingLabels{"app.kubernetes.io/component": "controller"}, client.MatchingFields{"status.phase": "Running"})
		if err != nil || len(pods.Items) != 2 {
			return fmt.Errorf("%d run (%w)", len(pods.Items), err)
		}
		nodes = []string{pods.Items[0].Spec.NodeName, pods.Items[1].Spec.NodeName}
		// The lab has no probes, so a controller that cannot start is Running too, between its crashes.
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: lab.ControllerName}, &coordinationv1.Lease{}); err != nil {
			said, _ := os.ReadFile(c.Fleet.LogPath(&pods.Items[0], "controller"))
			return fmt.Errorf("none leads: %w\n%s", err, said)
		}
		return nil
	}))
	if nodes[0] == nodes[1] {
		c.t.Fatalf("both replicas are on %s", nodes[0])
	}
	return nodes
}

// protect gives a replica's node a plan that leaves it off.
func (c emptyCluster) protect() *lab.Node {
	node := c.Node(c.replicaNodes()[0])
	config, err := node.Config(lab.Redfish, lab.ConfigOptions{Node: []string{labtest.Stale}, Method: []string{"action=off", "step_timeout=10m"}})
	must(c.t, err)
	must(c.t, c.Apply(c.t.Context(), []byte(strings.ReplaceAll(string(config), lab.Namespace, c.namespace))))
	return node
}

// awaitRecords waits until that holds for each node's keeper.
func (c emptyCluster) awaitRecords(what string, holds func(keeperapi.Keeper) bool) []keeperapi.Keeper {
	c.t.Helper()
	var records keeperapi.KeeperList
	must(c.t, lab.Await(c.t.Context(), "every keeper to "+what, func(ctx context.Context) error {
		if err := c.Client.List(ctx, &records); err != nil || len(records.Items) != nodeCount {
			return fmt.Errorf("there are %d records (%w)", len(records.Items), err)
		}
		for _, record := range records.Items {
			if !holds(record) {
				return fmt.Errorf("%s has %+v and %+v", record.Name, record.Spec, record.Status)
			}
		}
		return nil
	}))
	return records.Items
}

func (c emptyCluster) awaitFenced(node *lab.Node) *v1alpha1.NodeFence {
	fence, err := node.AwaitPhase(c.t.Context(), v1alpha1.PhaseFenced)
	must(c.t, err)
	return fence
}

// hangInMidStep returns while a Job waits for the machine to lose its power, which it does at Crash.
func (c emptyCluster) hangInMidStep(node *lab.Node) {
	bmc, err := node.Redfish()
	must(c.t, err)
	bmc.SetQuirks(redfishmock.Quirks{IgnoreOff: true})
	node.Hang()
	_, err = node.AwaitFence(c.t.Context(), "send its off", func(fence *v1alpha1.NodeFence) bool {
		return len(bmc.Resets()) > 0 && fence.Status.Phase == v1alpha1.PhaseFencing
	})
	must(c.t, err)
}

// controllers names the controller's pods that are on other nodes than that one.
func (c emptyCluster) controllers(except *lab.Node) []string {
	return strings.Fields(c.kubectl("get", "pods", "--namespace", c.namespace, "--selector=app.kubernetes.io/component=controller",
		"--field-selector=spec.nodeName!="+except.Name(), "--output=name"))
}

func copyOfChart(t *testing.T) string {
	chart := filepath.Join(t.TempDir(), "chart")
	_, err := command.Output(exec.CommandContext(t.Context(), "cp", "--recursive", "--dereference", "chart", chart))
	must(t, err)
	return chart
}

// olderChart returns a copy of the chart whose NodeFence has no status.returnedAt yet.
func olderChart(t *testing.T) string {
	chart := copyOfChart(t)
	path := filepath.Join(chart, "files/crds/nodefence.io_nodefences.yaml")
	crd, err := os.ReadFile(path)
	must(t, err)
	if !bytes.Contains(crd, []byte(" returnedAt:")) {
		t.Fatal("the CRD has no such field to take out")
	}
	must(t, os.WriteFile(path, bytes.Replace(crd, []byte(" returnedAt:"), []byte(" older:"), 1), 0o600))
	return chart
}

func TestHelmUpgradesInMidFenceAndUninstallsOnlyWhenAllIsPutBack(t *testing.T) {
	t.Parallel()
	c, ctx := startEmptyCluster(t, "fencing"), t.Context()
	c.kubectl("create", "namespace", c.namespace)
	c.kubectl("label", "namespace", c.namespace, "pod-security.kubernetes.io/enforce=restricted")
	install := func(chart, tag string) {
		must(t, c.helm("upgrade", "--install", release, chart, "--set", "image.registry=r.invalid,image.tag="+tag,
			"--set", anyPorts, "--set", "config."+strings.Join(quick, ",config.")))
	}
	install(olderChart(t), "v1.0.0")
	node := c.protect()
	c.hangInMidStep(node)

	old := c.controllers(node)
	install("chart", "v1.1.0")
	must(t, lab.Await(ctx, "the old controllers to go", func(context.Context) error {
		if now := c.controllers(node); slices.ContainsFunc(now, func(pod string) bool { return slices.Contains(old, pod) }) {
			return fmt.Errorf("there were %v, and there are %v", old, now)
		}
		return nil
	}))
	must(t, lab.Await(ctx, "the keepers of the nodes that are up to be upgraded", func(context.Context) error {
		images := c.kubectl("get", "pods", "--namespace", c.namespace, "--selector=app.kubernetes.io/component=keeper", "--output=jsonpath={.items[*].spec.containers[0].image}")
		if strings.Count(images, "v1.1.0") < nodeCount-1 {
			return fmt.Errorf("they run %s", images)
		}
		return nil
	}))
	node.Crash()
	if off := c.awaitFenced(node).Status.Steps[0]; len(off.Attempts) != 1 || !off.Changed {
		t.Errorf("the step that the upgrade interrupted is %+v, want its one attempt carried on", off)
	}
	wantError(t, c.helm("uninstall", release), "nodefence-uninstall-check")
	if said := c.kubectl("get", "pods", "--namespace", c.namespace, "--selector=job-name=nodefence-uninstall-check", "--output=jsonpath={..terminated.message}"); !strings.Contains(said, node.Name()) {
		t.Errorf("the check said %q, which does not name %s", said, node.Name())
	}

	node.Restore()
	_, err := node.AwaitFence(ctx, "recover and let go", func(fence *v1alpha1.NodeFence) bool {
		return fence.Status.Phase == v1alpha1.PhaseRecovered && len(fence.Finalizers) == 0 && fence.Status.ReturnedAt != nil
	})
	must(t, err)
	if bmc, _ := node.Redfish(); !slices.Equal(bmc.Resets(), []string{"ForceOff"}) {
		t.Errorf("the BMC was told %v, want one off", bmc.Resets())
	}
	must(t, c.helm("uninstall", release, "--wait"))
	must(t, node.Await(ctx, "have no taint or cordon", func(node *corev1.Node) bool { return len(node.Spec.Taints) == 0 && !node.Spec.Unschedulable }))
	kinds := "deployments,daemonsets,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,priorityclasses,flowschemas,prioritylevelconfigurations,validatingadmissionpolicies"
	for line := range strings.Lines(c.kubectl("get", kinds, "--all-namespaces", "--output=name")) {
		if strings.Contains(line, "nodefence") {
			t.Errorf("uninstalling left %s", line)
		}
	}

	c.adoptsAPause()
	if fences, err := node.Fences(ctx); err != nil || !slices.ContainsFunc(fences, func(f v1alpha1.NodeFence) bool { return f.Status.Phase == v1alpha1.PhaseRecovered }) {
		t.Errorf("after installing again none of %d fences is the recovered one (%v), want the history kept", len(fences), err)
	}
}

// adoptsAPause installs without a config, so that a pause has to make the ConfigMap which the chart wants next.
func (c emptyCluster) adoptsAPause() {
	install := []string{"upgrade", "--install", release, "chart", "--set", "image.registry=r.invalid,image.tag=v1.1.0", "--set", anyPorts}
	must(c.t, c.helm(install...))
	c.plugin("pause", "--for", "1h", "--reason", "switches")
	configure := []string{"upgrade", release, "chart", "--reset-then-reuse-values", "--set", "config.dry_run=true"}
	setData := func(data string) {
		c.kubectl("patch", "configmap", "fence-cluster-config", "--namespace", c.namespace, "--type=merge", `--patch={"data":`+data+`}`)
	}
	setData(`{"config.properties":"flap_limit=1"}`)
	wantError(c.t, c.helm(configure...), "settings that Helm did not write")
	setData("null")
	for range 2 {
		must(c.t, c.helm(configure...))
	}
	if got := c.kubectl("get", "configmap", "fence-cluster-config", "--namespace", c.namespace, "--output=yaml"); !strings.Contains(got, "dry_run=true") || !strings.Contains(got, "switches") {
		c.t.Errorf("want the chart's config, and the pause still:\n%s", got)
	}
}

func (c emptyCluster) plugin(args ...string) string {
	c.t.Helper()
	bin, err := c.Binaries()
	must(c.t, err)
	out, err := exec.CommandContext(c.t.Context(), filepath.Join(bin, "kubectl-nodefence"), append(args, "--kubeconfig", c.Kubeconfig(), "--namespace", c.namespace)...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("kubectl nodefence %s: %v\n%s", args, err, out)
	}
	return string(out)
}

const overlay = `resources: [%s]
images:
- {name: localhost/nodefence-controller, newName: r.invalid/nodefence-controller, newTag: v1.0.0}
- {name: localhost/nodefence-executor, newName: r.invalid/nodefence-executor, newTag: v1.0.0}
patches:
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: %q}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: %q}
`

func TestKustomizeOverlayWithItsOwnImagesFencesANode(t *testing.T) {
	t.Parallel()
	c, dir := startEmptyCluster(t, lab.Namespace), t.TempDir()
	base, err := filepath.Abs("manifests")
	must(t, err)
	base, err = filepath.Rel(dir, base) // kustomize refuses an absolute path
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, overlay, base, anyHTTPPort, anyUDPPort), 0o600))
	c.kubectl("apply", "--kustomize", dir, "--warnings-as-errors")
	must(t, c.SetClusterConfig(t.Context(), quick...))
	node := c.protect()
	c.awaitRecords("be heard", func(record keeperapi.Keeper) bool { return record.Status.Hearing == keeperapi.Heard })
	node.Hang()
	c.awaitFenced(node)
}
