package core

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/guard"
	"github.com/nodefence/nodefence/controller/internal/situation"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	nodeName       = "worker-1"
	clusterSize    = 6
	heartbeatEvery = 10 * time.Second
	// monitorGrace is the silence after which Kubernetes sets Ready to Unknown.
	monitorGrace = 50 * time.Second
)

var (
	epoch = time.Date(2027, 1, 15, 8, 0, 0, 0, time.UTC)
	cel   = expr.New()
)

// harness is one node and what surrounds it. Writes take effect at once, Jobs start at once, and probes are answered at
// once. A permitted step runs until an event ends it.
type harness struct {
	t      *testing.T
	now    time.Time
	in     Facts
	memory Memory
	wake   time.Time
	// decided sees each decision before it is written.
	decided func(Facts, Decision)

	policies []*api.FencePolicy
	settings string
	compiler *config.Compiler

	node                           *corev1.Node
	hung, unready, off, deviceDead bool
	heardAt, lastStorm             time.Time
	boots, serial, failing         int
	// keeper says that the node has one, which is heard until keeperLost, unless that is zero.
	keeper     bool
	keeperLost time.Time
	// deadAddress is that of the one device that does not answer.
	deadAddress api.Value
	// undoAfter is what an agent that succeeds asks for.
	undoAfter api.Duration
}

func newHarness(t *testing.T) *harness {
	h := &harness{t: t, now: epoch}
	h.in.Facts = situation.Facts{NodeName: nodeName, Nodes: clusterSize, Controller: "controller", Attempts: map[string]*attemptapi.FenceAttempt{}}
	h.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName, UID: "node-uid", Labels: map[string]string{}}}
	h.heartbeat()
	h.compile()
	return h
}

func (h *harness) Policies() []*api.FencePolicy   { return h.policies }
func (h *harness) FenceAgents() []*api.FenceAgent { return nil }

// ConfigMap turns the scheduled checks off, which would otherwise open every story.
func (h *harness) ConfigMap(name string) *corev1.ConfigMap {
	if name != config.ClusterConfigName {
		return nil
	}
	settings := h.settings
	if !strings.HasPrefix(settings, "check_interval=") {
		settings += "\ncheck_interval=0"
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{config.ConfigDataKey: settings}}
}

func (h *harness) compile() {
	h.compiler = config.New(h, cel)
	settings, problems := h.compiler.Settings()
	if len(problems.Errors()) > 0 {
		h.t.Fatal(problems.Errors().Summary())
	}
	h.in.Settings = settings
	h.readNode()
}

func (h *harness) readNode() {
	if h.node == nil {
		h.in.Node, h.in.Plans = nil, nil
		return
	}
	h.in.Node = facts.NewNode(h.node.DeepCopy(), h.in.Node)
	h.in.Plans = h.compiler.ForNode(h.in.Node).Plans
}

type world struct {
	*expr.Evaluator
	*config.Compiler
}

func (world) Revision(api.ParamSource) string { return "1" }

func (h *harness) world() world { return world{cel, h.compiler} }

func (h *harness) heartbeat() {
	h.heardAt, h.node.Status.NodeInfo.BootID = h.now, fmt.Sprint("boot-", h.boots)
	h.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if h.unready {
		h.node.Status.Conditions[0].Status = corev1.ConditionFalse
	}
}

// pass decides only when the facts change or a decision asked to be woken, so a forgotten timer shows.
func (h *harness) pass(length time.Duration) {
	for end := h.now.Add(length); h.now.Before(end); h.settle() {
		next := end
		for _, at := range []time.Time{h.wake, h.heardAt.Add(heartbeatEvery), h.heardAt.Add(h.in.Settings.LeaseTimeout), h.heardAt.Add(monitorGrace), h.keeperLost.Add(h.in.Settings.KeeperTimeout)} {
			if at.After(h.now) && at.Before(next) {
				next = at
			}
		}
		h.now = next
		switch silence := h.now.Sub(h.heardAt); {
		case h.node == nil:
		case !h.hung && silence >= heartbeatEvery:
			h.heartbeat()
		case silence >= monitorGrace && h.in.Node.Ready:
			h.node.Status.Conditions[0].Status = corev1.ConditionUnknown
			h.readNode()
		}
	}
}

func (h *harness) gather() Facts {
	in := h.in
	in.Fences, in.Attempts, in.Jobs = slices.Clone(in.Fences), maps.Clone(in.Attempts), map[string]situation.Job{}
	for name := range in.Attempts {
		in.Jobs[name] = situation.Job{Exists: true, Node: "worker-2"}
	}
	in.Cluster = guard.Cluster{Nodes: clusterSize, Unhealthy: h.failing}
	if h.node != nil {
		kubelet := facts.Liveness{Exists: true, HeardAt: h.heardAt, Silence: h.now.Sub(h.heardAt), Interval: heartbeatEvery}
		in.Heartbeat = facts.NewHeartbeat(facts.NodeHeartbeat(h.node), strconv.FormatInt(h.heardAt.UnixMicro(), 10))
		in.Leases = map[string]facts.Liveness{facts.KubeletLeases: kubelet}
		if h.keeper {
			in.Keeper = h.hearing().BorneOutBy(kubelet, in.Settings.KeeperTimeout)
		}
		if kubelet.Stale(in.Settings.LeaseTimeout) {
			in.FailedAt = h.heardAt
			in.Cluster.Unhealthy++
		}
	}
	if in.Cluster.Storming(in.Settings) {
		h.lastStorm = h.now
	}
	in.Cluster.LastStorm = h.lastStorm
	return in
}

func (h *harness) hearing() (k facts.Hearing) {
	k.HeardAt = cmp.Or(h.keeperLost, h.now)
	k.Silence = h.now.Sub(k.HeardAt)
	k.Silent = k.Silence >= h.in.Settings.KeeperTimeout
	k.Heard = !k.Silent
	return k
}

// settle decides until nothing is left to write.
func (h *harness) settle() {
	for range 50 {
		in := h.gather()
		d := h.decide(in)
		h.decided(in, d)
		if h.memory, h.wake = d.Memory, d.Wake; d.Empty() {
			return
		}
		h.write(d.Writes)
	}
	h.t.Fatalf("the decisions at %s never end", h.now.Sub(epoch))
}

// decide also holds Decide to leaving the stored fences alone: they are the cache's, and a decision may be thrown away.
func (h *harness) decide(in Facts) Decision {
	var before []*api.NodeFence
	for _, f := range in.Fences {
		before = append(before, f.DeepCopy())
	}
	d := Decide(in, h.world(), h.memory, h.now)
	for i, f := range in.Fences {
		if !reflect.DeepEqual(f, before[i]) {
			h.t.Fatalf("the decision at %s changed the stored fence %s", h.now.Sub(epoch), f.Name)
		}
	}
	return d
}

func (h *harness) write(w Writes) {
	for _, f := range w.Fences {
		h.store(f.Op, f.Fence.DeepCopy())
	}
	var refusal *guard.Refusal
	if h.in.Ledger, refusal = h.in.Ledger.Apply(w.Ledger); refusal != nil {
		h.t.Fatalf("the ledger refuses what was decided on it: %s", refusal.Message)
	}
	if w.Checks != nil {
		h.in.Checks = *w.Checks
	}
	for _, a := range w.Jobs.Attempts {
		h.in.Attempts[a.Name] = h.execute(a.DeepCopy())
	}
	for _, l := range w.Jobs.Launches {
		a := l.Attempt.DeepCopy()
		a.UID, a.CreationTimestamp, a.Status = h.newUID(), metav1.NewTime(h.now), attemptapi.Status{Executor: "executor", Keepalive: 1}
		h.in.Attempts[a.Name] = a
	}
	for _, a := range w.Jobs.Discards {
		delete(h.in.Attempts, a.Name)
	}
}

func (h *harness) newUID() types.UID {
	h.serial++
	return types.UID(fmt.Sprint("uid-", h.serial))
}

func (h *harness) store(op Op, f *api.NodeFence) {
	switch i := slices.IndexFunc(h.in.Fences, func(old *api.NodeFence) bool { return old.Name == f.Name }); op {
	case Create:
		f.UID, f.Generation, f.CreationTimestamp = h.newUID(), 1, metav1.NewTime(h.now)
		h.in.Fences = append(h.in.Fences, f)
	case Delete:
		h.in.Fences = slices.Delete(h.in.Fences, i, i+1)
	default:
		h.in.Fences[i] = f
	}
}

// execute is the executor's answer to a new spec.
func (h *harness) execute(a *attemptapi.FenceAttempt) *attemptapi.FenceAttempt {
	switch spec, status := a.Spec, &a.Status; {
	case spec.Dismissed && status.Claimed && status.Result == nil:
		status.Result = &attemptapi.Report{Outcome: api.AttemptAborted, Message: "told to stop"}
	case spec.Permit != nil && status.Result == nil:
		status.Claimed, status.Reading = true, nil
	case spec.Probe != nil:
		status.Reading = h.reading(spec.Task, *spec.Probe)
	}
	return a
}

func (h *harness) reading(task attemptapi.Task, asked attemptapi.Stamp) *attemptapi.Report {
	switch {
	case h.deviceDead || h.deadAddress != "" && task.Source.Params["address"] == h.deadAddress:
		return &attemptapi.Report{Asked: asked, Outcome: api.AttemptFailed, Message: "the device did not answer"}
	case h.off:
		return &attemptapi.Report{Asked: asked, Outcome: api.AttemptSucceeded, Observed: attemptapi.Stopped}
	}
	return &attemptapi.Report{Asked: asked, Outcome: api.AttemptSucceeded, Observed: attemptapi.Running}
}

// finish has the running Job of a step report. One that fails after acting has sent its command.
func (h *harness) finish(step string, succeeds, acts bool) {
	for name, a := range h.in.Attempts {
		task := a.Spec.Task
		if task.Step != step || !a.Status.Claimed || a.Status.Result != nil {
			continue
		}
		a = a.DeepCopy()
		asked := cmp.Or(a.Spec.Permit, &attemptapi.Permit{}).Issued
		a.Status.Acted = acts && !task.DryRun && task.Effect != api.EffectObserve
		result := &attemptapi.Report{Asked: asked, Outcome: api.AttemptFailed, Message: "the device did not answer"}
		// Metal3 takes its time, so the device does not show its steps at once.
		switch switches := (task.Effect == api.EffectStop || task.Action == "on") && task.Agent != "metal3"; {
		case succeeds && switches:
			if off := task.Effect == api.EffectStop; a.Status.Acted {
				a.Status.Acted, h.off, h.hung = h.off != off, off, h.hung || off && !h.off
			}
			result = h.reading(task, asked)
		case succeeds:
			result = &attemptapi.Report{Asked: asked, Outcome: api.AttemptSucceeded, UndoAfter: h.undoAfter}
		}
		result.Changed = a.Status.Acted
		a.Status.Result, h.in.Attempts[name] = result, a
		return
	}
	h.t.Errorf("at %s no Job of %s is running", h.now.Sub(epoch), step)
}
