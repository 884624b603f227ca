package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/pause"
	"github.com/nodefence/nodefence/internal/text"
)

type resumeOptions struct {
	scope   pauseScope
	consent console.Consent
}

func newResume(kube *cluster.Connection) *cobra.Command {
	var o resumeOptions
	cmd := &cobra.Command{
		Use:   "resume [NODE... | -l SELECTOR]",
		Short: "Lift a pause",
		Long: `Lift the pause of the whole cluster, or of some nodes. Lifting the one leaves
the other.

It lists the fences that the pause blocks, and those of the nodes that are not
Ready. On a terminal it then asks. A script is not asked, so that it never
leaves a cluster unfenced.

It exits 1 if the cluster's config still pauses it, by paused=true or an error.`,
		Example: `  kubectl nodefence resume
  kubectl nodefence resume node1
  kubectl nodefence resume -l rack=r7`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, kube, args) },
	}
	o.consent.AddFlag(cmd)
	o.scope.addTo(cmd, kube)
	return cmd
}

func (o *resumeOptions) run(cmd *cobra.Command, kube *cluster.Connection, args []string) error {
	ctx, p := cmd.Context(), console.NewPage(cmd.OutOrStdout())
	targets, err := o.scope.find(ctx, kube, args)
	if err != nil {
		return err
	}
	_, now, _ := cluster.UserAndTime(ctx, targets[0].client)
	holds := func(t *pauseTarget) bool { return pause.Holds(t.object.GetAnnotations(), now) }
	paused := lists.Only(targets, holds)
	if showBlocked(console.NewPage(cmd.ErrOrStderr()), paused) && console.CanAsk(cmd) {
		if err := o.consent.Ask(cmd); err != nil {
			return err
		}
	}
	var lifted []string
	var failures []error
	for _, t := range targets {
		if _, annotated := pause.Note(t.object.GetAnnotations()); !annotated {
			continue
		}
		// The annotation of a pause that has run out goes too.
		if err := t.annotate(ctx, nil); err != nil {
			failures = append(failures, err)
		} else if slices.Contains(paused, t) {
			lifted = append(lifted, t.name)
		}
	}
	if len(lifted) > 0 {
		p.Textf("Lifted the pause on %s.", strings.Join(lifted, ", "))
	} else if len(paused) == 0 {
		p.Textf("There is no pause to lift on %s.", text.Some(lists.Map(targets, func(t *pauseTarget) string { return t.name }), 10))
	}
	return cmp.Or(errors.Join(failures...), targets[0].stillPaused(ctx, p))
}

// showBlocked lists the fences that would go on or begin, and reports whether there are any.
func showBlocked(p console.Page, targets []*pauseTarget) bool {
	var blocked []*api.NodeFence
	for _, t := range targets {
		blocked = append(blocked, lists.Only(t.fences, func(f *api.NodeFence) bool { return f.Status.Reason == api.ReasonPaused })...)
	}
	if len(blocked) > 0 {
		p.In(p.Bold).Textf("This lets %s go on:", text.Count(len(blocked), "fence"))
	}
	for _, f := range blocked {
		line := f.Spec.NodeName
		if step := fence.Of(f).StepAtHand(); step != nil {
			line += fmt.Sprintf(", from the step %s (%s)", step.Name, incident.Does(nil, step.PlannedStep))
		}
		p.Hang("  ", line)
	}
	down := lists.Only(targets, func(t *pauseTarget) bool {
		node, ok := t.object.(*corev1.Node)
		return ok && len(t.fences) == 0 && !facts.NewNode(node, nil).Ready
	})
	if len(down) > 0 {
		p.In(p.Bold).Textf("Not Ready, and so may be fenced at once: %s", text.Some(lists.Map(down, func(t *pauseTarget) string { return t.name }), shortList))
	}
	return len(blocked)+len(down) > 0
}

// stillPaused tells of a pause that this command does not lift.
func (t *pauseTarget) stillPaused(ctx context.Context, p console.Page) error {
	if cm, ok := t.object.(*corev1.ConfigMap); ok {
		if why := survey.PausedByContent(cm); why != "" {
			return errors.New(why)
		}
		return nil
	}
	if cm := clusterConfig(t.kube); t.client.Get(ctx, client.ObjectKeyFromObject(cm), cm) == nil {
		if pause.Holds(cm.Annotations, time.Now()) || survey.PausedByContent(cm) != "" {
			p.Warnf("the whole cluster is still paused: see %s", t.kube.Command("status"))
		}
	}
	return nil
}
