package daemon

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/nodefence/nodefence/internal/keeper"
	"github.com/nodefence/nodefence/internal/redial"
	"github.com/nodefence/nodefence/internal/version"
	"github.com/nodefence/nodefence/sdk/kube"
)

const program = "nodefence-keeper"

// A Machine returns the watchdog at a path, and the ID of the boot that runs.
type Machine func(path string) (device keeper.Device, bootID string, err error)

// Main is the keeper's whole program. It asks the machine only if the command line names a watchdog.
func Main(machine Machine) {
	if err := runCommand(machine); err != nil {
		fmt.Fprintln(os.Stderr, program+":", err)
		os.Exit(1)
	}
}

func runCommand(machine Machine) (err error) {
	o := Options{Log: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	flag.StringVar(&o.Namespace, "namespace", "nodefence-system", "the controller's namespace")
	flag.StringVar(&o.Node, "node", "", "the `name` of this node (required)")
	flag.StringVar(&o.StateDir, "state-dir", "", "a `folder` that outlasts a restart, for the key and the list of witnesses")
	device := flag.String("watchdog-device", "", "the `path` of the watchdog, which is opened only if the node's plan uses it")
	printVersion := flag.Bool("version", false, "print the version and exit")
	switch flag.Parse(); {
	case *printVersion:
		fmt.Println(program, version.String())
		return nil
	case flag.NArg() > 0 || o.Node == "":
		return errors.New("give the node's name with --node, and no other argument: see --help")
	case *device == "":
		// Only a keeper that must disarm in time needs to leave a dead API server promptly. Thousands would ping it for nothing.
		redial.Leisurely()
	default:
		if o.Device, o.BootID, err = machine(*device); err != nil {
			return err
		}
	}
	if o.Config, err = kube.Config(); err != nil {
		return err
	}
	o.Config.UserAgent = program + "/" + version.String()
	// On a node with many cores, a thread for each would cost more than all the work.
	runtime.GOMAXPROCS(1)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return Run(ctx, o)
}
