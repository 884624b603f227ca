package conformance

import (
	"context"
	"slices"

	"github.com/nodefence/nodefence/sdk"
)

// wrongSecret has characters that each kind of quoting changes.
const wrongSecret = `wrong/Secret+4c1f&"e9`

func (s *suite) secrets() []string {
	var values []string
	for _, p := range s.spec.Params {
		if p.Secret && s.Params[p.Name] != "" {
			values = append(values, s.Params[p.Name])
		}
	}
	return values
}

// tryWrongSecrets draws out the error of a refused login, the likeliest place for a leak. It tries once, and only
// when told that the device may be changed, because devices lock accounts.
func (s *suite) tryWrongSecrets(ctx context.Context, a sdk.Action) {
	wrong := map[string]string{}
	for _, p := range s.spec.Params {
		if p.Secret && s.Params[p.Name] != "" && p.Check(wrongSecret) == nil {
			wrong[p.Name] = wrongSecret
		}
	}
	if len(wrong) > 0 && s.AllowChanges {
		s.call(ctx, request{action: a, params: wrong})
	}
}

// heard searches something that the agent said.
func (s *suite) heard(where, words string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.findings.redactor.Apply(words) != words && !slices.Contains(s.leaks, where) {
		s.leaks = append(s.leaks, where)
	}
}

func (s *suite) searchForSecrets() {
	if !slices.ContainsFunc(s.spec.Params, func(p sdk.Param) bool { return p.Secret }) {
		return
	}
	if len(s.secrets()) == 0 {
		s.findings.notRun("no secret parameter was given a value", Secrets)
		return
	}
	s.findings.pass(Secrets)
	if !s.AllowChanges {
		s.findings.add(Secrets, Passed, "no wrong login was tried")
	}
	if output, captured := s.agent.printed(); captured {
		s.heard("what the plugin printed", output)
	} else {
		s.findings.add(Secrets, Passed, "what the agent prints is searched only when it runs as a plugin (Command)")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, where := range s.leaks {
		s.findings.fail(Secrets, "a secret parameter's value is in %s", where)
	}
}
