package core

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attempt"
)

// checkWindow is how long after its time a scheduled check is still made. A longer one would check every node at
// once when a controller starts.
const checkWindow = 2 * time.Minute

// checkable reports whether a step has a device that a check should ask.
func checkable(s *step) bool { return fencing(s) && (s.Effect == api.EffectStop || s.Proves) }

// check asks every device of the plan at once, fallbacks included.
func (f *fence) check() *wait {
	if f.cancelled() {
		return f.end(api.OutcomeCancelled, "cancelled")
	}
	if !f.started() && !f.room(Looking) {
		return working(api.ReasonStarting, "waiting for other checks to finish")
	}
	f.out.Needs.Waiting = Looking
	f.start()
	var shown *wait
	for _, s := range f.all(unfinished) {
		if s.ReachedAt == nil {
			if f.ruledOut(s) {
				f.finish(s, api.StepSkipped, quote(s.When)+" is false")
				continue
			}
			s.ReachedAt = f.stampNow()
		}
		if w := f.run(s); w != nil && shown == nil {
			shown = w.at(s)
		}
	}
	if shown != nil {
		return shown
	}
	var failures []string
	for _, s := range f.all(func(s *step) bool { return s.State == api.StepFailed }) {
		failures = append(failures, s.Name+": "+s.Message)
	}
	passed := len(f.all(func(s *step) bool { return s.State == api.StepSucceeded }))
	switch {
	case len(failures) > 0:
		return f.end(api.OutcomeCheckFailed, strings.Join(failures, "; "))
	case passed == 0:
		return f.end(api.OutcomeCheckFailed, "the plan has no device for this node")
	}
	return f.end(api.OutcomeCheckPassed, fmt.Sprintf("%d of %d devices answered", passed, passed))
}

// judgeCheck says whether the device is known to be this node's, and fails one that reads off under a living node.
func (f *fence) judgeCheck(s *step, r *attempt.Report) {
	if f.Spec.Check && r.Verified {
		s.Message = clip(s.Message + "; its identity matches the node's")
	} else if f.Spec.Check {
		s.Message = clip(s.Message + "; its identity was not verified")
	}
	if f.Spec.Check && r.Observed == attempt.Stopped && f.Node != nil && f.Node.Ready && !f.silent() {
		f.fail(s, "the device reads off, but the node is up: it is another machine's, or this feed is off", true)
		s.WrongDevice = true
	}
}

// postCheck posts the node's scheduled check. Each node has its own moment in the interval.
func (d *decision) postCheck() {
	interval := d.Settings.CheckInterval
	p, _ := Choose(d.Plans, api.NodeFenceSpec{Check: true})
	if interval <= 0 || p == nil {
		return
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(digest(16, d.Name)))
	offset := int64(hash.Sum64() % uint64(interval))
	due := time.Unix(0, (d.now.UnixNano()-offset)/int64(interval)*int64(interval)+offset)
	d.reached(due.Add(interval))
	name := d.fenceName(d.Node.UID, "check", strconv.FormatInt(due.Unix(), 10))
	busy := slices.ContainsFunc(d.fences, func(f *fence) bool { return !f.ended() })
	if d.now.Sub(due) < checkWindow && !busy && !d.hasFence(name) {
		d.create(name, api.NodeFenceSpec{Check: true, Reason: "scheduled by check_interval"})
	}
}
