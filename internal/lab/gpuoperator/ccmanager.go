package gpuoperator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The mode that a node is asked for, and the one that cc-manager reports.
const (
	ModeLabel  = "nvidia.com/cc.mode"
	StateLabel = "nvidia.com/cc.mode.state"
)

// RunCCManager answers each change of a node's mode until ctx ends. It evicts nothing: while one of the operator's
// pods holds the GPUs, the change fails.
func RunCCManager(ctx context.Context, c client.Client, name string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var node corev1.Node
		if c.Get(ctx, client.ObjectKey{Name: name}, &node) != nil {
			return
		}
		state := node.Labels[ModeLabel]
		if reported := node.Labels[StateLabel]; reported == state || reported == "failed" {
			return
		}
		pods, err := Pods(ctx, c, name)
		if err != nil {
			return
		}
		if len(pods) > 0 {
			state = "failed"
		}
		_ = c.Patch(ctx, &node, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, StateLabel, state)))
	}, 200*time.Millisecond)
}
