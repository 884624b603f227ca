package observe

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/nodefence/nodefence/controller/internal/view"
	"github.com/nodefence/nodefence/crds/notes"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

var (
	update = flag.Bool("update", false, "rewrite the table of metrics in the manual")
	noon   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

func at(second int) *metav1.MicroTime {
	return &metav1.MicroTime{Time: noon.Add(time.Duration(second) * time.Second)}
}

type fixture struct {
	*Observer
	t        *testing.T
	registry *prometheus.Registry
	census   view.Census
}

func (f *fixture) Census() view.Census { return f.census }
func (f *fixture) Now() time.Time      { return at(1000).Time }

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, registry: prometheus.NewPedanticRegistry()}
	f.Observer = New(slog.New(slog.DiscardHandler), &record.FakeRecorder{}, f.registry)
	f.registry.MustRegister(Gauges{View: f, Leads: func() bool { return true }})
	return f
}

func (f *fixture) gather() []*dto.MetricFamily {
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	return families
}

// values returns a metric's gauges or sums that are not zero, by their labels' values.
func (f *fixture) values(name string) map[string]float64 {
	found := map[string]float64{}
	for _, family := range f.gather() {
		for _, m := range family.GetMetric() {
			var labels []string
			for _, label := range m.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			if value := m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum(); family.GetName() == name && value != 0 {
				found[strings.Join(labels, " ")] = value
			}
		}
	}
	return found
}

func (f *fixture) want(name string, want map[string]float64) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.values(name)); diff != "" {
		f.t.Errorf("%s:\n%s", name, diff)
	}
}

func released(name string) *api.NodeFence {
	return &api.NodeFence{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)},
		Spec:       api.NodeFenceSpec{NodeName: name, PolicyName: name, Triggered: true},
		Status: api.NodeFenceStatus{
			LastHeardAt: at(0), SuspectedAt: at(1), StartedAt: at(3), ReleasedAt: at(63),
			Steps: []api.StepStatus{
				{PlannedStep: api.PlannedStep{Agent: "cordon", Stage: api.StageIsolation}, StartedAt: at(4)},
				{PlannedStep: api.PlannedStep{Agent: "redfish", Stage: api.StageFence, Proves: true}, StartedAt: at(7)},
				{PlannedStep: api.PlannedStep{Agent: "out-of-service", Effect: api.EffectRelease}, State: api.StepSucceeded, ReachedAt: at(15), StartedAt: at(31)},
			},
		},
	}
}

// The core moves a metal3 step to after the release.
func TestAStepThatMovesReportsNoAttemptAgain(t *testing.T) {
	step := func(name string) api.StepStatus {
		return api.StepStatus{PlannedStep: api.PlannedStep{Name: name, Agent: name}, Attempts: []api.Attempt{{Job: name + "-1", Outcome: api.AttemptFailed}}}
	}
	was := &api.NodeFence{Status: api.NodeFenceStatus{Steps: []api.StepStatus{step("metal3"), step("redfish")}}}
	now := &api.NodeFence{Status: api.NodeFenceStatus{Steps: []api.StepStatus{step("redfish"), step("metal3")}}}
	now.Status.Steps[1].Attempts = append(now.Status.Steps[1].Attempts, api.Attempt{Job: "metal3-2", Outcome: api.AttemptFailed, Message: "new"})
	events := record.NewFakeRecorder(10)
	New(slog.New(slog.DiscardHandler), events, prometheus.NewRegistry()).FenceChanged(was, now)
	close(events.Events)
	var got []string
	for event := range events.Events {
		got = append(got, event)
	}
	if diff := cmp.Diff([]string{"Warning AttemptFailed metal3: new"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestStagesOfAFailover(t *testing.T) {
	all := map[string]float64{"detection": 1, "grace": 2, "wait": 4, "device": 8, "proof": 16, "release": 32}
	for name, c := range map[string]struct {
		change func(*api.NodeFence)
		want   map[string]float64
	}{
		"triggered": {func(*api.NodeFence) {}, all},
		"asked for by NodeHealthCheck": {func(f *api.NodeFence) {
			f.Spec.Triggered, f.Labels = false, map[string]string{api.RemediationLabel: "u"}
		}, all},
		"asked for by a person": {func(f *api.NodeFence) { f.Spec.Triggered = false }, map[string]float64{}},
		"with a wait for the workloads": {
			func(f *api.NodeFence) {
				wait := api.PlannedStep{Agent: "workload-ready", Stage: api.StageFence}
				f.Status.Steps = append(f.Status.Steps, api.StepStatus{PlannedStep: wait, State: api.StepSucceeded, FinishedAt: at(127)})
			},
			map[string]float64{"detection": 1, "grace": 2, "wait": 4, "device": 8, "proof": 16, "release": 32, "rescheduling": 64},
		},
		"already off, and never heard from": {
			func(f *api.NodeFence) { f.Status.LastHeardAt, f.Status.Steps[1].StartedAt = nil, nil },
			map[string]float64{"grace": 2, "wait": 12, "proof": 16, "release": 32},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, fence := newFixture(t), released("node1")
			c.change(fence)
			f.FenceChanged(&api.NodeFence{}, fence)
			f.FenceChanged(fence, fence)
			f.want("nodefence_failover_stage_seconds", c.want)
		})
	}
}

func TestTheSlowestStartCountsAndIsThenForgotten(t *testing.T) {
	s := starts{fences: map[types.UID]*launches{}}
	fence := released("node1")
	fence.Status.ReleasedAt = nil
	fence.Status.Steps[1].Open = []notes.OpenJob{{Name: "a"}, {Name: "b"}}
	s.fenceChanged(&api.NodeFence{}, fence, noon)
	s.fenceChanged(fence, fence, at(1).Time)
	seen := func(job, executor string, pluginMillis int64, second int) {
		s.attemptSeen(&attemptapi.FenceAttempt{
			ObjectMeta: metav1.ObjectMeta{Name: job, OwnerReferences: []metav1.OwnerReference{{UID: fence.UID}}},
			Status:     attemptapi.Status{Executor: executor, StartupMillis: pluginMillis},
		}, at(second).Time)
	}
	seen("b", "", 0, 1)
	seen("a", "pod", 2000, 3)
	seen("b", "pod", 1000, 6)
	seen("a", "pod", 2000, 50)
	if got, _ := s.slowest(fence.UID); got != (startup{job: 5 * time.Second, plugin: 2 * time.Second}) {
		t.Errorf("got %+v", got)
	}
	other := released("node2")
	other.Status.ReleasedAt = nil
	s.fenceChanged(other, other, noon.Add(2*forgetAfter))
	s.fenceChanged(other, released("node2"), noon)
	if len(s.fences) > 0 {
		t.Errorf("it still keeps %v", s.fences)
	}
}

func stalledSince(second int, phase api.Phase, reason string) *api.NodeFence {
	return &api.NodeFence{Status: api.NodeFenceStatus{Phase: phase, Reason: reason, Conditions: []metav1.Condition{
		{Type: api.ConditionStalled, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(at(second).Time)},
	}}}
}

func TestEachTroubleCountsTowardsOneAlert(t *testing.T) {
	lateUndo, history := stalledSince(0, api.PhaseRecovered, api.ReasonUndoBlocked), stalledSince(0, api.PhaseRecovered, "Recovered")
	lateUndo.Status.EndedAt, history.Status.EndedAt, history.Status.Conditions[0].Status = at(0), at(0), metav1.ConditionFalse
	f := newFixture(t)
	f.census.Fences = [][]*api.NodeFence{
		{stalledSince(900, api.PhaseHeld, api.ReasonStorm), history},
		{stalledSince(950, api.PhaseHeld, api.ReasonStorm), lateUndo},
		{stalledSince(0, api.PhaseGaveUp, api.ReasonStepFailed)},
		{stalledSince(0, api.PhaseCancelled, api.ReasonStepFailed)},
	}
	f.census.FailingChecks = 1
	f.want("nodefence_fences", map[string]float64{"Held Storm": 2, "GaveUp StepFailed": 1, "Cancelled StepFailed": 1, "Recovered UndoBlocked": 1})
	f.want("nodefence_longest_held_seconds", map[string]float64{"": 100})
	f.want("nodefence_failing_checks", map[string]float64{"": 1})
}

func TestOnlyAFailoverThatWorksTowardsItsReleaseCountsAsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*api.NodeFence)
		want float64
	}{
		"waiting":      {func(*api.NodeFence) {}, 700},
		"requested":    {edit: func(f *api.NodeFence) { f.Spec.Triggered = false }},
		"dry":          {edit: func(f *api.NodeFence) { f.Status.Plan.DryRun = true }},
		"held":         {edit: func(f *api.NodeFence) { f.Status.Phase = api.PhaseHeld }},
		"released":     {edit: func(f *api.NodeFence) { f.Status.ReleasedAt = at(400) }},
		"back by then": {edit: func(f *api.NodeFence) { f.Status.Steps[0].State = api.StepSkipped }},
		"a repair":     {edit: func(f *api.NodeFence) { f.Status.Steps[0].Effect = api.EffectDisrupt }},
	} {
		t.Run(name, func(t *testing.T) {
			fence := &api.NodeFence{Spec: api.NodeFenceSpec{Triggered: true}, Status: api.NodeFenceStatus{
				Phase: api.PhaseFencing, StartedAt: at(300), Plan: &api.PlanStatus{},
				Steps: []api.StepStatus{{PlannedStep: api.PlannedStep{Effect: api.EffectRelease}, State: api.StepPending}},
			}}
			c.edit(fence)
			if got := tallyFences([][]*api.NodeFence{{fence}}, at(1000).Time).longestFailover.Seconds(); got != c.want {
				t.Errorf("got %v s, want %v", got, c.want)
			}
		})
	}
}

func TestSeriesDoNotGrowWithTheCluster(t *testing.T) {
	series := func(nodes int) (count int) {
		f := newFixture(t)
		for i := range nodes {
			fence := released(fmt.Sprint("node", i))
			fence.Status.Conditions = stalledSince(i, "", "").Status.Conditions
			f.FenceChanged(&api.NodeFence{}, fence)
			f.census.Fences = append(f.census.Fences, []*api.NodeFence{fence})
		}
		for _, family := range f.gather() {
			count += len(family.GetMetric())
		}
		return count
	}
	if one, many := series(1), series(1000); one != many {
		t.Errorf("one node gives %d series, and a thousand give %d", one, many)
	}
}

func TestTheManualsTableIsTheRegistry(t *testing.T) {
	const manual, header = "../../../docs/monitoring.md", "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"
	f := newFixture(t)
	f.census.Keepers = map[keeperapi.Hearing]int{keeperapi.Heard: 1}
	f.FenceChanged(&api.NodeFence{}, released("node1"))
	if problems, err := promlint.NewWithMetricFamilies(f.gather()).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("the metrics break Prometheus' conventions: %v %v", problems, err)
	}
	var rows strings.Builder
	for _, family := range f.gather() {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, "`"+label.GetName()+"`")
		}
		fmt.Fprintf(&rows, "| `%s` | %s | %s | %s |\n", family.GetName(), strings.ToLower(family.GetType().String()), strings.Join(labels, ", "), family.GetHelp())
	}
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), header)
	table, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		err = os.WriteFile(manual, []byte(before+header+rows.String()+"\n"+after), 0o644)
	} else if diff := cmp.Diff(table+"\n", rows.String()); diff != "" {
		err = fmt.Errorf("users rely on these names; after adding one, run go test ./controller/internal/observe -update\n%s", diff)
	}
	if err != nil {
		t.Error(err)
	}
}
