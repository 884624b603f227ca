package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// UninstallCheck fails while some fence has things to put back, which only a running controller can do.
func UninstallCheck(ctx context.Context, config *rest.Config) error {
	c, err := NewClient(config)
	if err != nil {
		return err
	}
	var fences api.NodeFenceList
	if err := c.List(ctx, &fences); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing NodeFences: %w", err)
	}
	var names, busy []string
	for _, f := range fences.Items {
		if slices.Contains(f.Finalizers, api.Finalizer) {
			names = append(names, f.Name)
			busy = append(busy, fmt.Sprintf("  %s (node %s, %s): %s", f.Name, f.Spec.NodeName, f.Status.Phase, f.Status.Message))
		}
	}
	if len(busy) == 0 {
		return nil
	}
	return fmt.Errorf("uninstalling now would strand what these fences have yet to put back:\n%s\n"+
		"Delete your policies and node configs, and run kubectl delete nodefences --wait=false %s\n"+
		"That switches nothing on. For each fence that stays, bring its node back, or switch it off and delete its Node. Then uninstall again",
		strings.Join(busy, "\n"), strings.Join(names, " "))
}
