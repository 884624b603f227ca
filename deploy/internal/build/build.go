// Package build compiles the programs of a release.
package build

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/deploy/packaging/tree"
)

// The programs.
const (
	Controller = "nodefence-controller"
	Executor   = "nodefence-executor"
	Keeper     = "nodefence-keeper"
	Agents     = "nodefence-agents"
	CLI        = "kubectl-nodefence"
)

var packages = map[string]string{
	Controller: "./controller/cmd/" + Controller,
	Executor:   "./controller/cmd/" + Executor,
	Keeper:     "./controller/cmd/" + Keeper,
	CLI:        "./controller/cmd/" + CLI,
	Agents:     "./agents/cmd/" + Agents,
}

// A Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

var platformPattern = regexp.MustCompile(`^(linux|darwin|windows)/([a-z0-9]+)$`)

// ParsePlatforms reads a list such as "linux/amd64 darwin/arm64".
func ParsePlatforms(list string) ([]Platform, error) {
	var platforms []Platform
	for _, word := range Words(list) {
		match := platformPattern.FindStringSubmatch(word)
		if match == nil {
			return nil, fmt.Errorf("%q is not a platform: write linux, darwin or windows and an architecture, such as linux/amd64", word)
		}
		platforms = append(platforms, Platform{match[1], match[2]})
	}
	if platforms == nil {
		return nil, fmt.Errorf("the list of platforms is empty: name one, such as linux/amd64")
	}
	return platforms, nil
}

// Words splits a list at spaces and commas, and drops repeats.
func Words(list string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(list, ",", " "))))
}

// What both a chart and an image tag accept: semantic versioning without a "+".
var versionPattern = regexp.MustCompile(`^v?(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$`)

// A Release is one version of a checkout.
type Release struct {
	Root, Version string
	// Compile returns a program's binary.
	Compile func(ctx context.Context, program string, platform Platform) ([]byte, error)
}

// New returns a release that is compiled with go build and those flags.
func New(root, version string, flags ...string) (Release, error) {
	if !versionPattern.MatchString(version) {
		return Release{}, fmt.Errorf("VERSION %q cannot name a chart and an image: write one such as v1.2.3 or v1.2.3-rc.1", version)
	}
	stamp := "-ldflags=-s -w -X github.com/nodefence/nodefence/internal/version.version=" + version
	return Release{root, version, func(ctx context.Context, program string, platform Platform) ([]byte, error) {
		fmt.Fprintf(os.Stderr, "compiling %s for %s/%s\n", program, platform.OS, platform.Arch)
		dir, err := os.MkdirTemp("", "build")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		out := filepath.Join(dir, program)
		build := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", out, stamp}, flags, []string{packages[program]})...)
		build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Arch)
		if _, err := command.Output(build); err != nil {
			return nil, err
		}
		return os.ReadFile(out)
	}}, nil
}

// Programs returns the binaries, under a folder such as "bin/".
func (r Release) Programs(ctx context.Context, folder string, platform Platform, programs ...string) (tree.Tree, error) {
	files := tree.Tree{}
	for _, program := range programs {
		binary, err := r.Compile(ctx, program, platform)
		if err != nil {
			return nil, err
		}
		files[folder+platform.FileName(program)] = tree.File{Content: binary, Executable: true}
	}
	return files, nil
}

// FileName is what a program's file is called on the platform.
func (p Platform) FileName(program string) string {
	if p.OS == "windows" {
		return program + ".exe"
	}
	return program
}

// License returns the licence, which goes into every image and archive.
func (r Release) License() (tree.File, error) {
	content, err := os.ReadFile(filepath.Join(r.Root, "LICENSE"))
	return tree.File{Content: content}, err
}
