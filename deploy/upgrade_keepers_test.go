//go:build upgrade

package deploy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// Every setting and timing is the default, as a kubelet's slow heartbeat is what leaves room for a keeper to be missed.
func TestUpgradeToKeepersFencesNoHealthyNode(t *testing.T) {
	c := startOldCluster(t, controlplane.Options{StockTimings: true})
	var nodes []*labtest.Node
	for _, name := range []string{"plain", "restarted", "wedged", "control"} {
		nodes = append(nodes, c.Add(name))
		nodes[len(nodes)-1].MustProtect(lab.Redfish, lab.ConfigOptions{})
	}
	restarted, wedged, control := nodes[1], nodes[2], nodes[3]

	wedged.Kubelet.SetWedged(true) // its keeper never starts
	c.upgrade()
	for _, n := range []*labtest.Node{nodes[0], restarted, control} {
		must(t, n.AwaitEarlyRelease(t.Context()))
	}
	c.tools.kubectl("delete", "pods", "--namespace", lab.Namespace, "--selector=app.kubernetes.io/component=keeper", "--field-selector=spec.nodeName="+restarted.Name())
	const longestWait = 20 * time.Second // patience_both_silent
	since := time.Now()
	for _, n := range nodes {
		c.Eventually(n.Name()+" to outlive the patience", func(context.Context) error {
			if last := n.Kubelet.LastHeartbeat(); last.Sub(since) < longestWait {
				return fmt.Errorf("its last heartbeat was at %s", last)
			}
			return nil
		})
		n.WantActions()
		n.WantUnreleased()
		n.WantUnmarked()
	}

	// A fence that came to nothing would still be in the history.
	var fences api.NodeFenceList
	must(t, c.Client.List(t.Context(), &fences))
	for _, f := range fences.Items {
		if !f.Spec.Check {
			t.Errorf("%s was well, and got a fence: %s", f.Spec.NodeName, f.Spec.Reason)
		}
	}

	// The same cluster does fence a node that fails, on its keeper's silence.
	control.Crash()
	control.Fence("be released", func(f *api.NodeFence) bool {
		return f.Status.ReleasedAt != nil && strings.Contains(f.Spec.Reason, "its keeper is silent")
	})
}
