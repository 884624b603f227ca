package operatortest_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/command"
	"github.com/nodefence/nodefence/controller/internal/config"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// What belongs to the whole cluster is tried in turn, in one lab. The lease timeout is long, so that a stall of the test
// machine changes no count.
func TestTheWholeCluster(t *testing.T) {
	c := labtest.Own(t, lab.Options{NoController: true}, patient)
	o := newOperator(t, c)
	node1, node2, node3 := o.Add("node1"), o.Add("node2"), o.Add("node3")
	o.AddWith(lab.NodeOptions{Name: "boss1", Labels: map[string]string{"node-role.kubernetes.io/control-plane": ""}})
	node1.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}})
	node2.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}, Password: "wrong"})
	node3.MustProtect(lab.Redfish, lab.ConfigOptions{Method: []string{"addrss=x"}})

	o.show("why node1", 0, "no controller is running")
	o.show("check --all", 1, "needs the controller")
	o.run("fence node1", 2, "runs whenever a controller starts")
	controller, err := o.StartController(t.Context())
	must(t, err)
	o.until("status", "Controller: running")
	o.show("status", 0)
	o.golden("status")

	o.pausesAndResumes(node1)
	o.showsScheduledChecks(controller)
	o.namesGuards(node1, node2, node3)

	controller.Kill()
	o.until("status", "not running: the last one led")
	o.until("status", "Nodes: 0 of")
	o.wantVerdict("node1", command.NoController)
	o.run("cancel node1", 0, "takes effect when a controller starts")
}

const patient = "lease_timeout=5m"

func (o *operator) pausesAndResumes(n *labtest.Node) {
	t, settings := o.t, &corev1.ConfigMap{}
	settings.Namespace, settings.Name = lab.Namespace, config.ClusterConfigName
	must(t, o.Client.Delete(t.Context(), settings))
	o.show("pause -n default", 1, "pass -n nodefence-system")
	o.show("pause --reason false", 0)
	o.show("pause", 0, "Already paused")
	o.show("resume", 0)
	if err := o.Client.Get(t.Context(), client.ObjectKeyFromObject(settings), settings); !apierrors.IsNotFound(err) {
		t.Errorf("resume left the ConfigMap that pause made: %v", err)
	}

	o.Settings(patient)
	watch := o.start("status -w")
	watch.awaitText("Fences under way: none")
	o.run("pause", 0)
	o.Settings(patient, "history_limit=6") // as a GitOps sync would
	o.wantVerdict("node1", command.Paused)
	o.policy("park", "node1", "steps: [{name: cordon, agent: cordon}]")
	o.run("fence node1 --policy park --yes", 0, "the cluster is paused")
	n.Phase(api.PhaseHeld)
	watch.awaitText("Held (Paused) at cordon")
	must(t, watch.Process.Signal(os.Interrupt))
	watch.end(130)
	o.show("resume node1", 0, "still paused")
	o.show("resume", 0)
	n.Phase(api.PhaseRecovered)

	o.Settings(patient, "paused=true")
	o.show("resume", 1, "paused=true")
	o.run("why node1", 0, "kubectl edit configmap fence-cluster-config -n nodefence-system")
	o.golden("pause")
}

func (o *operator) showsScheduledChecks(controller *lab.Controller) {
	o.Settings(patient, "check_interval=1m")
	o.until("status", "Device checks: every 1m; 1 failing node2 failed", "passed node1")
	for _, n := range decode[command.Cluster](o, "status").Nodes {
		if passed, checked := map[string]bool{"node1": true, "node2": false}[n.Name]; checked != (n.LastCheck != nil) || checked && n.LastCheck.Passed != passed {
			o.t.Errorf("%s: last check %+v", n.Name, n.LastCheck)
		}
	}
	o.Eventually("the metric and the event", func(ctx context.Context) error {
		var events corev1.EventList
		metrics, err := controller.Get(ctx, "/metrics")
		err = errors.Join(err, lacks(metrics, "nodefence_failing_checks 1"), o.Client.List(ctx, &events, client.MatchingFields{"reason": "FenceCheckFailed"}))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.InvolvedObject.Name == "node2" && e.Type == corev1.EventTypeWarning
		}) {
			return errors.Join(err, errors.New("no event"))
		}
		return err
	})
}

func (o *operator) namesGuards(node1, node2, node3 *labtest.Node) {
	o.Settings(patient, "roles=control-plane")
	o.wantVerdict("node1", command.Excluded)
	o.Settings(patient)
	must(o.t, o.Node("boss1").Protect(o.t.Context(), lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}}))
	o.until("why boss1", "Guard: quorum guard: 0 of the 1 control-plane nodes")

	o.Settings("lease_timeout=3s")
	node2.Hang()
	node3.Hang()
	o.until("status", "storm BLOCKING")
	o.label(node1, "sick", "")
	o.until("why node1", "cannot go on by itself: Held (Storm)", "raise storm_threshold")
	node1.WantActions()
}
