package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/text"
)

func newCancel(kube *cluster.Connection) *cobra.Command {
	var selector string
	cmd := finish(&cobra.Command{
		Use:   "cancel (NODE... | -l SELECTOR | --policy NAME)",
		Short: "Stop fences, or lift a hold",
		Long: `Stop the fences of these nodes, and lift their holds. Nothing harmful starts,
and what was done is undone once the node is well. A cancelled fence's trigger
is muted until it clears, so a dead node's workloads stay where they are.

A machine that a reboot has switched off is switched on again, unless it is in
maintenance or was confirmed off. To leave a held machine off, delete its
NodeFence instead. A node that is still down keeps its taint. A host that
Metal3 holds off is switched on even after a confirm.

--policy alone stops that plan on every node. A node with nothing to cancel is
no error. This never asks.`,
		Example: `  kubectl nodefence cancel node1
  kubectl nodefence cancel gpu1 gpu2 gpu3 --policy cc-mode-change`,
		Args: func(cmd *cobra.Command, args []string) error {
			if named := len(args) > 0; named && selector != "" || !named && strings.TrimSpace(selector) == "" && cmd.Flag("policy").Value.String() == "" {
				return errors.New("name the nodes, or else give -l or --policy")
			}
			return cluster.NodeNames(cmd, args)
		},
		ValidArgsFunction: kube.CompleteNodes,
	}, kube, func(ctx context.Context, s *steering, names []string) error { return cancel(ctx, s, names, selector) })
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "the nodes that have these labels")
	cmd.Flag("yes").Hidden = true // a script may pass it to every command
	return cmd
}

func cancel(ctx context.Context, s *steering, names []string, selector string) error {
	nodes, err := s.Select(names, selector)
	if err != nil {
		return err
	}
	var fences []*api.NodeFence
	var idle []string
	for _, n := range nodes {
		own := lists.Only(s.underWay(n.Name), func(f *api.NodeFence) bool { return fence.Of(f).TakesBack() == "" })
		if fences = append(fences, own...); len(own) == 0 {
			idle = append(idle, n.Name)
		}
	}
	if err := s.CheckPolicy(s.policy); err != nil && len(fences) == 0 {
		return err
	}
	// Those that wait their turn go first, or one of them would take the place that a cancelled fence frees.
	queued := func(f *api.NodeFence) bool {
		return !fence.Of(f).Any(func(s *fence.Step) bool { return s.StartedAt != nil })
	}
	order := slices.Concat(lists.Only(fences, queued), lists.Only(fences, func(f *api.NodeFence) bool { return !queued(f) }))
	var failures []error
	stop := s.signed(ctx, api.VerbCancel, "", func(spec *api.NodeFenceSpec) { spec.Cancel = true })
	for _, f := range order {
		failures = append(failures, incident.Amend(ctx, s.Client, f, stop))
	}
	if len(names) > 0 && len(idle) > 0 {
		s.out.Textf("Nothing to cancel on %s.", text.Some(idle, len(idle)))
	} else if len(fences) == 0 {
		s.out.Textf("Nothing to cancel.")
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return s.reportCancels(ctx, fences)
}

func (s *steering) reportCancels(ctx context.Context, fences []*api.NodeFence) error {
	end, unseen := time.Now().Add(answerTime), false
	for _, f := range fences {
		f, err := s.await(ctx, f, time.Until(end), anyway)
		if err != nil {
			return err
		}
		s.out.Textf("nodefence/%s cancelled", f.Name)
		if incident.Seen(f) {
			s.out.Hang("  ", f.Status.Message)
			if fence.Of(f).AtOn() && !fence.Of(f).Stalled() {
				s.out.Hang("  ", "What it switched off is being switched on again.")
			}
		} else {
			unseen = true
		}
	}
	if unseen {
		s.warnUnseen()
	}
	return nil
}
