package remediation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Cancelled returns the fence of a request that has ended as it should now be written, or nil if it should run on.
func Cancelled(f *api.NodeFence, reason string) *api.NodeFence {
	if !MustStop(f) {
		return nil
	}
	f = f.DeepCopy()
	f.Spec.Cancel = true
	metav1.SetMetaDataAnnotation(&f.ObjectMeta, CancelledAnnotation, reason)
	return f
}

// Needless is Cancelled for a fence whose request cannot be read, judged by its Node alone.
func Needless(f *api.NodeFence, node *corev1.Node) *api.NodeFence {
	switch {
	case facts.Excluded(node.Labels):
		return Cancelled(f, api.ReasonNodeExcluded)
	case turnedReady(node, f.CreationTimestamp.Time):
		return Cancelled(f, api.ReasonNodeHealthy)
	}
	return nil
}

// MustStop reports whether a fence is to be cancelled if its request has ended. No new harm may begin. But a cancelled
// fence releases nothing, so one that has switched the machine off runs on through its release and its `on`, for as
// long as nothing harmful comes first.
func MustStop(stored *api.NodeFence) bool {
	f := fence.Of(stored)
	if f.Spec.Cancel || f.Ended() || f.Recovering() || f.Succeeded() {
		return false
	}
	switchedOff := func(s *fence.Step) bool { return s.Effect == api.EffectStop && s.Changed }
	isOff := f.Any(switchedOff)
	for _, s := range f.Ahead() {
		switch {
		case switchedOff(s) && s.State == api.StepRunning && s.Failures == 0:
			// The command has been sent. After a failure, Changed could be an earlier attempt's.
		case fence.Harmful(s):
			return true
		case isOff && slices.Contains(f.OwedOns(), s):
			return false
		case !isOff && (s.Effect == api.EffectRelease || s.State == api.StepFailed):
			return true
		}
	}
	return f.Status.Plan == nil
}
