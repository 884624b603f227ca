//go:build linux

// Command nodefence-keeper runs on each node. It heartbeats to the witnesses and, if its node is armed, feeds the watchdog.
package main

import (
	"os"
	"strings"

	"github.com/nodefence/nodefence/internal/keeper"
	"github.com/nodefence/nodefence/internal/keeper/daemon"
	"github.com/nodefence/nodefence/internal/keeper/linux"
)

func main() { daemon.Main(thisMachine) }

func thisMachine(path string) (keeper.Device, string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return linux.Device(path), strings.TrimSpace(string(boot)), err
}
