package v1alpha1

import "time"

// Duration is a length of time such as 20s, 1m30s or 2h. It stays text so that no stored value can fail to decode.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$`
type Duration string

// NewDuration writes d, to the millisecond. Zero is left unset.
func NewDuration(d time.Duration) Duration {
	if d = d.Round(time.Millisecond); d <= 0 {
		return ""
	}
	return Duration(d.String())
}

// Or returns the duration, or the fallback if it is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return parsed
}

// Expression is CEL source.
//
// +kubebuilder:validation:MaxLength=4096
type Expression string

// Value is the text of a parameter, an input or an output.
//
// +kubebuilder:validation:MaxLength=8192
type Value string

// Effect says what an action does to a node. Disrupt and Stop are the harmful ones.
//
// +kubebuilder:validation:Enum=Observe;Restore;Disrupt;Stop;Release
type Effect string

// The effects, as in the sdk.
const (
	EffectObserve Effect = "Observe"
	EffectRestore Effect = "Restore"
	EffectDisrupt Effect = "Disrupt"
	EffectStop    Effect = "Stop"
	EffectRelease Effect = "Release"
)
