package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/crds/notes"
)

// NodeFenceStatus is a fence's whole progress: a new controller carries on from it alone.
type NodeFenceStatus struct {
	// Phase sums the fence up for people. The controller never reads it back.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Type tells a real fence from a repair, a dry run and a check.
	// +optional
	Type FenceType `json:"type,omitempty"`
	// Reason is a fixed word for what the fence is doing or waiting for.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message says what is happening, and what would move the fence on.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Message string `json:"message,omitempty"`
	// Step is the step at hand.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Step string `json:"step,omitempty"`
	// Attempt is that step's attempt out of those allowed, such as 2/6.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Attempt string `json:"attempt,omitempty"`
	// Proof is the weakest kind of proof behind the release.
	// +optional
	Proof ProofKind `json:"proof,omitempty"`

	// NodeUID pins the fence to one Node object.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	NodeUID string `json:"nodeUID,omitempty"`
	// Plan is where the steps came from, frozen when the fence began.
	// +optional
	Plan *PlanStatus `json:"plan,omitempty"`
	// Steps are the plan's steps, its recovery steps and the undos, in order.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Steps []StepStatus `json:"steps,omitempty"`
	// Proofs are what the release was permitted on.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Proofs []Proof `json:"proofs,omitempty"`
	// Confirmation is what became of spec.confirm.
	// +optional
	Confirmation *Confirmation `json:"confirmation,omitempty"`

	// LastHeardAt is when the controller last saw a heartbeat before the fence began.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	LastHeardAt *metav1.MicroTime `json:"lastHeardAt,omitempty"`
	// SuspectedAt is when the controller took the fence up.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	SuspectedAt *metav1.MicroTime `json:"suspectedAt,omitempty"`
	// StartedAt is when the grace period ended.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`
	// ReleasedAt is when the release finished.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	ReleasedAt *metav1.MicroTime `json:"releasedAt,omitempty"`
	// ReturnedAt is when a node that had been stopped was heard from again.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	ReturnedAt *metav1.MicroTime `json:"returnedAt,omitempty"`
	// RecoveringAt is when the node had been well for long enough, and putting things back began.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	RecoveringAt *metav1.MicroTime `json:"recoveringAt,omitempty"`
	// EndedAt is when the incident ended. Only an undo with its own time, such as an expiring cordon's, runs later.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	EndedAt *metav1.MicroTime `json:"endedAt,omitempty"`
	// Outcome is how the incident ended.
	// +optional
	Outcome FenceOutcome `json:"outcome,omitempty"`
	// Pods are those that the release deleted, and what replaced them.
	// +kubebuilder:validation:MaxItems=512
	// +listType=atomic
	// +optional
	Pods []ReleasedPod `json:"pods,omitempty"`
	// Waits are the times for which a pause, a guard, a person or another fence kept this one back, oldest first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Waits []Wait `json:"waits,omitempty"`

	// Internal is the controller's own record. Its fields may change in any release.
	// +optional
	notes.OnFence `json:"internal,omitzero"`
	// ObservedRetry is the last spec.retry that was acted on.
	// +optional
	ObservedRetry int32 `json:"observedRetry,omitempty"`
	// Conditions holds Succeeded, which stays Unknown while the fence works, and Stalled.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Phase sums a fence up.
//
// +kubebuilder:validation:Enum=Suspected;Fencing;Held;Fenced;Recovering;Recovered;GaveUp;Cancelled;Checking;Checked
type Phase string

// The phases. Checking and Checked belong to fences with spec.check.
const (
	PhaseSuspected  Phase = "Suspected"
	PhaseFencing    Phase = "Fencing"
	PhaseHeld       Phase = "Held"
	PhaseFenced     Phase = "Fenced"
	PhaseRecovering Phase = "Recovering"
	PhaseRecovered  Phase = "Recovered"
	PhaseGaveUp     Phase = "GaveUp"
	PhaseCancelled  Phase = "Cancelled"
	PhaseChecking   Phase = "Checking"
	PhaseChecked    Phase = "Checked"
)

// FenceOutcome is how an incident ended.
//
// +kubebuilder:validation:Enum=Recovered;NotNeeded;Cancelled;NodeDeleted;CheckPassed;CheckFailed
type FenceOutcome string

// The ways an incident ends.
const (
	// OutcomeRecovered: steps ran, the node is well, and everything was put back.
	OutcomeRecovered FenceOutcome = "Recovered"
	// OutcomeNotNeeded: the reason went away before any step ran.
	OutcomeNotNeeded FenceOutcome = "NotNeeded"
	// OutcomeCancelled: a person cancelled or deleted the fence.
	OutcomeCancelled FenceOutcome = "Cancelled"
	// OutcomeNodeDeleted: the Node was deleted, or never existed.
	OutcomeNodeDeleted FenceOutcome = "NodeDeleted"
	// OutcomeCheckPassed: every device answered.
	OutcomeCheckPassed FenceOutcome = "CheckPassed"
	// OutcomeCheckFailed: a device did not answer, or is not this node's.
	OutcomeCheckFailed FenceOutcome = "CheckFailed"
)

// The conditions of a NodeFence.
const (
	// ConditionSucceeded is True once the steps have run, False after a give-up or a cancel, and Unknown until then.
	ConditionSucceeded = "Succeeded"
	// ConditionStalled is True while the fence cannot go on without a person or a change in the cluster.
	ConditionStalled = "Stalled"
)

// PlanStatus is a plan's frozen outline.
type PlanStatus struct {
	// Kind is FencePolicy or ConfigMap; or Node, for a fence that takes back marks which it found there.
	// +kubebuilder:validation:Enum=FencePolicy;ConfigMap;Node
	Kind string `json:"kind"`
	// Name is that object's name.
	// +kubebuilder:validation:MaxLength=266
	Name string `json:"name"`
	// Priority is the plan's rank.
	// +optional
	Priority int32 `json:"priority,omitempty"`
	// MaxConcurrent is how many nodes the plan may hold at once; 0 is no limit of its own.
	// +optional
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`
	// DryRun says that the steps only probe.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// Trigger is the plan's trigger, with defaults filled in.
	// +optional
	Trigger *Trigger `json:"trigger,omitempty"`
	// Recover says when the node counts as well, with defaults filled in.
	// +optional
	Recover Recover `json:"recover,omitzero"`
}

// ProofKind ranks proof.
//
// +kubebuilder:validation:Enum=Observed;Inferred;Confirmed
type ProofKind string

// The kinds of proof.
const (
	// ProofObserved: an agent read the machine as off.
	ProofObserved ProofKind = "Observed"
	// ProofInferred: an agent deduced it, and a partition cannot be ruled out.
	ProofInferred ProofKind = "Inferred"
	// ProofConfirmed: a person said so.
	ProofConfirmed ProofKind = "Confirmed"
)

// Proof is one reason to believe that the machine has stopped.
type Proof struct {
	// Kind says how strong it is.
	Kind ProofKind `json:"kind"`
	// By is the step that saw it, or the person who confirmed it.
	// +kubebuilder:validation:MaxLength=512
	By string `json:"by"`
	// At is when it was asked for.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	At metav1.MicroTime `json:"at"`
	// Verified says that the agent matched the machine's identity with the node's.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Message is what the agent said.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// Confirmation is what became of a confirm.
type Confirmation struct {
	Confirm `json:",inline"`
	// State is Standing, Refused (the node was heard from) or Lapsed (ten minutes passed).
	State ConfirmationState `json:"state"`
	// SeenAt is when the controller first saw it.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	SeenAt metav1.MicroTime `json:"seenAt"`
}

// ConfirmationState says whether a confirm counts.
//
// +kubebuilder:validation:Enum=Standing;Refused;Lapsed
type ConfirmationState string

// The states of a confirm.
const (
	ConfirmationStanding ConfirmationState = "Standing"
	ConfirmationRefused  ConfirmationState = "Refused"
	ConfirmationLapsed   ConfirmationState = "Lapsed"
)
