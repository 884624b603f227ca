//go:build dist

// Package dist_test tries what users get: it works on a clone of the last commit, outside the checkout.
package dist_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/deploy/packaging/command"
)

const version = "v0.1.0-test"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns what a command printed. env is added to ours.
func run(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := command.Output(cmd)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, ".", nil, "git", "clone", "--quiet", "../..", dir)
	return dir
}
