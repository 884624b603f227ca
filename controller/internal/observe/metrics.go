package observe

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodefence/nodefence/controller/internal/view"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// No metric has a node, a fence or a policy as a label, so their number does not grow with the cluster.
type counters struct {
	started, ended, attempts, giveUps *prometheus.CounterVec
	release                           prometheus.Histogram
	stages                            *prometheus.HistogramVec
}

var seconds = []float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 20, 30, 45, 60, 120, 300, 900}

func newCounters(registry prometheus.Registerer) counters {
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	c := counters{
		started:  counter("nodefence_fences_started_total", "Fences that got past their grace period.", "origin"),
		ended:    counter("nodefence_fences_ended_total", "Fences and checks that ended.", "outcome"),
		attempts: counter("nodefence_attempts_total", "Attempts at a step that ended.", "agent", "outcome"),
		giveUps:  counter("nodefence_give_ups_total", "Times that a fence gave up.", "reason"),
		release: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "nodefence_time_to_release_seconds", Help: "Time from a node's last heartbeat to the end of its release.", Buckets: seconds,
		}),
		stages: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nodefence_failover_stage_seconds", Help: "Time that each stage of a failover took.", Buckets: seconds,
		}, []string{"stage"}),
	}
	// A series that starts at zero lets increase() see its first rise.
	for _, origin := range []string{"trigger", "request"} {
		c.started.WithLabelValues(origin)
	}
	for _, reason := range []string{api.ReasonStepFailed, api.ReasonWrongDevice} {
		c.giveUps.WithLabelValues(reason)
	}
	for _, outcome := range []api.FenceOutcome{
		api.OutcomeRecovered, api.OutcomeNotNeeded, api.OutcomeCancelled, api.OutcomeNodeDeleted, api.OutcomeCheckPassed, api.OutcomeCheckFailed,
	} {
		c.ended.WithLabelValues(string(outcome))
	}
	return c
}

var (
	leaderDesc  = prometheus.NewDesc("nodefence_leader", "1 on the controller that leads. Only it reports the other gauges.", nil, nil)
	nodesDesc   = prometheus.NewDesc("nodefence_nodes", "Nodes, by whether they would be fenced if they died.", []string{"coverage"}, nil)
	fencesDesc  = prometheus.NewDesc("nodefence_fences", "Fences that are at work.", []string{"phase", "reason"}, nil)
	stalledDesc = prometheus.NewDesc("nodefence_longest_stall_seconds", "How long the fence that has been stalled longest has been so.", nil, nil)
	configDesc  = prometheus.NewDesc("nodefence_config_errors", "Nodes whose config is broken, and errors in the cluster's config.", []string{"scope"}, nil)
	checksDesc  = prometheus.NewDesc("nodefence_failing_checks", "Nodes whose latest device check failed.", nil, nil)
	pausedDesc  = prometheus.NewDesc("nodefence_paused", "1 while the whole cluster is paused.", nil, nil)
	stormDesc   = prometheus.NewDesc("nodefence_storm", "1 during a storm and its cool-down.", nil, nil)
	liveDesc    = prometheus.NewDesc("nodefence_view_live", "1 while the controller can show that its watches are live.", nil, nil)
)

// Gauges reads the state of the cluster at each scrape.
type Gauges struct {
	View  *view.View
	Leads func() bool
}

// Describe implements prometheus.Collector.
func (g Gauges) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{leaderDesc, nodesDesc, fencesDesc, stalledDesc, configDesc, checksDesc, pausedDesc, stormDesc, liveDesc} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector.
func (g Gauges) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	leads := g.Leads()
	if gauge(leaderDesc, one(leads)); !leads {
		return
	}
	census := g.View.Census()
	for _, coverage := range view.Coverages {
		gauge(nodesDesc, float64(census.Nodes[coverage]), string(coverage))
	}
	gauge(configDesc, float64(census.BadNodes), "node")
	gauge(configDesc, float64(census.BadCluster), "cluster")
	gauge(pausedDesc, one(census.Paused))
	gauge(stormDesc, one(census.Storm))
	gauge(liveDesc, one(census.Live))

	type state struct{ phase, reason string }
	states, failing, longest := map[state]float64{}, 0.0, time.Duration(0)
	for _, fences := range census.Fences {
		failed := false
		for _, f := range fences {
			if outcome := f.Status.Outcome; outcome == api.OutcomeCheckFailed || outcome == api.OutcomeCheckPassed {
				failed = outcome == api.OutcomeCheckFailed
			}
			stalled := meta.FindStatusCondition(f.Status.Conditions, api.ConditionStalled)
			if stalled != nil && stalled.Status == "True" {
				longest = max(longest, g.View.Now().Sub(stalled.LastTransitionTime.Time))
			}
			if stalled != nil && (f.Status.EndedAt == nil || stalled.Status == "True") {
				states[state{string(f.Status.Phase), f.Status.Reason}]++
			}
		}
		failing += one(failed)
	}
	for s, count := range states {
		gauge(fencesDesc, count, s.phase, s.reason)
	}
	gauge(stalledDesc, longest.Seconds())
	gauge(checksDesc, failing)
}

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
