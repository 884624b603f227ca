package mhc

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

var machineKind = schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "Machine"}

// ownerRemediated, while False, has a MachineSet or a control plane replace a Machine that fails its health check.
const ownerRemediated = "OwnerRemediated"

// machine is the part of a Machine that matters here.
type machine struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ProviderID string `json:"providerID"`
	} `json:"spec,omitzero"`
	Status struct {
		NodeRef struct {
			Name string `json:"name"`
		} `json:"nodeRef,omitzero"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (m *machine) nodeless() bool {
	ready := meta.FindStatusCondition(m.Status.Conditions, "NodeReady")
	return m.Status.NodeRef.Name == "" || ready != nil && ready.Reason == "NodeDeleted"
}

func (m *machine) replaceable() bool {
	return meta.IsStatusConditionFalse(m.Status.Conditions, "HealthCheckSucceeded") && m.DeletionTimestamp == nil &&
		!meta.IsStatusConditionTrue(m.Status.Conditions, "Paused") &&
		!metav1.HasAnnotation(m.ObjectMeta, "cluster.x-k8s.io/paused") && !metav1.HasAnnotation(m.ObjectMeta, "cluster.x-k8s.io/skip-remediation")
}

type machines struct {
	client client.Client
	log    *slog.Logger
}

func machineOf(r *api.NodeFenceRemediation) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(machineKind)
	o.SetNamespace(r.Namespace)
	o.SetName(r.Name)
	return o
}

// owner returns the Machine that a request is named after and owned by, or nil.
func (ms machines) owner(ctx context.Context, r *api.NodeFenceRemediation) (*machine, error) {
	o, m := machineOf(r), &machine{}
	if err := ms.client.Get(ctx, client.ObjectKeyFromObject(o), o); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the Machine: %w", err)
	}
	if !slices.ContainsFunc(r.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == o.GetUID() }) {
		return nil, nil
	}
	return m, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, m)
}

// requester does not take the Machine's word that it is healthy: MachineHealthCheck makes the request before it says otherwise.
func (ms machines) requester(ctx context.Context, r *api.NodeFenceRemediation) (remediation.Requester, error) {
	requester := remediation.Requester{
		Name: "MachineHealthCheck", NodeNamedBy: "the v1beta2 Machine's status.nodeRef, and that its providerID is the Node's", Machine: &remediation.Machine{},
	}
	m, err := ms.owner(ctx, r)
	if m != nil {
		requester.NodeName = m.Status.NodeRef.Name
		requester.Machine = &remediation.Machine{Name: m.Name, ProviderID: m.Spec.ProviderID, Created: m.CreationTimestamp.Time, Nodeless: m.nodeless(), Replaceable: m.replaceable()}
	}
	return requester, err
}

// replace does what MachineHealthCheck does without a template. The Machine's owner then deletes it, within its own
// limits, or takes the condition off again if the Machine turns healthy first.
func (ms machines) replace(ctx context.Context, r *api.NodeFenceRemediation) error {
	m, err := ms.owner(ctx, r)
	if err != nil || m == nil || !m.replaceable() || meta.IsStatusConditionFalse(m.Status.Conditions, ownerRemediated) {
		return err
	}
	change := machine{ObjectMeta: metav1.ObjectMeta{ResourceVersion: m.ResourceVersion}}
	change.Status.Conditions = m.Status.Conditions
	meta.SetStatusCondition(&change.Status.Conditions, metav1.Condition{
		Type: ownerRemediated, Status: metav1.ConditionFalse, Reason: "WaitingForRemediation", ObservedGeneration: m.Generation,
		Message: fmt.Sprintf("nodefence waited %s for its node", r.Spec.ReplaceAfter),
	})
	patch, err := json.Marshal(change)
	if err == nil {
		err = ms.client.Status().Patch(ctx, machineOf(r), client.RawPatch(types.MergePatchType, patch))
	}
	if err == nil {
		ms.log.Info("asked for a Machine's replacement", "machine", m.Name, "node", m.Status.NodeRef.Name)
	}
	return err
}
