package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

// Policies brings the status of every FencePolicy up to date.
func (r *Reconciler) Policies(ctx context.Context) error {
	var errs []error
	for _, state := range r.View.PolicyStates() {
		p := state.Policy.DeepCopy()
		p.Status.SelectedNodes, p.Status.ProtectedNodes = int32(state.Selected), int32(state.Coverage[coverage.Protected])
		meta.SetStatusCondition(&p.Status.Conditions, ready(state))
		if len(state.Coverage) > 0 {
			meta.SetStatusCondition(&p.Status.Conditions, protecting(state))
		} else {
			meta.RemoveStatusCondition(&p.Status.Conditions, api.ConditionProtecting)
		}
		if !equality.Semantic.DeepEqual(p.Status, state.Policy.Status) {
			errs = append(errs, r.store(ctx, r.API.UpdateStatus, p))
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
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, api.ReasonCompiled, "selects "+text.Count(state.Selected, "node")
		if state.Gap.Node != "" {
			c.Message += "; " + gaps(state)
		}
		if warning := state.Problems.Warnings().Summary(); warning != "" {
			c.Message += "; warning: " + warning
		}
	}
	return c
}

func protecting(state view.PolicyState) metav1.Condition {
	c := metav1.Condition{
		Type: api.ConditionProtecting, Status: metav1.ConditionTrue, ObservedGeneration: state.Policy.Generation,
		Reason: api.ReasonProtected, Message: "each of its nodes would be fenced now",
	}
	if gap := state.Gap; gap.Node != "" {
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, api.ReasonNotProtected, gaps(state)
		c.Message += fmt.Sprintf("; %s: %s", gap.Node, text.Line(cmp.Or(gap.Why, string(gap.Kind)), 1024))
	}
	return c
}

func gaps(state view.PolicyState) string {
	var counts []string
	for _, kind := range coverage.Kinds {
		if n := state.Coverage[kind]; n > 0 && kind != coverage.Protected {
			counts = append(counts, fmt.Sprint(n, " ", strings.ReplaceAll(string(kind), "_", " ")))
		}
	}
	return "not protected: " + strings.Join(counts, ", ")
}
