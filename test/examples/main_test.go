// Package examples_test runs each file of examples/ on a real control plane, and then the triggers and step features
// that no example shows.
package examples_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }

var must = labtest.Must

const folder = "../../examples"

// A story applies one example, and follows a failure through to the recovery.
type story struct {
	file, name string
	tell       func(*testing.T, *example)
}

var stories = []story{
	{"cc-mode-change.yaml", "rolls over the nodes one at a time", modeChangeRolls},
	{"cc-mode-change.yaml", "is cancelled halfway", modeChangeIsCancelled},
	{"san-then-power.yaml", "the port alone releases nothing", sanThenPower},
	{"bmc-and-pdus.yaml", "one feed alone releases nothing", bmcAndPDUs},
	{"bmc-then-person.yaml", "the BMC dies with its host", bmcThenPerson},
	{"vsphere-gpu-pool.yaml", "a host crashes", vSpherePool},
	{"ovirt.yaml", "a VM hangs", oVirt},
	{"libvirt-pool.yaml", "a VM hangs on the second host", libvirtPool},
	{"proxmox-pool.yaml", "a VM under HA hangs during its backup", proxmoxPool},
	{"smart-plug.yaml", "a node hangs", smartPlug},
	{"rejected-pods.yaml", "a node swallows pods", rejectedPods},
	{"failed-mount.yaml", "a module is missing", failedMount},
	{"ec2.yaml", "an instance hangs", ec2OnTheMock},
	{"minimal.yaml", "a node hangs", minimal},
	{"rack.yaml", "two of three nodes fail", rack},
	{"metal3.yaml", "a hold lasts", metal3HoldLasts},
	{"metal3.yaml", "without the step, the host is switched back on", metal3SwitchesOnWithoutTheStep},
	{"metal3.yaml", "a node hangs, and its host is reached by a kubeconfig", metal3ByKubeconfig},
	{"metal3.yaml", "the management cluster is away", metal3IsAway},
	{"daemon-lease.yaml", "the daemon stops", daemonLease},
	{"wedged-runtime.yaml", "two pods are wedged", wedgedRuntime},
	{"kernel-deadlock.yaml", "by the condition", deadlockCondition},
	{"kernel-deadlock.yaml", "by events", deadlockEvents},
	{"configmap-trigger.yaml", "by a stale Lease", configMapLease},
	{"configmap-trigger.yaml", "by an event", configMapEvent},
	{"cc-mode-change.yaml", "a request lacks its input", modeChangeLacksItsInput},
}

// armedStories each have a lab of their own, with watchdogs.
var armedStories = []story{
	{"bmc-and-watchdog.yaml", "the BMC dies with its host", bmcAndWatchdog},
	{"three-small-machines.yaml", "one is cut off with its witness", threeSmallMachines},
}

func TestExamples(t *testing.T) {
	t.Parallel()
	for _, s := range armedStories {
		s.run(t, func(t *testing.T) *labtest.Cluster { return labtest.Own(t, lab.Options{Watchdog: true}) })
	}
	for _, s := range stories {
		s.run(t, labtest.Shared)
	}
}

func (s story) run(t *testing.T, cluster func(*testing.T) *labtest.Cluster) {
	t.Run(s.file+"/"+s.name, func(t *testing.T) {
		e := &example{Cluster: cluster(t), t: t, text: read(t, folder, s.file)}
		if s.tell(t, e); !e.applied {
			t.Error("the example was never applied")
		}
	})
}

func TestEveryExampleIsRunAndListed(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.y*ml"))
	if must(t, err); len(paths) == 0 {
		t.Fatal("found no examples")
	}
	index := read(t, folder, "README.md")
	for _, path := range paths {
		file := filepath.Base(path)
		if !slices.ContainsFunc(slices.Concat(stories, armedStories), func(s story) bool { return s.file == file }) {
			t.Errorf("no story runs %s", file)
		}
		if !strings.Contains(index, "]("+file+")") {
			t.Errorf("README.md does not list %s", file)
		}
	}
}

func TestTheMinimalExampleOpensTheManual(t *testing.T) {
	_, block, _ := strings.Cut(read(t, "../../docs", "configuration.md"), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	lines := slices.Collect(strings.Lines(read(t, folder, "minimal.yaml")))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") })
	if got := strings.Join(lines, ""); got != block {
		t.Errorf("minimal.yaml holds\n%s\nand docs/configuration.md\n%s", got, block)
	}
}

func read(t *testing.T, dir, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	return string(text)
}
