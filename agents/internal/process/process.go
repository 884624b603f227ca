// Package process runs an outside program, and sees to it that nothing which it started outlives the call.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Command is one run of a program.
type Command struct {
	Argv []string
	// Env is added to this process's environment.
	Env        []string
	Dir, Input string
}

// Output is what a run left: the end of each stream, and the exit code, which is -1 after a signal.
type Output struct {
	Stdout, Stderr string
	Code           int
	// Partial says that Stdout may not be all that was printed.
	Partial bool
}

// Run fails only if the program cannot start, or ctx ends.
func (c Command) Run(ctx context.Context) (Output, error) {
	group, err := startGroup(ctx)
	if err != nil {
		return Output{}, fmt.Errorf("starting a process group: %w", err)
	}
	defer group.end()
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env, cmd.Dir = strings.NewReader(c.Input), &stdout, &stderr, append(environment(), c.Env...), c.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.leader.Process.Pid}
	cmd.Cancel = group.kill
	cmd.WaitDelay = time.Second
	err = cmd.Run()
	out := Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(), Partial: stdout.partial()}
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.As(err, new(*exec.ExitError)) || errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	}
	return out, err
}

// environment leaves out proxies, and Pacemaker's variables, which lift the fence_* programs' timeouts.
func environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "PCMK_")
	}), "PYTHONUTF8=1", "PYTHONWARNINGS=ignore")
}
