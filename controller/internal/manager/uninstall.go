package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

// UninstallCheck fails while some fence has things to put back, which only a running controller can do, and while
// some node is armed.
func UninstallCheck(ctx context.Context, config *rest.Config) error {
	c, err := NewClient(config)
	if err != nil {
		return err
	}
	var fences api.NodeFenceList
	if err := c.List(ctx, &fences); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing NodeFences: %w", err)
	}
	var busy, undeleted []string
	for _, f := range fences.Items {
		if !slices.Contains(f.Finalizers, api.Finalizer) {
			continue
		}
		busy = append(busy, fmt.Sprintf("  %s (node %s, %s): %s", f.Name, f.Spec.NodeName, f.Status.Phase, f.Status.Message))
		// A fence that takes back lost marks would only be posted again.
		if f.DeletionTimestamp == nil && fence.Of(&f).TakesBack() == "" {
			undeleted = append(undeleted, f.Name)
		}
	}
	if len(busy) == 0 {
		return refuseWhileArmed(ctx, c)
	}
	next := "Bring each node back, or switch it off and delete its Node"
	if len(undeleted) > 0 {
		next = "Delete your policies and node configs, and run this. It switches on a machine that is off in mid-reboot, and leaves a held one off:\n" +
			"  kubectl delete nodefences --wait=false " + strings.Join(undeleted, " ")
	}
	return fmt.Errorf("uninstalling now would strand what these fences have yet to put back:\n%s\n%s\nThen try again", strings.Join(busy, "\n"), next)
}

func refuseWhileArmed(ctx context.Context, c client.Client) error {
	var records keeperapi.KeeperList
	if err := c.List(ctx, &records); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing the keepers' records: %w", err)
	}
	var armed []string
	for _, r := range records.Items {
		if r.Spec.State != keeperapi.Disarmed {
			armed = append(armed, r.Name)
		}
	}
	if len(armed) == 0 {
		return nil
	}
	return fmt.Errorf("uninstalling now could reset the nodes that are armed: %s\n"+
		"To disarm them, delete their plans or run kubectl nodefence pause, and delete the Node of any that is down. Then try again", text.Some(armed, 10))
}
