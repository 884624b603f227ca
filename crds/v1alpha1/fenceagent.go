package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FenceAgent registers a custom agent under this object's name. `kubectl nodefence agent describe` prints one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=fencing
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`
// +kubebuilder:printcolumn:name="Summary",type=string,JSONPath=`.spec.description.summary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FenceAgent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the agent is and what it can do.
	Spec FenceAgentSpec `json:"spec"`
}

// FenceAgentSpec says where an agent is and what it can do.
type FenceAgentSpec struct {
	// Image holds the plugin. It needs nothing else: the executor is copied in when a Job starts.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image"`
	// Command starts the plugin inside the image. It defaults to ["/agent"].
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Command []string `json:"command,omitempty"`
	// ServiceAccountName is for an agent that calls the Kubernetes API. It lives in nodefence's namespace and must be
	// bound to the Role nodefence-executor there. The default has no rights beyond its own attempt.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Description is what `PLUGIN describe` prints. A plugin that describes itself differently is refused.
	Description AgentDescription `json:"description"`
}

// AgentDescription is an agent's parameters and actions.
type AgentDescription struct {
	// Name is the agent's name inside its plugin.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Summary says what the agent is for.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Summary string `json:"summary,omitempty"`
	// DefaultAction is used when a step names none.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	DefaultAction string `json:"defaultAction,omitempty"`
	// Params are the agent's parameters.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Params []AgentParam `json:"params,omitempty"`
	// Actions are what the agent can do.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Actions []AgentAction `json:"actions"`
}

// AgentParam describes one parameter.
type AgentParam struct {
	// Name is the parameter's key in configs.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Help says what it is for.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Help string `json:"help,omitempty"`
	// Type defaults to string.
	// +kubebuilder:validation:Enum=string;bool;int;duration;list
	// +optional
	Type string `json:"type,omitempty"`
	// Default is used when no value is given.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Default string `json:"default,omitempty"`
	// Required makes a missing value fatal.
	// +optional
	Required bool `json:"required,omitempty"`
	// Secret keeps the value out of messages, outputs and logs.
	// +optional
	Secret bool `json:"secret,omitempty"`
	// Aliases are other names for the parameter.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	Aliases []string `json:"aliases,omitempty"`
	// Choices are the only values allowed.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	Choices []string `json:"choices,omitempty"`
}

// AgentAction describes one action.
type AgentAction struct {
	// Name is what a step's action says.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Help says what it does.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Help string `json:"help,omitempty"`
	// Effect decides which guards and proof the action needs.
	Effect Effect `json:"effect"`
	// Proves says that the action succeeds only by reading the machine as stopped.
	// +optional
	Proves bool `json:"proves,omitempty"`
	// Undo names the action that takes this one back.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Undo string `json:"undo,omitempty"`
	// ProvedBy names the action that supplies this Release's proof.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	ProvedBy string `json:"provedBy,omitempty"`
	// Timeout bounds one call. It defaults to one minute.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// FenceAgentList is a list of FenceAgents.
//
// +kubebuilder:object:root=true
type FenceAgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FenceAgent `json:"items"`
}
