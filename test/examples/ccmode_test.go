package examples_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/gpuoperator"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// A roll is a mode change that has been requested on three nodes.
type roll struct {
	*example
	// waiting holds the nodes whose turn has not come.
	waiting []*labtest.Node
}

func startRoll(t *testing.T, e *example, name string) *roll {
	e.replace("{name: cc-mode-change}", "{name: "+name+"}")
	e.replace(gpuNodes, gpuNodes+"-"+name)
	e.apply()
	must(t, gpuoperator.Install(t.Context(), e.Lab))
	r := &roll{example: e}
	for _, options := range lab.Numbered(name, 3) {
		options.Labels = gpuoperator.Labels()
		options.Labels[gpuNodes+"-"+name] = "true"
		r.waiting = append(r.waiting, e.AddWith(options))
	}
	for _, n := range r.waiting {
		r.awaitComponents(n, gpuoperator.Components)
		deploy(e.Cluster, n, 1)
		awaitPods(e.Cluster, n, 1, corev1.PodRunning)
	}
	for _, n := range r.waiting {
		request(t, e.Cluster, api.NodeFenceSpec{NodeName: n.Name(), PolicyName: name, Inputs: map[string]api.Value{"mode": "on"}})
	}
	return r
}

func (r *roll) awaitComponents(n *labtest.Node, want int) {
	r.t.Helper()
	r.Eventually("the operator's pods on "+n.Name(), func(ctx context.Context) error {
		pods, err := gpuoperator.Pods(ctx, r.Client, n.Name())
		if err == nil && len(pods) != want {
			err = fmt.Errorf("there are %d, want %d", len(pods), want)
		}
		return err
	})
}

// next waits for a node to be asked for its new mode, and checks that the others are held meanwhile.
func (r *roll) next() *labtest.Node {
	r.t.Helper()
	var i int
	r.Eventually("a node to be asked for its mode", func(context.Context) error {
		if i = slices.IndexFunc(r.waiting, func(n *labtest.Node) bool { return n.Now().Labels[gpuoperator.ModeLabel] == "on" }); i < 0 {
			return fmt.Errorf("none of %d is", len(r.waiting))
		}
		return nil
	})
	n := r.waiting[i]
	r.waiting = slices.Delete(r.waiting, i, i+1)
	wantCordoned(r.t, n)
	if running, err := podsOn(r.t.Context(), r.Cluster, n, corev1.PodRunning); err != nil || running > 0 {
		r.t.Errorf("%d pods run on %s as its mode changes: %v", running, n.Name(), err)
	}
	for _, other := range r.waiting {
		other.Fence("wait for its turn", func(f *api.NodeFence) bool { return f.Status.Reason == api.ReasonRepairs })
		other.WantUnmarked()
	}
	return n
}

// finish lets the node's cc-manager answer.
func (r *roll) finish(n *labtest.Node) *api.NodeFence {
	r.t.Helper()
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	go gpuoperator.CCManager{Client: r.Client, Node: n.Name()}.Run(ctx)
	f := n.Phase(api.PhaseRecovered)
	wantRan(r.t, f, "cordon", "pause", "mode", "undo/pause", "undo/cordon")
	r.wantPutBack(n, "on", "on")
	return f
}

func (r *roll) wantPutBack(n *labtest.Node, mode, state string) {
	r.t.Helper()
	want, got := gpuoperator.Labels(), n.Now().Labels
	want[gpuoperator.ModeLabel], want[gpuoperator.StateLabel] = mode, state
	maps.DeleteFunc(got, func(key, _ string) bool { return want[key] == "" })
	if !maps.Equal(got, want) {
		r.t.Errorf("%s has the labels %v, want %v", n.Name(), got, want)
	}
	n.WantUnmarked()
	r.awaitComponents(n, gpuoperator.Components)
}

func modeChangeRolls(t *testing.T, e *example) {
	r := startRoll(t, e, "cc-roll")
	var previous *api.NodeFence
	for len(r.waiting) > 0 {
		f := r.finish(r.next())
		if began := labtest.Step(t, f, "cordon").StartedAt; previous != nil && began.Before(previous.Status.EndedAt) {
			t.Errorf("%s began at %s, and %s ended at %s", f.Name, began, previous.Name, previous.Status.EndedAt)
		}
		previous = f
	}
}

func modeChangeLacksItsInput(t *testing.T, e *example) {
	e.replace(gpuNodes, gpuNodes+"-no-input")
	e.apply()
	n := e.AddWith(withLabel("no-input", gpuNodes+"-no-input", "true"))

	request(t, e.Cluster, api.NodeFenceSpec{NodeName: n.Name(), PolicyName: "cc-mode-change"})
	n.Says("step cordon", "no such key: mode")
	n.WantUnmarked()
}

func modeChangeIsCancelled(t *testing.T, e *example) {
	r := startRoll(t, e, "cc-cancel")
	r.finish(r.next())
	halfway := r.next()
	untouched := r.waiting[0]
	r.awaitComponents(halfway, 0)

	untouched.Edit(untouched.Phase(api.PhaseHeld), cancel)
	wantRan(t, untouched.Fence("end", ended))
	halfway.Edit(halfway.Phase(api.PhaseFencing), cancel)
	f := halfway.Fence("end", ended)

	if f.Status.Outcome != api.OutcomeCancelled || !strings.Contains(f.Status.Message, "mode had begun and has no undo") {
		t.Errorf("the outcome is %s: %s", f.Status.Outcome, f.Status.Message)
	}
	wantRan(t, f, "cordon", "pause", "undo/pause", "undo/cordon")
	r.wantPutBack(halfway, "on", "off")
	r.wantPutBack(untouched, "off", "off")
}
