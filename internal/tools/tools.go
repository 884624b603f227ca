// Package tools finds the outside programs that the lab and the build need, and installs the missing ones.
// It imports only the standard library, so that it builds quickly from a cold cache.
package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Forbid names the variable that, if set, makes Path fail.
const Forbid = "NODEFENCE_NO_TOOLS"

// Path returns the absolute path of a program, installing it first if need be.
// The name of a Debian package in the catalog stands for its main program.
func Path(ctx context.Context, name string) (string, error) {
	if os.Getenv(Forbid) != "" {
		return "", fmt.Errorf("%s is set, as by make test-fast, and this needs %s: have the test itself use internal/tools or the lab", Forbid, name)
	}
	if pkg, program, ok := debianPackageOf(name); ok {
		return debianProgram(ctx, pkg, program)
	}
	bundle, ok := bundleOf(name)
	if !ok {
		return "", fmt.Errorf("unknown program %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return bundle.path(ctx, name)
}

// A bundle is a set of programs that are installed together.
type bundle struct {
	name     string // the folder in the cache; it holds the version, so a new pin installs afresh
	programs []string
	conda    []string
	debian   *unpacked // in place of conda's
	module   string    // or the Go module of the one program, as PATH@VERSION
	releases []release
}

// path turns to PATH only where the pinned program cannot be had, as without a network.
func (b bundle) path(ctx context.Context, program string) (string, error) {
	pinned, err := b.pinned(ctx, program)
	if err == nil || ctx.Err() != nil {
		return pinned, err
	}
	other, missing := exec.LookPath(program)
	if missing != nil {
		return "", fmt.Errorf("cannot install %s; put it on PATH yourself: %w", program, err)
	}
	fmt.Fprintf(os.Stderr, "using %s, as %s cannot be installed: %v\n", other, b.name, err)
	return filepath.Abs(other)
}

func (b bundle) pinned(ctx context.Context, program string) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, b.name)
	path := filepath.Join(prefix, "bin", program)
	marker := filepath.Join(prefix, ".complete")
	installed := func() bool { return exists(marker) && exists(path) }
	if installed() {
		return path, nil
	}
	unlock, err := Lock(ctx, prefix+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if installed() {
		return path, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s in %s\n", b.name, cache)
	if err := b.install(ctx, prefix); err != nil {
		return "", err
	}
	return path, os.WriteFile(marker, nil, 0o600)
}

// install tries conda-forge, Debian or the Go module, then the official releases.
func (b bundle) install(ctx context.Context, prefix string) error {
	var failures []error
	packaged := b.installFromConda
	if b.debian != nil {
		packaged = b.debian.unpack
	} else if b.module != "" {
		packaged = b.buildFromModule
	}
	for _, source := range []func(context.Context, string) error{packaged, b.installFromReleases} {
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		err := source(ctx, prefix)
		if err == nil {
			err = b.verify(prefix)
		}
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(append(failures, os.RemoveAll(prefix))...)
}

func (b bundle) verify(prefix string) error {
	for _, program := range b.programs {
		if !exists(filepath.Join(prefix, "bin", program)) {
			return fmt.Errorf("%s holds no program %s", b.name, program)
		}
	}
	return nil
}

func (b bundle) installFromConda(ctx context.Context, prefix string) error {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(tool); err == nil {
			args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
			return run(ctx, append(append([]string{path}, args...), b.conda...)...)
		}
	}
	return errors.New("micromamba, mamba and conda are not on PATH")
}

// buildFromModule makes a module of its own, as go install refuses one that has replace directives.
func (b bundle) buildFromModule(ctx context.Context, prefix string) error {
	if err := os.MkdirAll(prefix, 0o750); err != nil {
		return err
	}
	path, _, _ := strings.Cut(b.module, "@")
	// Our own flags, such as -race, are not for this program.
	goThere := []string{"env", "GOFLAGS=-buildvcs=false", "GOWORK=off", "CGO_ENABLED=0", "go", "-C", prefix}
	for _, args := range [][]string{{"mod", "init", "pinned"}, {"get", b.module}, {"build", "-o", "bin/" + b.programs[0], path}} {
		if err := run(ctx, slices.Concat(goThere, args)...); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, argv ...string) error {
	if output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, output)
	}
	return nil
}

func cacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a folder to install programs in: %w", err)
	}
	dir := filepath.Join(base, "nodefence")
	return dir, os.MkdirAll(dir, 0o750)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
