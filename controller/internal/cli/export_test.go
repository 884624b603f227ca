package cli

import (
	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/internal/cli/cluster"
)

// NewRoot returns the commands as Run has them, with those that cobra adds.
func NewRoot() *cobra.Command {
	root := newRoot(cluster.NewConnection())
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}
