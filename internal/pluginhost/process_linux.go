package pluginhost

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate makes the plugin die with us, and lets us kill its children with it.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
