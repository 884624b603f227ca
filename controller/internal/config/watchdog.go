package config

import (
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

// readWatchdog works out how to arm the node, which the controller must know long before any Job runs.
func (s *step) readWatchdog(r params.Resolved, hasMethods bool, problems *Problems) {
	if s.on == nil || s.stage != api.StageFence {
		problems.fail(s.at, "a watchdog resets a machine, and can neither keep it off nor switch it on: make %s a power step with the action reboot", text.Quote(s.name))
	}
	profile, accept := r.Values[keeperapi.ProfileParam], r.Values[keeperapi.AcceptInferredParam]
	switch {
	case profile.Pending || accept.Pending:
		problems.fail(s.at, "a node is armed before any fence, so the parameters of %s cannot be in paramsFrom: write them in params, or in the method", text.Quote(s.name))
	case profile.Text == "" && hasMethods && len(s.source.Secrets) > 0: // without any Secret, checkParams has said so
		problems.fail(s.at, "%s needs a %s, which is fast, standard or patient: write it in params or in the method, and not in a Secret",
			text.Quote(s.name), keeperapi.ProfileParam)
	}
	if bound, err := s.known.Spec.Bind(map[string]string{keeperapi.ProfileParam: profile.Text, keeperapi.AcceptInferredParam: accept.Text}); err == nil {
		s.arm = &keeperapi.Request{Profile: bound.String(keeperapi.ProfileParam), AcceptInferred: bound.Bool(keeperapi.AcceptInferredParam)}
	}
}
