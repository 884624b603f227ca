//go:build capi

package mhc_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// protect gives a new node a policy with these steps.
func (f fleet) protect(name, steps string) *labtest.Node {
	n := f.Add(name)
	n.MustHaveMethod(lab.Redfish, "bmc")
	f.MustApply(fmt.Sprintf(`{apiVersion: nodefence.io/v1alpha1, kind: FencePolicy, metadata: {name: %s}, spec: {selector: {matchLabels: {%s: %[1]s}}, steps: %[3]s}}`,
		name, labtest.PoolLabel, steps))
	return n
}

// ask writes what Cluster API has for an unhealthy Machine of that Cluster.
func (f fleet) ask(name, cluster string, n *labtest.Node) {
	o := object(clusterAPI, "Machine", name)
	o.Object["spec"] = map[string]any{"providerID": n.Now().Spec.ProviderID}
	must(f.t, f.objects.Create(f.t.Context(), o))
	must(f.t, f.objects.Status().Patch(f.t.Context(), o, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"nodeRef": {"name": %q}, "conditions": [
		{"type": "HealthCheckSucceeded", "status": "False", "reason": "UnhealthyNode", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`, n.Name()))))
	f.manage(fmt.Sprintf(`
apiVersion: nodefence.io/v1alpha1
kind: NodeFenceRemediation
metadata:
  {name: %s, namespace: fleet, labels: {cluster.x-k8s.io/cluster-name: %s}, ownerReferences: [{apiVersion: %s, kind: Machine, name: %[1]s, uid: %[4]q}]}
spec: {replaceAfter: 0s}`, name, cluster, clusterAPI, o.GetUID()))
}

func TestFencesGoOnWhileTheManagementClusterIsAwayAndReplacementWaitsForIt(t *testing.T) {
	f := newFleet(t, controlplane.Options{APIServerOnly: true})
	f.manage(looseCRD("cluster.x-k8s.io", "Machine", "machines", "status: {}"))
	dead := f.protect("dead", "[{name: power, agent: redfish, action: 'off', method: bmc}, {name: release, agent: out-of-service, approval: true}]")
	cut := f.protect("cut", "[{name: power, agent: redfish, method: bmc, approval: true}, {name: release, agent: out-of-service}]")
	cut.Cut()
	dead.Hang()
	f.ask("foreign", "staging", cut)
	f.ask("machine1", "prod", dead)
	must(t, cut.AwaitNotReady(t.Context()))
	f.ask("machine2", "prod", cut)
	f.awaitReason("machine2", api.ReasonApproval)
	if r := f.awaitReason("machine1", api.ReasonApproval); len(r.Finalizers) > 0 || r.Status.NodeName != "dead" || r.Status.ReplacementAskedAt != nil {
		t.Errorf("before the release, the request is %+v", r)
	}
	f.awaitMachine("machine1", "stay until its release", func(m machine) bool { return !m.toBeReplaced() })

	// The next leader has never heard from it.
	f.management.FreezeAPIServer()
	f.Controller().Stop(time.Minute)
	if code := f.Controller().ExitCode(); code != 0 {
		t.Errorf("the leader ended with %d", code)
	}
	f.startController()
	cut.Restore()
	dead.Edit(dead.Says("needs approval"), func(spec *api.NodeFenceSpec) { spec.Approved = []string{"release"} })
	dead.Phase(api.PhaseFenced)
	if spared := cut.Fence("end", ended); spared.Status.Outcome != api.OutcomeCancelled {
		t.Errorf("the fence of the node that came back ended as %s", spared.Status.Outcome)
	}

	f.management.ThawAPIServer()
	if m := f.awaitMachine("machine1", "be marked for replacement", machine.toBeReplaced); len(m.Status.Conditions) != 2 || m.Status.NodeRef.Name != "dead" {
		t.Errorf("its status became %+v", m.Status)
	}
	f.awaitReason("machine2", api.ReasonNodeHealthy)
	f.awaitMachine("machine2", "stay", func(m machine) bool { return !m.toBeReplaced() })
	f.awaitReason("foreign", "")
	dead.WantActions("off")
	cut.WantActions()
}
