// Command nodefence-executor runs the attempts of its Job.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/nodefence/nodefence/controller/internal/executor"
	"github.com/nodefence/nodefence/internal/version"
	"github.com/nodefence/nodefence/sdk/kube"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "nodefence-executor:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 1 && (args[0] == "--version" || args[0] == "-version"):
		fmt.Println("nodefence-executor", version.String())
		return nil
	case len(args) >= 2 && args[0] == "install":
		return install(args[1], args[2:])
	case len(args) < 2 || args[0] != "run":
		return errors.New("the controller starts this program in its Jobs, as `run ATTEMPT...` or `install DIR [PLUGIN]`")
	}
	config, err := kube.Config()
	if err != nil {
		return err
	}
	config.UserAgent = "nodefence-executor/" + version.String()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	o := executor.Options{
		Config: config, Attempts: args[1:], Namespace: os.Getenv("POD_NAMESPACE"), Pod: os.Getenv("POD_NAME"),
		Root: os.Getenv("NODEFENCE_ROOT"), Log: slog.New(slog.NewJSONHandler(os.Stderr, nil)),
	}
	return executor.Run(ctx, o)
}

// install copies this program, and plugins that lie beside it, into a volume, for a pod that runs the user's image.
func install(dir string, plugins []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	err = copyProgram(self, filepath.Join(dir, "nodefence-executor"))
	for _, name := range plugins {
		err = errors.Join(err, copyProgram(filepath.Join(filepath.Dir(self), name), filepath.Join(dir, name)))
	}
	return err
}

func copyProgram(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
