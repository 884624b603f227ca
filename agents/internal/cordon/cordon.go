// Package cordon is the agent that keeps new pods off a node, and can drain it.
package cordon

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/mark"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/sdk"
)

const (
	uncordon = "uncordon"
	markKey  = "nodefence.io/cordon"
)

type hold struct {
	mark.Held
	Reason  string      `json:"reason,omitempty"`
	Since   metav1.Time `json:"since"`
	Expires metav1.Time `json:"expires,omitzero"`
}

type agent struct{ client *cluster.Client }

// New returns the agent.
func New() sdk.Agent { return agent{cluster.New()} }

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "cordon",
		Summary: "Keeps new pods off a node, and can drain it.",
		Params: []sdk.Param{
			{Name: "expires", Type: sdk.Duration, Help: "Lift the cordon this long after it was set, instead of at recovery."},
			{Name: "drain", Type: sdk.Bool, Default: "false", Help: "Also evict the node's pods, within their disruption budgets."},
			{Name: "wait", Type: sdk.Duration, Help: "Fail a drain that takes longer than this. Without it, the drain waits for as long as it takes."},
		},
		Actions: []sdk.Action{
			{Name: "cordon", Effect: sdk.Disrupt, Undo: uncordon, Timeout: time.Minute, Help: "Marks the node unschedulable."},
			{Name: uncordon, Effect: sdk.Restore, Timeout: time.Minute, Help: "Lifts our cordon, unless another fence holds it."},
		},
	}
}

func (a agent) Run(ctx context.Context, req sdk.Request) (result sdk.Result, err error) {
	e := &edit{req: req}
	result.Changed, err = a.client.EditNode(ctx, req, e.apply)
	result.Message = e.outcome
	if req.Action == uncordon {
		return cluster.Undone(result, err)
	}
	if err == nil && req.Params.Bool("drain") {
		err = a.drain(ctx, req, &result)
	}
	if !e.expires.IsZero() {
		// Zero would mean "at recovery".
		result.UndoAfter = max(time.Until(e.expires), time.Millisecond)
	}
	return result, err
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	e := &edit{req: req}
	changes, err := a.client.PreviewNode(ctx, req, e.apply)
	result := sdk.Result{Message: "would change nothing: " + e.outcome}
	if changes {
		result.Message = "would end with this: " + e.outcome
	}
	if req.Action == uncordon {
		return cluster.Undone(result, err)
	}
	if err != nil || !req.Params.Bool("drain") {
		return result, err
	}
	drain, err := a.previewDrain(ctx, req)
	result.Message += "; " + drain
	return result, err
}

// edit is either action's change to the Node, and what came of it.
type edit struct {
	req     sdk.Request
	outcome string
	expires time.Time
}

func (e *edit) apply(node *corev1.Node) error {
	m, err := mark.Read[hold](node, markKey)
	if err != nil {
		return err
	}
	if e.req.Action == uncordon {
		e.leave(node, m)
	} else {
		e.join(node, m)
	}
	return m.Write(node)
}

func (e *edit) join(node *corev1.Node, m *mark.Mark[hold]) {
	e.expires = time.Time{}
	if node.Spec.Unschedulable && len(m.Holders) == 0 {
		e.outcome = node.Name + " was already cordoned by someone else"
		return
	}
	node.Spec.Unschedulable = true
	now := time.Now()
	h := m.Join(hold{Held: mark.Held{Fence: e.req.Fence}, Reason: fmt.Sprintf("%.256s", e.req.Reason), Since: metav1.NewTime(now)})
	e.outcome = node.Name + " is cordoned"
	if lease := e.req.Params.Duration("expires"); lease > 0 {
		if h.Expires.IsZero() {
			// The mark holds whole seconds; rounding up never shortens the quarantine.
			h.Expires = metav1.NewTime(now.Add(lease + time.Second - 1).Truncate(time.Second))
		}
		e.expires = h.Expires.Time
		e.outcome += " until " + e.expires.UTC().Format(time.RFC3339)
	}
}

func (e *edit) leave(node *corev1.Node, m *mark.Mark[hold]) {
	switch _, held := m.Leave(e.req.Fence); {
	case !node.Spec.Unschedulable:
		e.outcome = node.Name + " is not cordoned"
	case len(m.Holders) > 0:
		e.outcome = node.Name + " stays cordoned, held by " + phrase.Some(m.Fences())
	case !held || cluster.CordonedByOthers(node):
		e.outcome = node.Name + " stays cordoned, because someone else cordoned it"
	default:
		node.Spec.Unschedulable = false
		e.outcome = node.Name + " is uncordoned"
	}
}
