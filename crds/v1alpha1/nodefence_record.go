package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FenceType says what a NodeFence can do to its node.
//
// +kubebuilder:validation:Enum=Fence;Repair;DryRun;Check
type FenceType string

// The types. A repair neither stops nor releases its node. A dry run and a check change nothing.
const (
	TypeFence  FenceType = "Fence"
	TypeRepair FenceType = "Repair"
	TypeDryRun FenceType = "DryRun"
	TypeCheck  FenceType = "Check"
)

// MaxInterventions is how many a NodeFence holds.
const MaxInterventions = 32

// Intervention is one thing that a person told a fence.
type Intervention struct {
	// Verb is what they did.
	Verb Verb `json:"verb"`
	// Step is what was approved or retried.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Step string `json:"step,omitempty"`
	// By is your user name, as `kubectl auth whoami` prints it. Admission refuses any other.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	By string `json:"by,omitempty"`
	// At is when, such as 2026-01-31T03:00:00Z.
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	// +kubebuilder:validation:Type=string
	At metav1.Time `json:"at"`
	// Reason is why, in their words.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Verb names an intervention by its command.
//
// +kubebuilder:validation:Enum=Confirm;Approve;Retry;Cancel
type Verb string

// The verbs.
const (
	VerbConfirm Verb = "Confirm"
	VerbApprove Verb = "Approve"
	VerbRetry   Verb = "Retry"
	VerbCancel  Verb = "Cancel"
)

// ReleasedPod is a pod that a release deleted.
type ReleasedPod struct {
	// Namespace is the pod's.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Name is the pod's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Owner is its controller, such as StatefulSet/db. Nothing replaces a pod that has none.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	Owner string `json:"owner,omitempty"`
	// Replacement is the pod that its owner made in its place.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Replacement string `json:"replacement,omitempty"`
	// NodeName is where that runs.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NodeName string `json:"nodeName,omitempty"`
	// ReadyAt is when that became Ready. The controller looks for an hour after the release.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	ReadyAt *metav1.MicroTime `json:"readyAt,omitempty"`
}

// MaxWaits is how many a NodeFence holds. Beyond that, the latest takes the last place.
const MaxWaits = 16

// Wait is a time for which a fence was blocked.
type Wait struct {
	// Reason is the status.reason of that time.
	// +kubebuilder:validation:MaxLength=63
	Reason string `json:"reason"`
	// Message is what the fence said as it began.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
	// Since is when it began. That is before the fence was posted, if its node was paused or in maintenance.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	Since metav1.MicroTime `json:"since"`
	// Until is when it ended.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	Until *metav1.MicroTime `json:"until,omitempty"`
}
