package dist

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nodefence/nodefence/deploy/packaging/command"
)

// ChartFile is the name of the packaged chart.
func (o Options) ChartFile() string { return "nodefence-" + o.bareVersion() + ".tgz" }

func (o Options) chart(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp("", "chart")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	chart := filepath.Join(dir, "nodefence")
	// The CRDs are behind a link.
	if _, err := command.Output(exec.CommandContext(ctx, "cp", "-RL", filepath.Join(o.Root, "deploy/chart"), chart)); err != nil {
		return nil, err
	}
	if err := setRegistry(filepath.Join(chart, "values.yaml"), o.Registry); err != nil {
		return nil, err
	}
	if _, err := command.Helm(ctx, "package", chart, "--version", o.bareVersion(), "--app-version", o.Version, "--destination", dir); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, o.ChartFile()))
}

// setRegistry edits the text, so that helm show values still has the comments.
func setRegistry(path, registry string) error {
	values, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	const line = "\n  registry: %q\n"
	unset := fmt.Appendf(nil, line, "")
	if bytes.Count(values, unset) != 1 {
		return fmt.Errorf("the chart's values.yaml must have the line %q once", bytes.TrimSpace(unset))
	}
	return os.WriteFile(path, bytes.Replace(values, unset, fmt.Appendf(nil, line, registry), 1), 0o644)
}
