package conformance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/nodefence/nodefence/sdk"
)

// suite is one run of the checks. They share one pass through each action, so that a real machine is switched once.
type suite struct {
	Config
	agent    agent
	spec     sdk.Spec
	findings findings

	mu sync.Mutex
	// leaks says where secrets showed.
	leaks []string
}

func newSuite(ctx context.Context, c Config) (*suite, error) {
	agent, spec, err := open(ctx, c)
	if err != nil {
		return nil, err
	}
	s := &suite{Config: c, agent: agent, spec: spec, findings: findings{byCheck: map[Check]Finding{}}}
	s.Node.Name = cmp.Or(s.Node.Name, "conformance")
	s.Params, s.Divert, s.Outputs = s.byOwnNames(c.Params), s.byOwnNames(c.Divert), map[string]string{}
	maps.Copy(s.Outputs, c.Outputs)
	s.findings.redactor = s.findings.redactor.With(append(s.secrets(), wrongSecret)...)
	if err := s.validate(); err != nil {
		agent.close()
		return nil, err
	}
	return s, nil
}

// byOwnNames resolves aliases, so that one value can replace another.
func (s *suite) byOwnNames(params map[string]string) map[string]string {
	renamed := map[string]string{}
	for name, value := range params {
		p, _ := s.spec.Param(name)
		renamed[cmp.Or(p.Name, name)] = value
	}
	return renamed
}

func (s *suite) validate() error {
	for _, name := range s.Actions {
		if _, ok := s.spec.Action(name); !ok {
			return fmt.Errorf("%s has no action %q", s.spec.Name, name)
		}
	}
	for name := range s.Divert {
		if _, ok := s.spec.Param(name); !ok {
			return fmt.Errorf("%s has no parameter %q to divert", s.spec.Name, name)
		}
	}
	_, err := s.spec.Bind(s.Params)
	return err
}

func (s *suite) run(ctx context.Context) error {
	var looked bool
	for _, a := range s.spec.Actions {
		if !s.chosen(a) {
			continue
		}
		s.progress("checking %s", a.Name)
		var err error
		if a.Effect == sdk.Observe || !s.AllowChanges {
			err = s.onlyLook(ctx, a)
		} else {
			err = s.doAndUndo(ctx, a)
		}
		if err != nil {
			return err
		}
		if !looked {
			looked = true
			s.tryWrongSecrets(ctx, a)
		}
	}
	return nil
}

// chosen says whether the checks start from this action. An undo is checked after the action that it takes back.
func (s *suite) chosen(a sdk.Action) bool {
	wanted := func(name string) bool { return len(s.Actions) == 0 || slices.Contains(s.Actions, name) }
	undo, _ := s.undoOf(a)
	isUndo := slices.ContainsFunc(s.spec.Actions, func(other sdk.Action) bool {
		itsUndo, _ := s.undoOf(other)
		return itsUndo.Name == a.Name && other.Effect != sdk.Restore
	})
	return !isUndo && (wanted(a.Name) || wanted(undo.Name))
}

func (s *suite) undoOf(a sdk.Action) (sdk.Action, bool) {
	if a.Name == "off" && a.Undo == "" {
		return s.spec.Action("on")
	}
	return s.spec.Action(a.Undo)
}

func (s *suite) progress(format string, a ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, a...))
	}
}

func (s *suite) onlyLook(ctx context.Context, a sdk.Action) error {
	if a.Effect != sdk.Observe {
		const why = "changes are not allowed (AllowChanges, --allow-changes)"
		s.findings.notRun(why, Works, Idempotent, Refusal)
		if _, ok := s.undoOf(a); ok {
			s.findings.notRun(why, Undo)
		}
	} else if err := s.prepare(ctx, s.Prepare, a); err != nil {
		return err
	}
	if _, err := s.checkReadOnly(ctx, request{action: a}); err != nil {
		return err
	}
	if a.Effect == sdk.Observe {
		if _, err := s.checkReadOnly(ctx, request{action: a, run: true}); err != nil {
			return err
		}
	}
	return s.checkOutages(ctx, a)
}

func (s *suite) prepare(ctx context.Context, hook func(context.Context, string) error, a sdk.Action) error {
	if hook == nil || !s.AllowChanges {
		return nil
	}
	if err := hook(ctx, a.Name); err != nil {
		return fmt.Errorf("preparing for %s: %w", a.Name, err)
	}
	return nil
}

func (s *suite) doAndUndo(ctx context.Context, a sdk.Action) error {
	if err := s.prepare(ctx, s.Prepare, a); err != nil {
		return err
	}
	undo, hasUndo := s.undoOf(a)
	if hasUndo && a.Effect == sdk.Stop {
		if found := s.call(ctx, request{action: a}); found.err == nil && found.Observed == sdk.Stopped {
			s.mustRun(ctx, undo)
			defer s.mustRun(ctx, a)
		}
	}
	before, err := s.undoState(ctx, a)
	if err != nil {
		return err
	}
	done, err := s.checkAction(ctx, a)
	if err != nil || !hasUndo {
		return err
	}
	s.progress("checking %s", undo.Name)
	if err := s.prepare(ctx, s.PrepareUndo, a); err != nil {
		return err
	}
	between, err := s.undoState(ctx, a)
	if err != nil {
		return err
	}
	if _, err := s.checkAction(ctx, undo); err != nil {
		return err
	}
	after, err := s.undoState(ctx, a)
	if s.unchanged(Undo, before, after, fmt.Sprintf("%s did not put back what %s changed", undo.Name, a.Name)) && (!done || between == before) {
		s.findings.notRun(a.Name+" left nothing to undo", Undo)
	}
	return err
}

func (s *suite) mustRun(ctx context.Context, a sdk.Action) {
	if r := s.settle(ctx, a, true); r.err != nil {
		s.findings.fail(Works, "Run(%s) failed: %v", a.Name, r.err)
	}
}
