package kubelet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// podFaults are what befalls a pod that arrives. It keeps them for life, as if the kubelet's back-off never ended.
type podFaults struct{ rejection, volume, mountError string }

// SetRejecting makes each new pod fail admission for a reason, such as OutOfcpu. An empty reason ends that.
func (n *Node) SetRejecting(reason string) { n.change(func() { n.faults.rejection = reason }) }

// FailMounts keeps each new pod from mounting its volume of that name. An empty name ends that.
func (n *Node) FailMounts(volume, message string) {
	n.change(func() { n.faults.volume, n.faults.mountError = volume, message })
}

// admit fails or holds up the pod as its node's faults say, and reports whether it may run.
func (p *Pod) admit() bool {
	p.node.mu.Lock()
	faults := p.node.faults
	p.node.mu.Unlock()
	if faults.rejection != "" {
		p.change(func() { p.rejection = faults.rejection })
		return false
	}
	if !slices.ContainsFunc(p.spec.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == faults.volume }) {
		return true
	}
	return p.insist("FailedMount", nil, func(context.Context) error {
		return fmt.Errorf("MountVolume.MountDevice failed for volume %q : %s", faults.volume, faults.mountError)
	})
}
