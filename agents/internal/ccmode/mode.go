package ccmode

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/sdk"
)

const (
	modeLabel  = "nvidia.com/cc.mode"
	stateLabel = "nvidia.com/cc.mode.state"
	readyLabel = "nvidia.com/cc.ready.state"
	failed     = "failed"

	// cc-manager may itself wait five minutes for each of five components before it resets the GPUs.
	defaultModeWait = 30 * time.Minute
)

var modes = []string{"on", "off", "devtools", "ppcie"}

type setState struct{ state string }

func newSetState(req sdk.Request) (change, error) {
	state := strings.TrimSpace(req.Params.String("state"))
	if lower := strings.ToLower(state); lower == failed || slices.Contains(modes, lower) {
		state = lower
	}
	if unfitForLabel(state) {
		return nil, fatalf(`set-state needs the parameter "state": write a label's value, such as %s or %s`, strings.Join(modes, ", "), failed)
	}
	return setState{state}, nil
}

func (s setState) ready() string {
	switch s.state {
	case "on", "ppcie":
		return "true"
	case "off":
		return "false"
	}
	return ""
}

func (s setState) edit(node *corev1.Node) error {
	metav1.SetMetaDataLabel(&node.ObjectMeta, stateLabel, s.state)
	metav1.SetMetaDataLabel(&node.ObjectMeta, readyLabel, s.ready())
	return nil
}

func (s setState) await(context.Context, *cluster.Client) (string, error) {
	return fmt.Sprintf("%s is %q and %s is %q", stateLabel, s.state, readyLabel, s.ready()), nil
}

type setMode struct {
	req  sdk.Request
	mode string
	// state is what the cc-manager reports, as of the edit.
	state string
}

func newSetMode(req sdk.Request) (change, error) {
	if !req.Params.Has("mode") {
		return nil, fatalf(`set-mode needs the parameter "mode": write one of %s`, strings.Join(modes, ", "))
	}
	return &setMode{req: req, mode: req.Params.String("mode")}, nil
}

func (s *setMode) edit(node *corev1.Node) error {
	asked, state := node.Labels[modeLabel], node.Labels[stateLabel]
	// cc-manager has no "in progress" state, so an old report that would pass for its answer goes in the same write.
	if asked != s.mode && (state == failed || state == s.mode && asked != "") {
		delete(node.Labels, stateLabel)
	}
	metav1.SetMetaDataLabel(&node.ObjectMeta, modeLabel, s.mode)
	s.state = node.Labels[stateLabel]
	return nil
}

func (s *setMode) await(context.Context, *cluster.Client) (string, error) {
	node, limit := s.req.Node.Name, defaultModeWait
	if s.req.Params.Has("wait") {
		limit = s.req.Params.Duration("wait")
	}
	switch {
	case s.state == s.mode:
		return fmt.Sprintf("%s is in mode %s", node, s.mode), nil
	case s.state == failed:
		return "", fatalf("the cc-manager on %s failed to set mode %s: read its pod's log, then delete the pod to make it try again, and retry once the state is no longer failed", node, s.mode)
	case s.req.Waited >= limit:
		return "", fatalf("%s is not in mode %s after %s (%s is %q): check that a cc-manager runs on it, or raise wait", node, s.mode, limit, stateLabel, s.state)
	}
	return "", sdk.NotYet("waiting for the cc-manager on %s to set mode %s (%s is %q)", node, s.mode, stateLabel, s.state)
}
