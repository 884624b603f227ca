package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeFenceRemediationTemplate is what a NodeHealthCheck names in order to have nodefence fence its unhealthy nodes.
// It belongs in nodefence's namespace.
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
