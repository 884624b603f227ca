package config

import (
	"slices"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// setFallback gives a step its fallback, unless reading it found errors. A broken fallback disables only itself.
func (b *build) setFallback(s *step, fallback []*step, found Problems) {
	s.fallback = nil
	for _, p := range found {
		if p.Severity == Error {
			p.Severity, p.Message = Warning, p.Message+"; until then, "+text.Quote(s.name)+" has no fallback"
		}
		b.problems.add(p)
	}
	if len(found.Errors()) > 0 {
		return
	}
	for _, f := range fallback {
		// What backs an optional step must not count as proof, or hold up the fence.
		f.optional = f.optional || s.optional
	}
	s.fallback = fallback
}

// checkFallback drops the fallback of a step if it would break the order off, prove, release, on.
func (b *build) checkFallback(s *step, later []*step, names []string) {
	if len(s.fallback) == 0 {
		return
	}
	var found Problems
	releaseFollows := s.releases() || slices.ContainsFunc(later, (*step).releases)
	for i, f := range s.fallback {
		b.checkExpressions(f, names, &found)
		moreProof := slices.ContainsFunc(later, (*step).countsAsProof) || slices.ContainsFunc(s.fallback[i+1:], (*step).countsAsProof)
		switch {
		case f.switchesOn() && releaseFollows:
			found.fail(f.at, "%s would switch the machine on before the release: use the action reboot in place of an off and an on", text.Quote(f.name))
		case f.releases() && s.first.Effect != sdk.Release && (f.release == nil || f.optional || moreProof):
			found.fail(f.at, "%s would release workloads before all the proof is in: take it out of the fallback", text.Quote(f.name))
		}
	}
	if s.countsAsProof() && releaseFollows && !slices.ContainsFunc(s.fallback, (*step).countsAsProof) {
		found.fail(s.fallback[0].at, "no step of the fallback can prove that the node has stopped: add one that switches it off and is not optional")
	}
	b.setFallback(s, s.fallback, found)
}
