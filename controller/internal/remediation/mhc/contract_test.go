//go:build capi

package mhc_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

const provider = "infrastructure.cluster.x-k8s.io"

// The provider is the test itself. Its control plane is the node "runner".
const cluster = `
apiVersion: v1
kind: Secret
metadata: {name: prod-kubeconfig, namespace: fleet, labels: {cluster.x-k8s.io/cluster-name: prod}}
stringData: {value: %q}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: LabCluster
metadata: {name: prod, namespace: fleet}
status: {initialization: {provisioned: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: LabMachineTemplate
metadata: {name: any, namespace: fleet}
spec: {template: {spec: {size: any}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: LabMachine
metadata: {name: runner, namespace: fleet}
spec: {providerID: %q}
status: {initialization: {provisioned: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, namespace: fleet}
spec:
  controlPlaneEndpoint: {host: 127.0.0.1, port: %s}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LabCluster, name: prod}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: runner, namespace: fleet, labels: {cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: prod
  bootstrap: {dataSecretName: none}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LabMachine, name: runner}
`

const machineSet = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: workers, namespace: fleet}
spec:
  clusterName: prod
  replicas: 1
  selector: {matchLabels: {pool: workers}}
  template:
    metadata: {labels: {pool: workers}}
    spec:
      clusterName: prod
      bootstrap: {dataSecretName: none}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LabMachineTemplate, name: any}
---
`

// manual returns the page's YAML block that holds this kind.
func (f fleet) manual(kind string) string {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(f.t, root, "docs/machinehealthcheck.md"), -1)
	return blocks[slices.IndexFunc(blocks, func(block []string) bool { return strings.Contains(block[1], "kind: "+kind+"\n") })][1]
}

// pool makes a MachineSet of one, under the manual's template and health check with shorter times. It returns the Machine's name.
func (f fleet) pool(name, startup, replaceAfter string) string {
	f.manage(strings.NewReplacer("workers", name, "15m", replaceAfter, "Seconds: 1800", "Seconds: "+startup, "Seconds: 60", "Seconds: 1").
		Replace(machineSet + f.manual("MachineHealthCheck")))
	return f.machineOf(name, "")
}

// machineOf waits for a Machine of the pool, other than the one that is named.
func (f fleet) machineOf(pool, but string) (name string) {
	f.Eventually("a new Machine in "+pool, func(ctx context.Context) error {
		list := &unstructured.UnstructuredList{Object: object(clusterAPI, "MachineList", "").Object}
		err := f.objects.List(ctx, list, client.MatchingLabels{"pool": pool})
		for _, m := range list.Items {
			if name = m.GetName(); name != but {
				return nil
			}
		}
		return errors.Join(err, errors.New("there is none"))
	})
	return name
}

// provision gives a Machine a new node.
func (f fleet) provision(name, node string) *labtest.Node {
	n := f.Add(node)
	n.MustHaveMethod(lab.Redfish, "bmc")
	patch := fmt.Appendf(nil, `{"spec": {"providerID": %q}, "status": {"initialization": {"provisioned": true}}}`, n.Now().Spec.ProviderID)
	must(f.t, f.objects.Patch(f.t.Context(), object(provider+"/v1beta2", "LabMachine", name), client.RawPatch(types.MergePatchType, patch)))
	f.awaitMachine(name, "have its Node", func(m machine) bool { return m.Status.NodeRef.Name == node })
	return n
}

func (f fleet) awaitGone(o client.Object) {
	f.t.Helper()
	f.Eventually(o.GetObjectKind().GroupVersionKind().Kind+" "+o.GetName()+" to go", func(ctx context.Context) error {
		if err := f.objects.Get(ctx, client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
			return errors.Join(err, fmt.Errorf("it is %v", o))
		}
		return nil
	})
}

func requestOf(name string) client.Object {
	return object(api.GroupVersion.String(), "NodeFenceRemediation", name)
}

func TestWithClusterAPI(t *testing.T) {
	program := inModule(t, "tool", "-n", "core")
	if !inOwnNetwork(t) {
		return
	}
	f := newFleet(t, controlplane.Options{})
	for _, kind := range []string{"LabCluster", "LabMachine", "LabMachineTemplate"} {
		f.manage(looseCRD(provider, kind, strings.ToLower(kind)+"s", ""))
	}
	f.startClusterAPI(program)
	runner, err := f.Node("runner").Object(t.Context())
	must(t, err)
	server := f.ControlPlane.Config().Host
	f.manage(fmt.Sprintf(cluster, read(t, f.Kubeconfig()), runner.Spec.ProviderID, server[strings.LastIndex(server, ":")+1:]))
	f.MustApply(f.manual("FencePolicy"))
	for name, story := range map[string]func(fleet){
		"a machine that a reboot mends stays":                mended,
		"one that stays down is released, and then replaced": replaced,
		"one whose BMC is down stays until it is proven off": unproven,
		"one that never had a Node is replaced":              neverJoined,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(f.forTest(t))
		})
	}
}

func mended(f fleet) {
	name := f.pool("mended", "0", "40s")
	n := f.provision(name, "mended")
	n.Hang()
	fence := n.Fence("end", ended)
	f.awaitGone(requestOf(name))
	f.awaitMachine(name, "stay", func(m machine) bool { return !m.toBeReplaced() && m.DeletionTimestamp == nil })
	if n.WantActions("off", "on"); fence.Status.Outcome != api.OutcomeRecovered || fence.Status.ReleasedAt == nil {
		f.t.Errorf("the fence ended as %s: %s", fence.Status.Outcome, fence.Status.Message)
	}
	n.WantUnmarked()
}

func replaced(f fleet) {
	name := f.pool("replaced", "0", "5s")
	n := f.provision(name, "replaced")
	db := n.RunStatefulSet()
	n.SetBootDelay(time.Hour)
	n.Hang()
	released := n.Fence("release", func(f *api.NodeFence) bool { return f.Status.ReleasedAt != nil }).Status.ReleasedAt
	f.awaitGone(object(clusterAPI, "Machine", name))
	must(f.t, f.AwaitGone(f.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name()}}))
	_, err := db.AwaitMove(f.t.Context(), n.Name())
	must(f.t, err)
	next := f.machineOf("replaced", name)
	f.provision(next, "replacement")
	if m, err := f.machine(f.t.Context(), next); err != nil || m.CreationTimestamp.Time.Before(released.Add(4*time.Second)) {
		f.t.Errorf("released at %s, and replaced at %s: %v", released, m.CreationTimestamp, err)
	}
	if fence := n.Fence("end", ended); fence.Status.Outcome != api.OutcomeNodeDeleted {
		f.t.Errorf("the fence ended as %s", fence.Status.Outcome)
	}
	n.WantActions("off", "on")
}

func unproven(f fleet) {
	name := f.pool("unproven", "0", "0s")
	n := f.provision(name, "unproven")
	must(f.t, n.SetBMCDown(true))
	n.Hang()
	f.awaitReason(name, api.ReasonStepFailed)
	f.awaitMachine(name, "stay", func(m machine) bool { return !m.toBeReplaced() && m.DeletionTimestamp == nil })
	n.WantUnreleased()

	n.SetBootDelay(time.Hour)
	must(f.t, n.SetBMCDown(false))
	f.awaitGone(object(clusterAPI, "Machine", name))
}

func neverJoined(f fleet) {
	name := f.pool("absent", "30", "5s")
	f.awaitReason(name, api.ReasonNodeNotFound)
	f.awaitGone(object(clusterAPI, "Machine", name))
	f.machineOf("absent", name)
}
