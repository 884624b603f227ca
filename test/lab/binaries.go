package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nodefence/nodefence/internal/tools"
)

var (
	buildProduct = sync.OnceValues(func() (string, error) { return Build("./controller/cmd/...", "./agents/cmd/...") })
	buildKeeper  = sync.OnceValues(func() (string, error) { return Build("./test/cmd/" + KeeperStandIn) })
	buildWriter  = sync.OnceValues(func() (string, error) { return Build("./test/cmd/writer") })
)

// Binaries returns the folder of nodefence's programs, and builds them on first use unless Options.Binaries is set.
func (l *Lab) Binaries() (string, error) { return l.binariesOr(buildProduct) }

// binariesOr gives an absolute path, since pods run in folders of their own.
func (l *Lab) binariesOr(build func() (string, error)) (string, error) {
	if l.options.Binaries != "" {
		return filepath.Abs(l.options.Binaries)
	}
	return build()
}

// Checkout returns the root of the checkout that the working directory is in.
func Checkout() (string, error) {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout with `go env GOMOD`: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil {
		return "", fmt.Errorf("the lab builds its programs, so it must run inside the checkout: %w", err)
	}
	return root, nil
}

// Build compiles main packages, named from the root of the checkout, into its bin folder, and returns that folder.
// Test processes that build at the same time take turns.
func Build(packages ...string) (string, error) {
	ctx := context.Background()
	root, err := Checkout()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(root, "bin")
	if err := os.MkdirAll(bin, 0o750); err != nil {
		return "", err
	}
	unlock, err := tools.Lock(ctx, filepath.Join(bin, ".lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	// Without a version stamp, a program is relinked only when its code changes, not at every commit.
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-buildvcs=false", "-o", bin + "/"}, packages...)...)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", strings.Join(packages, " "), err, output)
	}
	return bin, nil
}
