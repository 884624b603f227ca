package core

import (
	"slices"
	"time"

	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

// markedBy holds, by agent, the step that sets its mark.
var markedBy = map[string]api.PlannedStep{
	"cordon":         {Action: "cordon", Effect: api.EffectDisrupt, Undo: "uncordon"},
	"cc-mode-evict":  {Action: "pause", Effect: api.EffectDisrupt, Undo: "restore"},
	"out-of-service": {Action: situation.PlainRelease.Action, Effect: api.EffectRelease, Undo: situation.PlainRelease.Undo},
	keeperapi.Agent:  {Action: "off", Effect: api.EffectStop},
}

// markRest spaces the fences for a mark that outlives its undo.
const markRest = 10 * time.Minute

// postForMarks posts a fence for marks that have lost theirs, as when a Node is made again from its YAML or a finalizer
// is stripped. It is posted cancelled: it starts nothing, and undoes what was done once the node is back.
func (d *decision) postForMarks() (posted bool) {
	for _, mark := range d.Node.Marks() {
		if slices.ContainsFunc(d.fences, func(f *incident) bool {
			// A later fence of the lost one's name may have set the mark anew.
			setAnew := func(o *incident) bool {
				return o.Name == mark.Fence && o.CreationTimestamp.After(f.CreationTimestamp.Time)
			}
			return f.Owns(mark) || f.TakesBack() == mark.Fence && !f.NodeGone() && !slices.ContainsFunc(d.fences, setAnew) && !d.Timers.Reached(f.Status.EndedAt.Add(markRest))
		}) {
			continue
		}
		f := d.NewFence(d.FreeName("marks", mark.Fence), api.NodeFenceSpec{Cancel: true, Reason: "the fence " + mark.Fence + " is gone, and left its marks on the Node"})
		f.Annotations = map[string]string{fence.TakesBackAnnotation: mark.Fence}
		d.create(f)
		return true
	}
	return false
}

// adoptMarks writes the lost fence's marks down as steps that have run.
func (f *incident) adoptMarks() {
	status := &f.Status
	status.Plan = &api.PlanStatus{Kind: plan.KindNode, Name: f.Spec.NodeName, Recover: api.Recover{For: api.NewDuration(f.Settings.RecoverFor)}}
	status.WasSilent = true
	f.start()
	for _, mark := range f.Node.Marks() {
		if mark.Fence != f.TakesBack() || f.Step(mark.Agent) != nil {
			continue
		}
		s := fence.Step{PlannedStep: markedBy[mark.Agent], Changed: true}
		s.Name, s.Agent, s.Stage = mark.Agent, mark.Agent, api.StageFence
		f.progress.Finish(&s, api.StepSucceeded, "done by the fence "+mark.Fence)
		if !mark.Expires.IsZero() {
			s.UndoAt = situation.MicroTime(mark.Expires)
		}
		if status.Steps = append(status.Steps, s); s.Effect == api.EffectRelease {
			f.markStopped()
		} else if s.Effect == api.EffectStop {
			status.Steps = append(status.Steps, f.liftsBar(s.Name))
		}
	}
	f.progress.ListUndos()
}
