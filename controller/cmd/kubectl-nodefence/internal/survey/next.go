package survey

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/pause"
)

// Next returns the commands that move a fence on, the likeliest last.
func (s *Survey) Next(f *api.NodeFence) []cluster.Next {
	if !s.Controller.Running && incident.UnderWay(f) {
		return s.Controller.Next(s.Kube, "why", f.Spec.NodeName)
	}
	n := s.Nodes[f.Spec.NodeName]
	switch lift, reason := s.Unpause(n), f.Status.Reason; {
	case reason == api.ReasonPaused && len(lift) > 0:
		return lift
	case reason == api.ReasonPaused && n != nil && n.InMaintenance && fence.Of(f).AtOn():
		return []cluster.Next{s.seeMaintenance(n)}
	case reason == api.ReasonWrongDevice && n != nil && !s.Heartbeats(n):
		return append(incident.Confirm(s.Kube, f), incident.NextFor(s.Kube, f)...)
	case reason == api.ReasonOtherFence && fence.Of(f).AtOn() && n != nil && slices.ContainsFunc(s.Situation(s.Facts(n)).Working, (*situation.OfFence).Holding):
		return []cluster.Next{s.Kube.Next("Once nobody is at work on the machine, lift the hold, which switches it on", "cancel", f.Spec.NodeName)}
	}
	return incident.NextFor(s.Kube, f)
}

// Unpause returns the commands that lift each pause of the cluster, and of the node unless that is nil.
func (s *Survey) Unpause(n *facts.Node) []cluster.Next {
	var next []cluster.Next
	if cm := s.ConfigMap(config.ClusterConfigName); cm != nil {
		if PausedByContent(cm) != "" {
			next = append(next, s.Kube.NextEdit("Change the cluster's config, which pauses it", cm.Name))
		}
		if _, annotated := pause.Note(cm.Annotations); annotated {
			next = append(next, s.Kube.Next("Resume the cluster", "resume"))
		}
	}
	if _, err := guard.Decode(s.ConfigMap(guard.LedgerName)); err != nil {
		next = append(next, s.Kube.NextKubectl("Once no step is running, delete the damaged ledger", "delete", "configmap", guard.LedgerName, "-n", s.Namespace))
	}
	if n != nil {
		if _, paused := n.Paused(); paused {
			purpose := "Resume the node"
			if !n.Ready || s.Silent(n) {
				purpose = "If nobody is at work on it, resume the node, so that it can be fenced"
			}
			next = append(next, s.Kube.Next(purpose, "resume", n.Name))
		}
	}
	return next
}

// PausedByContent returns why the cluster's config pauses it whatever its annotation says, or "".
func PausedByContent(cm *corev1.ConfigMap) string {
	settings, _ := config.ReadSettings(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: cm.Name}, Data: cm.Data})
	return settings.Paused
}
