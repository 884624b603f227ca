package e2e_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestAFailedNodeIsFencedAndPutBack(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*labtest.Node){
		"hung": func(n *labtest.Node) { n.Hang() },
		// A node that is cut off goes on writing, so a release before the off would show as two writers.
		"cut-off": func(n *labtest.Node) { n.Cut() },
	} {
		t.Run(name, func(t *testing.T) {
			c := labtest.Shared(t)
			n := c.Add(name)
			n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{labtest.Stale, "isolation=cordon"}})
			db := n.RunStatefulSet()

			fail(n)
			_, err := db.AwaitMove(t.Context(), n.Name())
			must(t, err)
			n.Fence("switch the machine on", func(*api.NodeFence) bool { return len(n.Actions()) == 2 })
			n.Restore()
			f := n.Phase(api.PhaseRecovered)

			n.WantActions("off", "on")
			n.WantUnmarked()
			off, on, release := n.Commands()[0].At, n.Commands()[1].At, labtest.Step(t, f, "out-of-service")
			if !off.Before(release.StartedAt.Time) || !release.FinishedAt.Time.Before(on) {
				t.Errorf("off at %s, release from %s to %s and on at %s are out of order", off, release.StartedAt, release.FinishedAt, on)
			}
			if f.Status.Proof != api.ProofObserved || !meta.IsStatusConditionTrue(f.Status.Conditions, api.ConditionSucceeded) {
				t.Errorf("the proof is %q, and the conditions are %v", f.Status.Proof, f.Status.Conditions)
			}
			wantTable(t, c, f)
			wantEvents(c, f, "Released", "Recovered")
			wantEvents(c, n.Now(), "FenceSwitchedOff", "FenceReleased")
		})
	}
}

func wantTable(t *testing.T, c *labtest.Cluster, f *api.NodeFence) {
	t.Helper()
	for output, want := range map[string]struct{ header, words string }{
		"":     {"NAME NODE PHASE PROOF AGE TYPE REASON", " Fence "},
		"wide": {"NAME NODE PHASE STEP ATTEMPT PROOF MESSAGE AGE TYPE REASON", "everything is put back"},
	} {
		table, err := command.Kubectl(t.Context(), "get", "nodefences", "--field-selector", "status.type=Fence,spec.nodeName="+f.Spec.NodeName,
			"--output="+output, "--kubeconfig", c.Kubeconfig(), "--cache-dir", c.Dir())
		must(t, err)
		header, row, _ := strings.Cut(string(table), "\n")
		if strings.Join(strings.Fields(header), " ") != want.header || !strings.Contains(row, "Recovered") || !strings.Contains(row, want.words) {
			t.Errorf("the table is\n%s", table)
		}
		// The node's name is in two columns.
		const ordinaryName = len("worker-12.rack-3.example")
		if width := len(strings.TrimSpace(row)) + 2*(ordinaryName-len(f.Spec.NodeName)); output == "" && width > 120 {
			t.Errorf("with a name of %d characters, a row would be %d wide:\n%s", ordinaryName, width, table)
		}
	}
}

func wantEvents(c *labtest.Cluster, about client.Object, reasons ...string) (found []corev1.Event) {
	c.Eventually("events", func(ctx context.Context) error {
		var events corev1.EventList
		if err := c.Client.List(ctx, &events, client.MatchingFields{"involvedObject.name": about.GetName(), "source": "nodefence"}); err != nil {
			return err
		}
		found = events.Items
		for _, reason := range reasons {
			if !slices.ContainsFunc(found, func(e corev1.Event) bool { return e.Reason == reason }) {
				return fmt.Errorf("%s has no event %s", about.GetName(), reason)
			}
		}
		return nil
	})
	return found
}

func TestANodeThatReturnsWithinTheGracePeriodIsLeftAlone(t *testing.T) {
	c := labtest.Shared(t)
	n := c.Add("hiccup")
	c.MustApply(policyFor(n, `
  trigger: {when: lease.stale, for: 1h}
  steps:
  - {name: power, agent: redfish, action: reboot, method: power}
  - {name: release, agent: out-of-service}`))
	n.MustHaveMethod(lab.Redfish, "power")

	n.Hang()
	n.Says("must stay true for 1h")
	n.Restore()
	f := n.Fence("end", func(f *api.NodeFence) bool { return f.Status.EndedAt != nil })

	if f.Status.Outcome != api.OutcomeNotNeeded {
		t.Errorf("the outcome is %s", f.Status.Outcome)
	}
	n.WantActions()
	n.WantUnreleased()
	n.WantUnmarked()
}

func TestAMachineThatLostPowerNeedsNoGraceAndStaysOff(t *testing.T) {
	c := labtest.Shared(t)
	n := c.Add("blackout")
	n.MustHaveMethod(lab.Redfish, "power")
	c.MustApply(policyFor(n, `
  trigger: {when: lease.stale, for: 1h}
  steps:
  - {name: power, agent: redfish, action: reboot, method: power}
  - {name: release, agent: out-of-service}`))
	db := n.RunStatefulSet()

	n.Crash()
	_, err := db.AwaitMove(t.Context(), n.Name())
	must(t, err)
	n.Says("waiting for someone to switch the machine on")
	n.Restore()
	n.Phase(api.PhaseRecovered)

	n.WantActions()
	n.WantUnmarked()
}

// policyFor returns a FencePolicy that selects one node.
func policyFor(n *labtest.Node, spec string) string {
	return fmt.Sprintf(`
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {kubernetes.io/hostname: %[1]s}}%s
`, n.Name(), spec)
}
