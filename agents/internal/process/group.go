package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// leaderName is the name under which this program runs again as a group's leader. An image need not have a shell.
const leaderName = "nodefence-group-leader"

// This is not left to main, so that a leader starts none of the libraries, and a test's binary can be one too.
func init() {
	if len(os.Args) == 1 && os.Args[0] == leaderName {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
		os.Exit(1)
	}
}

// A group is a process group whose leader kills it when this process ends, however that happens. A parent-death
// signal would reach the program, but not the ipmitool or curl that it started.
type group struct{ leader *exec.Cmd }

func startGroup(ctx context.Context) (group, error) {
	self, err := os.Executable()
	if err != nil {
		return group{}, err
	}
	leader := exec.CommandContext(context.WithoutCancel(ctx), self)
	leader.Args, leader.SysProcAttr = []string{leaderName}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return group{}, err
	}
	return group{leader}, leader.Start()
}

func (g group) kill() error { return syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL) }

func (g group) end() {
	_ = g.kill()
	_ = g.leader.Wait()
}
