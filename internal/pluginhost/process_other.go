//go:build !linux

package pluginhost

import (
	"os"
	"os/exec"
)

// Executors run on Linux only. Elsewhere a plugin is started by an author at a terminal.
func isolate(*exec.Cmd) {}

func killGroup(p *os.Process) { _ = p.Kill() }
