// Command lab-keeper is nodefence-keeper on a simulated node: the same flags and the same daemon, with the node's boot ID
// and its simulated watchdog in place of this machine's.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/nodefence/nodefence/internal/keeper"
	"github.com/nodefence/nodefence/internal/keeper/daemon"
	"github.com/nodefence/nodefence/test/lab/watchdog"
)

func main() { daemon.Main(simulatedMachine) }

// simulatedMachine gives the node's watchdog, whatever the path.
func simulatedMachine(string) (keeper.Device, string, error) {
	client, err := watchdog.Dial(os.Getenv(watchdog.SocketVariable))
	if err != nil {
		return nil, "", fmt.Errorf("reaching the simulated watchdog, which only a pod of the lab has: %w", err)
	}
	return device{client}, os.Getenv(watchdog.BootIDVariable), nil
}

type device struct{ *watchdog.Client }

// Inspect stands in for reading /sys/class/watchdog.
func (d device) Inspect() (keeper.Model, error) {
	kind, err := d.Kind()
	switch kind {
	case watchdog.Absent:
		err = errors.New("the node has no watchdog device")
	case watchdog.NoWayOut:
		err = errors.New("the watchdog has nowayout, so it could never be stopped")
	case watchdog.Softdog:
		return keeper.Model{Name: "Software Watchdog", Inferred: true}, nil
	}
	return keeper.Model{Name: "lab_wdt"}, err
}
