package command

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
)

func newWhy(kube *cluster.Connection) *cobra.Command {
	var format console.Format
	cmd := &cobra.Command{
		Use:   "why NODE",
		Short: "Say why a node is, or is not, being fenced",
		Long: `Say why a node is, or is not, being fenced: no config, a config in the wrong
namespace, a broken one, a trigger that is false, a guard, or no controller. It
ends with the command that moves things on, and changes nothing.

A Lease's age is the node's own timestamp against this machine's clock. The
controller times silence itself, so it may disagree if a clock is wrong.

It exits 0 whatever the answer, and 1 if there is no such node.`,
		Example: `  kubectl nodefence why node1
  kubectl nodefence why node1 -o json`,
		Args:              cluster.OneNode,
		ValidArgsFunction: kube.CompleteOneNode,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := survey.Take(cmd.Context(), kube)
			if err != nil {
				return err
			}
			answer, err := ask(cmd.Context(), s, args[0])
			if err != nil {
				return err
			}
			err = format.Print(cmd, answer, func(w io.Writer) { answer.print(console.NewPage(w), s.Now) })
			if err == nil && answer.Verdict == NoSuchNode {
				return console.ErrReported
			}
			return err
		},
	}
	format.AddFlag(cmd)
	return cmd
}
