package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// state is what the device looked like. If it could not be seen, unseen says why.
type state struct{ text, unseen string }

func (s *suite) state(ctx context.Context, a sdk.Action) (state, error) {
	if s.Snapshot != nil {
		return snapshot(ctx, s.Snapshot)
	}
	if slices.ContainsFunc(s.spec.Actions, func(a sdk.Action) bool { return a.Proves }) {
		if r := s.call(ctx, request{action: a}); r.err == nil && r.Observed != sdk.Unknown {
			return state{text: r.Observed.String()}, nil
		}
	}
	return state{unseen: "nothing shows the device's state (Snapshot, --snapshot)"}, nil
}

func (s *suite) undoState(ctx context.Context, a sdk.Action) (state, error) {
	if s.UndoSnapshot != nil {
		return snapshot(ctx, s.UndoSnapshot)
	}
	return s.state(ctx, a)
}

func snapshot(ctx context.Context, hook func(context.Context) (string, error)) (state, error) {
	text, err := hook(ctx)
	if err != nil {
		return state{unseen: "the snapshot failed"}, fmt.Errorf("taking a snapshot: %w", err)
	}
	return state{text: text}, nil
}

func (a state) differs(b state) bool { return a.unseen == "" && b.unseen == "" && a.text != b.text }

// unchanged records the check as passed if the states are the same, and otherwise why not.
func (s *suite) unchanged(c Check, before, after state, complaint string) bool {
	switch {
	case before.differs(after):
		s.findings.fail(c, "%s: %s", complaint, difference(s.findings.redactor.Apply(before.text), s.findings.redactor.Apply(after.text)))
	case before.unseen != "":
		s.findings.notRun(before.unseen, c)
	case after.unseen != "":
		s.findings.notRun(after.unseen, c)
	case s.Snapshot == nil:
		s.findings.add(c, Passed, "by the agent's own reading")
		return true
	default:
		s.findings.pass(c)
		return true
	}
	return false
}

// difference quotes the place where two snapshots part.
func difference(before, after string) string {
	const around = 60
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	from := max(same-around, strings.LastIndexByte(before[:same], '\n')+1)
	excerpt := func(s string) string { return strings.TrimSpace(s[from:min(len(s), same+around)]) }
	return fmt.Sprintf("%q became %q", excerpt(before), excerpt(after))
}
