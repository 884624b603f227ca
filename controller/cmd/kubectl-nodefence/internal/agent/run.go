package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/internal/pluginhost"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// harms says what the effects that need a yes do.
var harms = map[sdk.Effect]string{
	sdk.Disrupt: "disrupts the node or its workloads",
	sdk.Stop:    "switches the machine off",
	sdk.Release: "releases the node's workloads, here without proof that it has stopped",
}

type runOptions struct {
	target
	check bool
}

func newRun() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run PLUGIN ACTION",
		Short: "Try one action on a device",
		Long: `Try one action on a device, once, with none of nodefence's guards.

An action that stops, disrupts or releases asks first; without a terminal it
needs --yes.`,
		Example: `  # Only probe
  kubectl nodefence agent run ./agent off --check \
    -p url=http://strip.example -p outlet=1 --param-env password=STRIP_PASSWORD

  # Switch off, from a script
  kubectl nodefence agent run ./agent off --yes -o json \
    -p url=http://strip.example -p outlet=1 --param-file password=password.txt

  # Read a BMC through a ClusterLabs program that is installed here
  kubectl nodefence agent run nodefence-agents status --agent fence_ipmilan \
    -p ip=bmc1 -p lanplus=true -p username=fencer --param-env password=BMC_PW`,
		Args: needs("PLUGIN", "ACTION"),
		RunE: o.run,
	}
	o.addFlags(cmd)
	cmd.Flags().BoolVar(&o.check, "check", false, "only probe: call Check in place of Run")
	return cmd
}

func (o *runOptions) run(cmd *cobra.Command, args []string) error {
	notes := &notes{to: cmd.ErrOrStderr()}
	plugin, spec, _, err := launch(cmd, args, o.agent, notes)
	if err != nil {
		return err
	}
	defer plugin.Close()
	action, err := findAction(spec, args[1])
	if err != nil {
		return err
	}
	params, err := o.params(spec, notes)
	if err != nil {
		return err
	}
	if harm, harmful := harms[action.Effect]; harmful && !o.check {
		if err := o.confirm(cmd, fmt.Sprintf("The action %q of %s %s.", action.Name, spec.Name, harm), spec, params); err != nil {
			return err
		}
	}
	result, err := o.call(cmd.Context(), plugin, action, pluginhost.Call{
		Agent: spec.Name, Action: action.Name, Node: o.node, Fence: "agent-run", Reason: "kubectl nodefence agent run",
		Params: params, Progress: notes.print,
	})
	plugin.Close() // so that all it printed comes before the result
	if err != nil {
		return err
	}
	report := reportOf(result)
	return o.format.Print(cmd, report, report.print)
}

func findAction(spec sdk.Spec, name string) (sdk.Action, error) {
	action, ok := spec.Action(name)
	if ok {
		return action, nil
	}
	names := lists.Map(spec.Actions, func(a sdk.Action) string { return a.Name })
	if name == "reboot" && slices.Contains(names, "off") && slices.Contains(names, "on") {
		return action, console.Usagef("a reboot is two actions: run off, then on")
	}
	return action, console.Usagef("%s has no action %q%s; it has %s", spec.Name, name, text.Suggest(name, names), strings.Join(names, ", "))
}

// call asks again after each NotYet, as an executor does, and never retries a failure.
func (o *runOptions) call(ctx context.Context, plugin *pluginhost.Plugin, action sdk.Action, call pluginhost.Call) (sdk.Result, error) {
	began, timeout := time.Now(), cmp.Or(o.timeout, action.Timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method := plugin.Check
	if !o.check {
		method = plugin.Run
	}
	if !o.check && action.Effect != sdk.Observe {
		call.Proceed = func(ctx context.Context) (time.Duration, error) { return timeout - time.Since(began), ctx.Err() }
	}
	result, err := method(ctx, call)
	for sdk.IsNotYet(err) && ctx.Err() == nil {
		call.Progress(err.Error())
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
			changed := result.Changed
			call.Waited = time.Since(began)
			result, err = method(ctx, call)
			result.Changed = result.Changed || changed
		}
	}
	switch {
	case err == nil && !o.check && action.Effect == sdk.Stop && action.Proves && result.Observed != sdk.Stopped:
		return result, fmt.Errorf("%s ended with the machine %s, which is not proof that it has stopped", action.Name, result.Observed)
	case err == nil:
		return result, nil
	case sdk.IsFatal(err):
		return result, fmt.Errorf("%w\nThis is fatal: nodefence would not try again.", err) //nolint:staticcheck // two sentences for a person
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return result, fmt.Errorf("%s did not end within %s (see --timeout):\n%w", action.Name, timeout, err)
	}
	return result, err
}

// RunReport is the output of `agent run -o`.
type RunReport struct {
	Observed string `json:"observed"`
	Verified bool   `json:"verified"`
	Inferred bool   `json:"inferred"`
	// MayHaveMoved is missing if false.
	MayHaveMoved bool              `json:"mayHaveMoved,omitempty"`
	Changed      bool              `json:"changed"`
	Message      string            `json:"message,omitempty"`
	Outputs      map[string]string `json:"outputs,omitempty"`
	UndoAfter    string            `json:"undoAfter,omitempty"`
}

func reportOf(r sdk.Result) RunReport {
	report := RunReport{
		Observed: r.Observed.String(), Verified: r.Verified, Inferred: r.Inferred, MayHaveMoved: r.MayHaveMoved,
		Changed: r.Changed, Message: r.Message, Outputs: r.Outputs,
	}
	if r.UndoAfter > 0 {
		report.UndoAfter = r.UndoAfter.String()
	}
	return report
}

func (r RunReport) print(w io.Writer) {
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintln(w, wrap(fmt.Sprintf("%-10s", label), strings.Repeat(" ", 10), value))
		}
	}
	if r.Inferred {
		r.Observed += ", inferred"
	}
	if r.MayHaveMoved {
		r.Observed += ", may have moved"
	}
	if r.Verified {
		r.Observed += ", identity verified"
	}
	row("Observed:", r.Observed)
	row("Changed:", map[bool]string{true: "yes", false: "no"}[r.Changed])
	row("Message:", r.Message)
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		row("Output:", name+"="+r.Outputs[name])
	}
	row("Undo in:", r.UndoAfter)
}
