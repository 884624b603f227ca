package evidence

import (
	"slices"
	"strconv"
	"time"

	"github.com/nodefence/nodefence/controller/internal/checks"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// Reading returns the latest word of a step's device, or nil.
func (f Of) Reading(s *fence.Step) *attemptapi.Report {
	a := f.AttemptOf(s)
	switch {
	case a == nil || a.Spec.Task.Revision != f.TaskRevision(s) && !fence.InFlight(s):
		return nil
	case a.Status.Reading != nil:
		return a.Status.Reading
	}
	return a.Status.Result
}

// Probe returns the answer to a step's latest probe, or nil.
func (f Of) Probe(s *fence.Step) *attemptapi.Report {
	if r := f.Reading(s); r != nil && r != f.AttemptOf(s).Status.Result {
		return r
	}
	return nil
}

// Answered reports whether a call reached its device.
func Answered(r *attemptapi.Report) bool {
	return r.Outcome == api.AttemptSucceeded || r.Outcome == api.AttemptNotYet
}

// ReadsOff reports whether a step's device last said off, however long ago.
func (f Of) ReadsOff(s *fence.Step) bool {
	r := f.Reading(s)
	// An agent that watches for a while before it believes must run; a probe would skip its own grace.
	believed := s.Effect == api.EffectStop || s.Action == "status" || s.State == api.StepSucceeded
	return r != nil && r.Outcome == api.AttemptSucceeded && r.Observed == attemptapi.Stopped && believed && !s.WrongDevice && !f.Distrusts(s)
}

const Distrusted = "the device reads off, but it did so at its last check too, while the node ran: correct its address, and check it again once it reads on"

// Distrusts reports whether a check has shown a step's device not to be this node's. Only a fence that finds it on and
// switches it off, or a check that finds it on, believes it again.
func (f Of) Distrusts(s *fence.Step) bool {
	return !s.Changed && slices.ContainsFunc(f.Checks, func(r checks.Result) bool {
		return len(r.WrongDevices) > 0 && slices.Contains(r.WrongDevices, f.Device(s))
	})
}

// CutAnother reports whether a step, as it is configured now, has switched something off while the node ran on. That
// its device reads on again shows only that someone has restored the other machine.
func (f Of) CutAnother(s *fence.Step) bool {
	return slices.ContainsFunc(f.Checks, func(r checks.Result) bool {
		return len(r.CutOthers) > 0 && slices.Contains(r.CutOthers, f.TaskRevision(s))
	})
}

// CutAnotherHint says how to end that.
func (f Of) CutAnotherHint() string {
	return "the node ran on when this device was last switched off: correct its address or, if you have mended its cables or its Secret, " + f.Command("check")
}

// Stamp dates a question.
func (f Of) Stamp() attemptapi.Stamp {
	return attemptapi.Stamp{Controller: f.Controller, Micros: f.Now.UnixMicro(), Heartbeat: string(f.Heartbeat), Epoch: f.epoch()}
}

// epoch changes when an `on` is permitted and again when it settles, which voids every proof from before.
func (f Of) epoch() string {
	var parts []string
	for _, other := range f.Working {
		for _, s := range other.Steps(other.SwitchesOn) {
			if len(s.Attempts) > 0 || fence.Unsettled(s) {
				parts = append(parts, string(other.UID), s.Name, strconv.Itoa(int(s.Jobs)), strconv.FormatBool(fence.Unsettled(s)))
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return situation.Digest(8, parts...)
}

// Standing reports whether nothing has happened since a question to void its answer. Feeds must be off together, so
// each is read again after the others: one that came back on meanwhile would have kept the machine running.
func (f Of) Standing(s *fence.Step, asked attemptapi.Stamp) bool {
	overtaken := func(o *fence.Step) bool {
		return o != s && fence.Proves(o) && o.State == api.StepSucceeded && o.FinishedAt.UnixMicro() > asked.Micros
	}
	return asked.Controller == f.Controller && asked.Heartbeat == string(f.Heartbeat) && asked.Epoch == f.epoch() && !f.Any(overtaken) &&
		!f.Keeper.Heard && !f.Keeper.HeardAt.After(time.UnixMicro(asked.Micros))
}

func (f Of) age(asked attemptapi.Stamp) time.Duration {
	return f.Now.Sub(time.UnixMicro(asked.Micros))
}

// IsProof reports whether a step's reading counts now.
func (f Of) IsProof(s *fence.Step) bool {
	if !f.ReadsOff(s) {
		return false
	}
	r := f.Reading(s)
	return f.Standing(s, r.Asked) && f.age(r.Asked) < f.Settings.ProofLifetime && f.Timers.SilentFor(f.Kubelet(), f.silenceNeeded(s, r))
}

// silenceNeeded is how long the node must bear a reading out. A wrong outlet reads off too, so an unverified reading
// needs the whole lease timeout; and no device is believed over a node that has yet to miss a heartbeat, its keeper's
// or its kubelet's.
func (f Of) silenceNeeded(s *fence.Step, r *attemptapi.Report) time.Duration {
	timeout, interval := f.Settings.LeaseTimeout, f.Kubelet().Interval
	switch {
	case !r.Verified || r.Inferred:
		return timeout
	case f.Resets(s), f.Keeper.Silent && !r.MayHaveMoved && f.KnownDevice(s):
		return 0
	case interval > 0:
		return min(timeout, max(interval*3/2, interval+2*time.Second))
	case f.UnreachableBeforeUs():
		return 0
	}
	return timeout
}
