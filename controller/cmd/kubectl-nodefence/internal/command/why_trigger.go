package command

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// Trigger is a plan's trigger, evaluated.
type Trigger struct {
	When string       `json:"when"`
	For  api.Duration `json:"for"`
	// Patience is missing if the plan neither switches off nor isolates the machine.
	Patience *incident.Patience `json:"patience,omitempty"`
	Value    Value              `json:"value"`
	// Error says why the value is neither true nor false.
	Error string `json:"error,omitempty"`
	// Exempt is why the trigger leaves this node alone, whatever its value.
	Exempt string `json:"exempt,omitempty"`
	// Lease is set if the trigger follows a daemon's Lease in place of the kubelet's.
	Lease    *survey.Lease  `json:"lease,omitempty"`
	Operands []expr.Operand `json:"operands,omitempty"`
}

// Value is what a trigger comes to.
type Value string

// The values. Unknown means that the user may not read what the trigger does.
const (
	ValueTrue    Value = "true"
	ValueFalse   Value = "false"
	ValueError   Value = "error"
	ValueUnknown Value = "unknown"
)

// readFacts reads what the node's triggers do. What the user may not read is left out of Leases, or of Watched.
func (q *inquiry) readFacts(ctx context.Context) (situation.Facts, error) {
	s := q.s
	known := s.Facts(q.node)
	known.Plans = q.compiled.Plans
	var uses facts.Uses
	for _, p := range q.compiled.Plans {
		if p.Trigger == nil {
			continue
		}
		uses = uses.Or(s.CEL.Uses(string(p.Trigger.When)))
		if lease := p.Trigger.Lease; lease != nil {
			if leases, err := survey.ReadLeases(ctx, s.Client, lease.Namespace, q.Node); err == nil {
				known.Leases[lease.Namespace] = leases[q.Node]
			} else if !apierrors.IsForbidden(err) {
				return known, err
			}
		}
	}
	if !uses.Pods && !uses.Events {
		return known, nil
	}
	workloads, err := q.readWorkloads(ctx, uses)
	known.Pods, known.Events, known.Watched = workloads.Pods, workloads.Events, workloads.Watched
	return known, err
}

// readWorkloads has the controller's own view make the variables `pods` and `events`.
func (q *inquiry) readWorkloads(ctx context.Context, uses facts.Uses) (situation.Facts, error) {
	v := view.New(view.Options{CEL: q.s.CEL, Now: time.Now, Changed: func(string) {}})
	for _, source := range []struct {
		wanted bool
		kind   view.Kind
		list   client.ObjectList
		fields client.MatchingFields
	}{
		{true, view.Nodes, &corev1.NodeList{}, client.MatchingFields{"metadata.name": q.Node}},
		{uses.Pods, view.Pods, &corev1.PodList{}, client.MatchingFields{"spec.nodeName": q.Node}},
		{uses.Pods, view.PodEvents, &corev1.EventList{}, client.MatchingFields{"involvedObject.kind": "Pod", "type": corev1.EventTypeWarning}},
		{uses.Events, view.NodeEvents, &corev1.EventList{}, client.MatchingFields{"involvedObject.kind": "Node", "involvedObject.name": q.Node}},
	} {
		if !source.wanted {
			continue
		}
		if err := q.s.Client.List(ctx, source.list, source.fields); apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return situation.Facts{}, err
		}
		var objects []view.Object
		_ = meta.EachListItem(source.list, func(o runtime.Object) error {
			objects = append(objects, view.Trim(source.kind, o.(view.Object)))
			return nil
		})
		v.Listed(source.kind, objects, source.list.GetResourceVersion())
	}
	return v.Snapshot(q.Node).Facts.Facts, nil
}

func (q *inquiry) judge(p *plan.Plan, known situation.Facts) *Trigger {
	t := p.Trigger
	if t == nil {
		return nil
	}
	source, leaseRead, now := string(t.When), true, q.s.Situation(known)
	out := &Trigger{When: console.Clean(source), For: t.For, Patience: incident.PatienceOf(p, q.node, known.Settings), Exempt: console.Clean(plan.Exempt(q.node, t, p.Fences()))}
	if t.Lease != nil {
		var liveness facts.Liveness
		if liveness, leaseRead = known.Leases[t.Lease.Namespace]; leaseRead {
			out.Lease = new(survey.LeaseOf(liveness, t.Lease.Timeout.Or(known.Settings.LeaseTimeout)))
		}
	}
	if !leaseRead || !now.Knows(t.When) {
		out.Value, out.Error = ValueUnknown, "you may not list the pods, events or Leases that it reads"
		return out
	}
	if q.s.Records.Hidden && slices.ContainsFunc(q.s.CEL.Reads(source), func(field string) bool { return strings.HasPrefix(field, "keeper") }) {
		out.Value, out.Error = ValueUnknown, survey.RecordsHidden
		return out
	}
	vars, _ := now.Vars(t.Lease, now.LastRecovery())
	out.Operands, _ = q.s.CEL.Explain(source, vars)
	if holds, err := q.s.CEL.Bool(source, vars); err != nil {
		out.Value, out.Error = ValueError, console.Clean(err.Error())
	} else {
		out.Value = Value(strconv.FormatBool(holds))
	}
	return out
}

// wouldPost asks the controller's core which plan it would post a fence for, if the node had none.
func (q *inquiry) wouldPost(known situation.Facts) *plan.Plan {
	recovered := q.s.Situation(known).LastRecovery()
	known.Fences, known.Events = nil, lists.Only(known.Events, func(e situation.Event) bool { return e.At.After(recovered) })
	for _, write := range core.Decide(core.Facts{Facts: known}, q.s.World(), core.Memory{}, q.s.Now).Fences {
		if write.Fence.Spec.Triggered {
			p, _ := plan.Choose(known.Plans, write.Fence.Spec)
			if p != nil && q.judge(p, known).Value == ValueUnknown {
				return nil
			}
			return p
		}
	}
	return nil
}
