// Package labtest lets parallel tests share a lab, fails them where the lab returns errors, and shows the fences and
// the controller's log of a test that failed.
package labtest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
)

// Quick holds the cluster settings of every test lab. They shorten the waits.
var Quick = []string{
	"lease_timeout=" + LeaseTimeout.String(), "grace_timeout=1", "recover_timeout=1s", "retry_backoff=100ms", "look_interval=2s", "command_margin=1s",
	"patience_silent=0", "patience_not_ready=0", "check_interval=0", "stuck_grace=1s", "giveup_retries=" + strconv.Itoa(Retries),
}

// LeaseTimeout is Quick's. The controller notices a stall of the lab only after 5 s, and a shorter one must not
// make every node look dead.
const LeaseTimeout = 7 * time.Second

// Retries is Quick's giveup_retries.
const Retries = 2

// Unguarded holds the settings that keep the failures of parallel tests from holding each other up.
var Unguarded = []string{"max_concurrent=100%", "storm_threshold=100%"}

// Unshared holds the controller's flags for a lab of parallel tests. One that froze a shared Job would stop the others' steps.
var Unshared = []string{"--share-jobs-after=0"}

// RunnerLabel is on the nodes that run the Jobs of a shared lab, and that no test makes fail.
const RunnerLabel = "lab.invalid/runner"

// A Cluster is a lab as one test sees it.
type Cluster struct {
	*lab.Lab
	t *testing.T
}

var shared struct {
	once sync.Once
	lab  *lab.Lab
	err  error
}

// places bounds the tests in the shared lab. They mostly wait, so more of them run at once than there are cores.
// The race detector makes each cost several times as much.
var places = make(chan struct{}, map[bool]int{false: 12, true: 6}[raceDetector()])

// Main is a package's TestMain. It lifts Go's own limit, so that the long tests with a lab of their own start first.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", "1000")
	code := m.Run()
	if shared.lab != nil {
		if err := findRaces(shared.lab); err != nil {
			fmt.Println(err)
			code = 1
		}
		shared.lab.Stop()
	}
	os.Exit(code)
}

// Shared runs the test in parallel with others, in the package's one lab. The test adds nodes of its own, and changes
// nothing that is the whole cluster's.
func Shared(t *testing.T) *Cluster {
	t.Helper()
	t.Parallel()
	places <- struct{}{}
	t.Cleanup(func() { <-places })
	return Alone(t)
}

// Alone is Shared for a test that observes the whole cluster: it ends before the parallel tests begin.
func Alone(t *testing.T) *Cluster {
	t.Helper()
	shared.once.Do(func() { shared.lab, shared.err = startShared(context.Background()) })
	Must(t, shared.err)
	return &Cluster{shared.lab, t}
}

func startShared(ctx context.Context) (*lab.Lab, error) {
	l, err := lab.Start(ctx, lab.Options{ControlPlane: controlplane.Options{SpareCPU: true}, ControllerFlags: Unshared})
	if err != nil {
		return nil, err
	}
	return l, addRunners(ctx, l, Quick)
}

// addRunners keeps the Jobs to nodes of their own, and lifts the guards.
func addRunners(ctx context.Context, l *lab.Lab, settings []string) error {
	nodes := lab.Numbered("runner", 2)
	for i := range nodes {
		nodes[i].Labels = map[string]string{RunnerLabel: ""}
	}
	if _, err := l.AddNodes(ctx, nodes...); err != nil {
		return err
	}
	if err := l.Apply(ctx, lab.JobsOn("runners", RunnerLabel)); err != nil {
		return err
	}
	return l.SetClusterConfig(ctx, slices.Concat(settings, Unguarded, []string{"pod_template=runners"})...)
}

// Own runs the test in parallel with others, in a lab of its own. That costs several CPU-seconds.
func Own(t *testing.T, options lab.Options, settings ...string) *Cluster {
	t.Helper()
	t.Parallel()
	l, err := lab.Start(t.Context(), options)
	Must(t, err)
	t.Cleanup(l.Stop)
	t.Cleanup(func() { Must(t, findRaces(l)) })
	c := &Cluster{l, t}
	c.Settings(settings...)
	return c
}

// Unhurried is Own with runners, and with the default of every wait, also of Kubernetes' own for a silent node.
func Unhurried(t *testing.T, options lab.Options) *Cluster {
	t.Helper()
	options.ControlPlane = controlplane.Options{SpareCPU: true, ControllerManagerFlags: []string{"--node-monitor-grace-period=50s"}}
	c := Own(t, options)
	Must(t, addRunners(t.Context(), c.Lab, nil))
	return c
}

// For returns the cluster as a subtest sees it.
func (c *Cluster) For(t *testing.T) *Cluster { return &Cluster{c.Lab, t} }

// Settings replaces the cluster's settings with Quick and these, which win.
func (c *Cluster) Settings(lines ...string) {
	c.t.Helper()
	Must(c.t, c.SetClusterConfig(c.t.Context(), lab.Override(Quick, lines)...))
}

// MustApply applies YAML documents.
func (c *Cluster) MustApply(manifests string) {
	c.t.Helper()
	Must(c.t, c.Apply(c.t.Context(), []byte(manifests)))
}

// Eventually waits until check returns nil.
func (c *Cluster) Eventually(what string, check func(context.Context) error) {
	c.t.Helper()
	Must(c.t, lab.Await(c.t.Context(), what, check))
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
