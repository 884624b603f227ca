package core

import (
	"fmt"
	"slices"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/history"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// post makes a NodeFence for the best plan whose trigger fires, unless another fence stands in its way.
func (d *decision) post() {
	if d.Node == nil {
		return
	}
	p := d.firing()
	// The lost fence may have just switched the machine on, and a new one would switch it off as it boots.
	if d.postForMarks() {
		return
	}
	if p == nil {
		if check := history.DueCheck(d.OfNode); check != nil {
			d.create(check)
		}
		return
	}
	if !d.MayPost(p) {
		return
	}
	reason := string(p.Trigger.When)
	if d.Keeper.Silent {
		reason = "its keeper is silent, with the trigger " + reason
	}
	d.create(d.NewFence(d.FreeName(p.Name), api.NodeFenceSpec{PolicyName: p.Name, Triggered: true, Reason: fence.Clip(reason)}))
}

func (d *decision) create(f *api.NodeFence) {
	d.out.Fences = append(d.out.Fences, FenceWrite{Op: Create, Fence: f})
}

// firing returns the best plan whose trigger fires. One that stops or releases the node goes before any repair, and
// a plan that is broken or in doubt holds back all that rank below it.
func (d *decision) firing() *plan.Plan {
	var best *plan.Plan
	open, repairsOpen, after := true, true, d.LastRecovery()
	for _, p := range d.Plans {
		if p.Broken != "" {
			open = false
		}
		d.watchFor(p)
		if p.Trigger == nil {
			continue
		}
		// Every trigger is evaluated, so that its grace period runs whatever its rank.
		v := d.Trigger(p.Trigger, p.Fences(), after)
		if p.Fences() && !v.Clear {
			d.noteLeftAlone(v)
		}
		switch {
		case v.Exempt != "" || v.Clear:
		case v.Broken:
			open, d.out.Problem = false, fmt.Sprintf("%s %s: the trigger %s", p.Kind, p.Name, v.Doubt)
		case !v.IsTrue && p.Fences():
			open = false
		case !v.IsTrue:
			repairsOpen = false
		case open && (p.Fences() && (best == nil || !best.Fences()) || best == nil && repairsOpen):
			best = p
		}
	}
	return best
}

// noteLeftAlone remembers a wait that comes before any fence, as a paused node gets none.
func (d *decision) noteLeftAlone(v situation.Verdict) {
	posted := slices.ContainsFunc(d.Working, func(f *situation.OfFence) bool {
		return f.Spec.Triggered && f.Stored.Status.SuspectedAt != nil && !f.Ended() && f.FencesNode()
	})
	switch {
	case posted:
	case d.before.leftAlone != nil:
		d.out.Memory.leftAlone = d.before.leftAlone
	case v.IsTrue && v.Exempt != "" && d.Node.EverReady:
		d.out.Memory.leftAlone = &api.Wait{Reason: api.ReasonPaused, Message: fence.Clip(v.Exempt), Since: *situation.MicroTime(d.Now)}
	}
}

// watchFor keeps pods and events watched for a plan's later expressions, so that a fence does not wait for a LIST.
func (d *decision) watchFor(p *plan.Plan) {
	d.Knows(p.Recover.When)
	for _, s := range p.Steps {
		d.Knows(s.When)
		for _, source := range s.Source.ParamsFrom {
			d.Knows(source)
		}
	}
}
