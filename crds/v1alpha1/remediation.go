package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeFenceRemediation is a health check's request to fence a node, which nodefence answers with one NodeFence,
// and with another each time that the node fails again while the request is kept.
// A NodeHealthCheck's belongs in nodefence's namespace. Its node is the one in the annotation
// remediation.medik8s.io/node-name, or else the one that the request is named after. A MachineHealthCheck's is beside
// the Machine that owns it, and has the label cluster.x-k8s.io/cluster-name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=nfr,categories=fencing
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.status.nodeName`
// +kubebuilder:printcolumn:name="Fence",type=string,JSONPath=`.status.fenceName`
// +kubebuilder:printcolumn:name="Succeeded",type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeFenceRemediation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is copied from the template. It cannot change.
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a request cannot change: edit the template, and delete the request"
	// +optional
	Spec RemediationSpec `json:"spec,omitzero"`
	// Status follows the NodeFence.
	// +optional
	Status RemediationStatus `json:"status,omitzero"`
}

// RemediationSpec says how to fence. Every field is optional.
type RemediationSpec struct {
	// PolicyName is a FencePolicy. It defaults to the node's best plan that releases workloads.
	// +kubebuilder:validation:MaxLength=266
	// +optional
	PolicyName string `json:"policyName,omitempty"`
	// Inputs are given to CEL as fence.inputs.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Inputs map[string]Value `json:"inputs,omitempty"`
	// DryRun makes each step probe and report, and change nothing. The request then fails, so that the next remediator runs.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// ReplaceAfter asks Cluster API to replace a Machine whose node is not Ready this long after its workloads were
	// released and it was switched on. Without it, none is replaced. It does nothing for a NodeHealthCheck.
	// +optional
	ReplaceAfter Duration `json:"replaceAfter,omitempty"`
}

// RemediationStatus follows a request's NodeFence.
type RemediationStatus struct {
	// NodeName is the node that the request was taken to mean.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NodeName string `json:"nodeName,omitempty"`
	// FenceName is the last NodeFence that was posted.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	FenceName string `json:"fenceName,omitempty"`
	// HealthyAt is when the node was found healthy after that fence. From then on, a failure gets a new one.
	// +optional
	HealthyAt *metav1.Time `json:"healthyAt,omitempty"`
	// ShuttingDown says that the kubelet's last report since then announced a shutdown, which the Node soon stops showing.
	// +optional
	ShuttingDown bool `json:"shuttingDown,omitempty"`
	// ReplacementAskedAt is when Cluster API was asked to replace the Machine.
	// +optional
	ReplacementAskedAt *metav1.Time `json:"replacementAskedAt,omitempty"`
	// Conditions holds Processing, and Succeeded, which stays Unknown while the fence works or is held.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ConditionProcessing is True on a NodeFenceRemediation while its Succeeded is Unknown.
const ConditionProcessing = "Processing"

// RemediationLabel, on a NodeFence, holds the UID of the NodeFenceRemediation that it answers.
const RemediationLabel = "nodefence.io/remediation-uid"

// The reasons of a NodeFenceRemediation's conditions, beside those of its NodeFence.
const (
	ReasonTimedOut     = "TimedOut"
	ReasonWithdrawn    = "Withdrawn"
	ReasonNodeHealthy  = "NodeHealthy"
	ReasonNodeExcluded = "NodeExcluded"
	ReasonNodeNotFound = "NodeNotFound"
	ReasonFenceDeleted = "FenceDeleted"
	ReasonDryRun       = "DryRun"
)

// NodeFenceRemediationList is a list of NodeFenceRemediations.
//
// +kubebuilder:object:root=true
type NodeFenceRemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFenceRemediation `json:"items"`
}

// NodeFenceRemediationTemplate is what a health check names in order to have nodefence fence its unhealthy nodes.
// A NodeHealthCheck's belongs in nodefence's namespace, and a MachineHealthCheck's in its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=nfrt,categories=fencing
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.spec.template.spec.policyName`
// +kubebuilder:printcolumn:name="Dry Run",type=boolean,JSONPath=`.spec.template.spec.dryRun`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeFenceRemediationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the template.
	// +kubebuilder:default={}
	// +optional
	Spec RemediationTemplateSpec `json:"spec"`
}

// RemediationTemplateSpec has the shape that NodeHealthCheck demands. Its parts default to empty, because a
// NodeHealthCheck whose template lacks them disables itself.
type RemediationTemplateSpec struct {
	// Template describes each request.
	// +kubebuilder:default={}
	// +optional
	Template RemediationTemplate `json:"template"`
}

// RemediationTemplate describes a NodeFenceRemediation.
type RemediationTemplate struct {
	// Spec becomes the request's spec.
	// +kubebuilder:default={}
	// +optional
	Spec RemediationSpec `json:"spec"`
}

// NodeFenceRemediationTemplateList is a list of NodeFenceRemediationTemplates.
//
// +kubebuilder:object:root=true
type NodeFenceRemediationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFenceRemediationTemplate `json:"items"`
}
