// Command lab runs a cluster with nodefence on this machine, to break nodes in and watch what follows.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/internal/version"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/writes"
)

func main() {
	// The client libraries would report every broken watch, and the lab breaks them on purpose.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "lab",
		Short:        "Run a real control plane with nodefence, simulated nodes and simulated power devices",
		Version:      version.String(),
		SilenceUsage: true, SilenceErrors: true,
	}
	dir := new(labDir)
	root.PersistentFlags().StringVar((*string)(dir), "dir", ".lab", "the folder for the lab's kubeconfig and logs")
	root.AddCommand(
		upCommand(dir), downCommand(dir), configCommand(dir), powerCommand(dir), crashCommand(dir),
		nodeCommand(dir, "hang", "Freeze a node's machine, with its power on", "Control.Hang"),
		nodeCommand(dir, "cut", "Cut a node off from the API server, and leave it running", "Control.Cut"),
		nodeCommand(dir, "isolate", "Cut a node off from the API server and the witnesses, and leave it running", "Control.Isolate"),
		nodeCommand(dir, "wedge", "Make a node's runtime create no more containers, while the node stays Ready", "Control.Wedge"),
		nodeCommand(dir, "shutdown", "Shut a node down cleanly, and leave it off", "Control.ShutDown"),
		rebootCommand(dir), bmcCommand(dir),
		nodeCommand(dir, "restore", "Make a node well again", "Control.Restore"),
		imageCommand(dir), stripCommand(dir), demoCommand(dir), installCommand(), writeCommand(),
	)
	return root
}

func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install NAME...",
		Short: "Find or install programs, and print their paths",
		RunE: func(cmd *cobra.Command, names []string) error {
			return tools.PrintPaths(cmd.Context(), cmd.OutOrStdout(), names)
		},
	}
}

// writeCommand is the demo's workload, so that the demo needs no further program beside this one.
func writeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "write FILE NODE", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return writes.Append(cmd.Context(), args[0], args[1]) },
	}
}

// ownPrograms makes a lab use the programs that were built with this one.
func ownPrograms(options lab.Options) (lab.Options, error) {
	self, err := os.Executable()
	if err != nil {
		return options, err
	}
	options.Binaries, options.WriterCommand = filepath.Dir(self), []string{self, "write"}
	var needed []string
	if !options.NoController {
		needed = []string{lab.ControllerName, "nodefence-executor", "nodefence-agents"}
	}
	if options.Keepers {
		needed = append(needed, lab.KeeperStandIn)
	}
	for _, name := range needed {
		if _, err := os.Stat(filepath.Join(options.Binaries, name)); err != nil {
			return options, fmt.Errorf("%s is not in %s, beside this program: run `make build`", name, options.Binaries)
		}
	}
	return options, nil
}
