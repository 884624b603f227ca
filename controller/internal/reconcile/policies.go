package reconcile

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Policies brings the status of every FencePolicy up to date.
func (r *Reconciler) Policies(ctx context.Context) error {
	var errs []error
	for _, state := range r.View.PolicyStates() {
		p := state.Policy.DeepCopy()
		p.Status.SelectedNodes = int32(state.Selected)
		meta.SetStatusCondition(&p.Status.Conditions, ready(state))
		if !equality.Semantic.DeepEqual(p.Status, state.Policy.Status) {
			errs = append(errs, r.store(ctx, r.API.UpdateStatus, p, &api.FencePolicy{ObjectMeta: named("", p.Name)}))
		}
	}
	return errors.Join(errs...)
}

func ready(state view.PolicyState) metav1.Condition {
	c := metav1.Condition{Type: api.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: state.Policy.Generation}
	problem := state.Problems.Errors().Summary()
	switch {
	case problem != "" && state.BrokenOn > 0:
		c.Reason, c.Message = api.ReasonBrokenOnNodes, fmt.Sprintf("broken on %d of %d nodes; on %s: %s", state.BrokenOn, state.Selected, state.FirstBroken, problem)
	case problem != "":
		c.Reason, c.Message = api.ReasonBroken, problem
	default:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, api.ReasonCompiled, fmt.Sprintf("selects %d nodes", state.Selected)
		if state.Selected == 1 {
			c.Message = "selects 1 node"
		}
		if warning := state.Problems.Warnings().Summary(); warning != "" {
			c.Message += "; warning: " + warning
		}
	}
	return c
}
