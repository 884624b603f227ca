package command

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/internal/pause"
)

type pauseOptions struct {
	scope  pauseScope
	reason string
	length time.Duration
}

func newPause(kube *cluster.Connection) *cobra.Command {
	var o pauseOptions
	cmd := &cobra.Command{
		Use:   "pause [NODE... | -l SELECTOR]",
		Short: "Stop all fencing, or that of some nodes",
		Long: `Stop everything but probing, for the whole cluster or for some nodes. No step
starts, no workload is released and nothing is undone until resume, or until
the time given with --for has passed. A command that a device has already been
sent is not called back. This never asks, and never shortens a pause.

It sets the annotation nodefence.io/paused, which a GitOps sync leaves alone, on
each Node or on the ConfigMap fence-cluster-config. That holds your name, and
status shows it. -l pauses the nodes that match now, and none that come later.`,
		Example: `  kubectl nodefence pause --reason "switch upgrade"
  kubectl nodefence pause node1
  kubectl nodefence pause -l rack=r7 --for 2h --reason "new firmware"`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, kube, args) },
	}
	o.scope.addTo(cmd, kube)
	cmd.Flags().StringVar(&o.reason, "reason", "", "why, for whoever finds it paused")
	// Prometheus' durations have days, which status prints too.
	cmd.Flags().VarPF((*model.Duration)(&o.length), "for", "", "end by itself after this long, such as 30m or 2h").DefValue = "0"
	return cmd
}

func (o *pauseOptions) run(cmd *cobra.Command, kube *cluster.Connection, args []string) error {
	if cmd.Flags().Changed("for") && o.length < time.Second {
		return console.Usagef("--for must be a second or more, such as 30m or 2h")
	}
	ctx, p := cmd.Context(), console.NewPage(cmd.OutOrStdout())
	targets, err := o.scope.find(ctx, kube, args)
	if err != nil {
		return err
	}
	user, now, _ := cluster.UserAndTime(ctx, targets[0].client) // a name is not worth failing a pause for
	note := signed(o.reason, user, now)
	if o.length > 0 {
		note = pause.Until(note, now.Add(o.length))
	}
	var paused []string
	var failures []error
	for _, t := range targets {
		if t.outlasts(now, o.length) && (o.reason == "" || o.length > 0) {
			t.printKept(p, len(targets) > 1, o.length > 0)
		} else if err := t.annotate(ctx, &note); err != nil {
			failures = append(failures, err)
		} else {
			paused = append(paused, t.name)
		}
	}
	if len(paused) > 0 {
		p.Textf("Paused %s: %s", strings.Join(paused, ", "), note)
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	for _, t := range targets {
		for _, f := range t.fences {
			p.Hang("  ", fmt.Sprintf("%s stops where it is: %s", f.Name, incident.Summarize(f).State()))
		}
	}
	incident.PrintNext(p, []cluster.Next{kube.Next("To resume", append([]string{"resume"}, o.scope.words(args)...)...)})
	return nil
}

// signed is never "false", which would be no pause, and never ends as a pause with an end does.
func signed(reason, user string, now time.Time) string {
	signature := now.Format(time.RFC3339)
	if user != "" {
		signature = user + ", " + signature
	}
	if reason == "" {
		return signature
	}
	return fmt.Sprintf("%s (%s)", console.Clean(reason), signature)
}

// outlasts reports whether the target has a pause that lasts at least that long, where 0 is for ever.
func (t *pauseTarget) outlasts(now time.Time, length time.Duration) bool {
	end := pause.End(t.object.GetAnnotations())
	return pause.Holds(t.object.GetAnnotations(), now) && (end.IsZero() || length > 0 && !end.Before(now.Add(length)))
}

func (t *pauseTarget) printKept(p console.Page, named, longer bool) {
	lead := "Already paused"
	if named {
		lead = t.name + " is already paused"
	}
	if longer {
		lead += " for longer, which only resume shortens"
	}
	p.Textf("%s: %s", lead, t.object.GetAnnotations()[pause.Annotation])
}
