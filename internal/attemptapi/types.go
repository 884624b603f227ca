package attemptapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// FenceAttempt is one Job's task, permit, claim and result. The controller writes the spec and the executor the
// status, both with a version check, so of a revocation and a claim exactly one wins.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.task.node.name`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.spec.task.step`
// +kubebuilder:printcolumn:name="Claimed",type=boolean,JSONPath=`.status.claimed`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.status.result.outcome`
// +kubebuilder:printcolumn:name="Shared Job",type=string,JSONPath=`.spec.job`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FenceAttempt struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the controller's side.
	Spec Spec `json:"spec"`
	// Status is the executor's side.
	// +optional
	Status Status `json:"status,omitzero"`
}

// Spec is what the controller says to the executor.
//
// +kubebuilder:validation:XValidation:rule="self.?dismissed.orValue(false) || !oldSelf.?dismissed.orValue(false)",message="a dismissal is final"
type Spec struct {
	// Task is what to run.
	Task Task `json:"task"`
	// Sequence is the Job's number within its step, from 1.
	Sequence int32 `json:"sequence"`
	// Job names the Job that this attempt shares with others. Without it, the Job has the attempt's name.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Job string `json:"job,omitempty"`
	// Probe asks for a fresh reading of the device, each time it changes.
	// +optional
	Probe *Stamp `json:"look,omitempty"`
	// Outputs are the fence's outputs so far, for a probe.
	// +kubebuilder:validation:MaxProperties=1024
	// +optional
	Outputs map[string]api.Value `json:"outputs,omitempty"`
	// Permit allows the executor to claim the attempt and act. Removing it revokes it.
	// +optional
	Permit *Permit `json:"permit,omitempty"`
	// Dismissed tells the executor to stop and exit.
	// +optional
	Dismissed bool `json:"dismissed,omitempty"`
}

// Task is a step, made ready to run.
type Task struct {
	// Fence is the NodeFence's name.
	Fence string `json:"fence"`
	// Reason is why the node is being fenced.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Step is the step's name.
	Step string `json:"step"`
	// Node is the node to act on.
	Node Node `json:"node"`
	// Agent is the agent's name inside its plugin.
	Agent string `json:"agent"`
	// Action is the agent's action.
	Action string `json:"action"`
	// Effect is the action's effect.
	Effect api.Effect `json:"effect"`
	// Proves says that the action succeeds only by reading Stopped. Its executor then stays to answer looks.
	// +optional
	Proves bool `json:"proves,omitempty"`
	// Outline is how the plugin must describe itself.
	// +listType=atomic
	// +optional
	Outline []string `json:"outline,omitempty"`
	// DryRun has the executor call Check in place of Run.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// Timeout bounds one call of the agent.
	// +optional
	Timeout api.Duration `json:"timeout,omitempty"`
	// Source says where the parameters are. Its ParamsFrom is empty: their values are in Computed.
	// +optional
	Source api.ParamSource `json:"source,omitzero"`
	// Computed holds the parameters that CEL gave.
	// +optional
	Computed map[string]api.Value `json:"computed,omitempty"`
	// Runner says what the Job runs.
	Runner Runner `json:"runner"`
	// Revision changes when a ConfigMap or PodTemplate behind the task does, so that a waiting Job is replaced.
	// +optional
	Revision string `json:"revision,omitempty"`
}

// Runner is an agent's plugin and rights.
type Runner struct {
	// Family picks the image: Builtin, ClusterLabs, Script or Custom.
	Family Family `json:"family"`
	// Image is a custom agent's image, or a script's own.
	// +optional
	Image string `json:"image,omitempty"`
	// Command starts the plugin.
	// +listType=atomic
	Command []string `json:"command"`
	// ServiceAccountName is the Job's identity.
	ServiceAccountName string `json:"serviceAccountName"`
}

// Family is where an agent comes from.
type Family string

// The families of agents.
const (
	Builtin     Family = "Builtin"
	ClusterLabs Family = "ClusterLabs"
	Script      Family = "Script"
	Custom      Family = "Custom"
)

// Node identifies the node.
type Node struct {
	// Name is the Node's name.
	Name string `json:"name"`
	// UID is the Node's UID.
	UID string `json:"uid"`
	// ProviderID is the Node's spec.providerID.
	// +optional
	ProviderID string `json:"providerID,omitempty"`
	// SystemUUID is the UUID that its kubelet reported.
	// +optional
	SystemUUID string `json:"systemUUID,omitempty"`
}

// Stamp dates a question on the asking controller's own clock. An answer is at least as young as its question.
type Stamp struct {
	// Controller identifies the process that asked. No other can tell the stamp's age.
	// +kubebuilder:validation:MaxLength=128
	Controller string `json:"controller"`
	// Micros is that process's time, in microseconds since 1970.
	Micros int64 `json:"micros"`
	// Heartbeat is the node's last heartbeat as then known.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Heartbeat string `json:"heartbeat,omitempty"`
	// Epoch changes whenever something that could switch the machine on is permitted, or settles.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Epoch string `json:"epoch,omitempty"`
}

// Permit allows changes until Lifetime after the executor sent the keepalive that it names. The controller checked its
// reasons after seeing that keepalive, so the bound holds whatever any wall clock says and however late the permit arrives.
type Permit struct {
	// Keepalive is the keepalive that the permit answers.
	Keepalive int64 `json:"beat"`
	// Lifetime counts from when that keepalive was sent.
	Lifetime api.Duration `json:"lifetime"`
	// Issued dates the permit that was claimed, and so the result.
	Issued Stamp `json:"issued"`
	// Heartbeat, on a release, must still be the node's last heartbeat before every write.
	// +optional
	Heartbeat string `json:"heartbeat,omitempty"`
	// Proofs are what a release rests on.
	// +listType=atomic
	// +optional
	Proofs []api.Proof `json:"proofs,omitempty"`
	// Outputs are the outputs of the earlier steps.
	// +optional
	Outputs map[string]api.Value `json:"outputs,omitempty"`
	// Waited is how long the step ran before this attempt.
	// +optional
	Waited api.Duration `json:"waited,omitempty"`
}

// Status is what the executor says to the controller.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.executor) || (has(self.executor) && self.executor == oldSelf.executor)",message="the attempt belongs to another executor"
// +kubebuilder:validation:XValidation:rule="(self.?claimed.orValue(false) || !oldSelf.?claimed.orValue(false)) && (self.?acted.orValue(false) || !oldSelf.?acted.orValue(false))",message="a claim cannot be taken back"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.result) || (has(self.result) && self.result == oldSelf.result)",message="a result is written once"
// +kubebuilder:validation:XValidation:rule="!has(self.result) || self.?claimed.orValue(false)",message="a result needs a claim"
type Status struct {
	// Executor is the one process that may answer: the first to write here. It is the pod's name, a slash and a random word.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Executor string `json:"executor,omitempty"`
	// Keepalive grows while the executor lives.
	// +optional
	Keepalive int64 `json:"beat,omitempty"`
	// StartupMillis is how long the plugin took to start.
	// +optional
	StartupMillis int64 `json:"startupMillis,omitempty"`
	// Reading answers the latest probe.
	// +optional
	Reading *Report `json:"reading,omitempty"`
	// Claimed says that the executor took the permit and is running the action.
	// +optional
	Claimed bool `json:"claimed,omitempty"`
	// Acted is written before the first change is sent.
	// +optional
	Acted bool `json:"acted,omitempty"`
	// Renew asks for a permit that answers the latest keepalive.
	// +optional
	Renew bool `json:"renew,omitempty"`
	// Progress is the agent's latest word.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Progress string `json:"progress,omitempty"`
	// Result is the action's outcome.
	// +optional
	Result *Report `json:"result,omitempty"`
}

// Report is an agent's answer to a probe or a permit.
type Report struct {
	// Asked is the stamp of the question.
	Asked Stamp `json:"asked"`
	// Outcome is how the call ended.
	Outcome api.AttemptOutcome `json:"outcome"`
	// Unsent says that the call failed before it reached the agent, so trying again cannot lock an account.
	// +optional
	Unsent bool `json:"unsent,omitempty"`
	// MissingSecret says that it failed for want of a Secret.
	// +optional
	MissingSecret bool `json:"missingSecret,omitempty"`
	// Took is how long the call took.
	// +optional
	Took api.Duration `json:"took,omitempty"`
	// Observed is Running or Stopped, if the agent could tell.
	// +optional
	Observed Power `json:"observed,omitempty"`
	// Verified says that the machine's identity matched the node's.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Inferred says that Stopped was deduced.
	// +optional
	Inferred bool `json:"inferred,omitempty"`
	// MayHaveMoved says that the machine could be running on a host which the agent did not ask.
	// +optional
	MayHaveMoved bool `json:"mayHaveMoved,omitempty"`
	// Changed says that something was changed.
	// +optional
	Changed bool `json:"changed,omitempty"`
	// Message is the agent's last word, redacted.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
	// Outputs are the agent's outputs, redacted.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Outputs map[string]api.Value `json:"outputs,omitempty"`
	// UndoAfter asks for the undo at a time of its own.
	// +optional
	UndoAfter api.Duration `json:"undoAfter,omitempty"`
}

// Power is what an agent saw. Empty means unknown.
//
// +kubebuilder:validation:Enum=Running;Stopped
type Power string

// The states that an agent can see.
const (
	Running Power = "Running"
	Stopped Power = "Stopped"
)

// FenceAttemptList is a list of FenceAttempts.
//
// +kubebuilder:object:root=true
type FenceAttemptList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FenceAttempt `json:"items"`
}
