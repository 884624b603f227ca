package reconcile

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

const (
	// Kubernetes makes only about ten pods a second for Jobs, so when a rack fails the queue is what each fence waits for.
	alonePerSecond = 1
	// A shared Job takes this many attempts, and waits this long for them.
	mostSharing, gatherFor = 10, 500 * time.Millisecond
	// latest is when it is made even if an attempt that joined it was never stored.
	latest    = 2 * time.Second
	lookAgain = 100 * time.Millisecond
)

// gatherer holds the shared Jobs that are not made yet. Losing it only makes them at once.
type gatherer struct {
	sync.Mutex
	// alone paces each agent's Jobs that are not shared.
	alone map[string]*rate.Limiter
	jobs  []*gathering
}

type gathering struct {
	name, agent, template string
	since                 time.Time
	nodes                 []string
	making                bool
}

func (j *gathering) open(now time.Time) bool {
	return len(j.nodes) < mostSharing && now.Sub(j.since) < gatherFor
}

// join returns the Job that a new attempt should share, or "" while Jobs are made seldom enough to run alone.
func (g *gatherer) join(a *attemptapi.FenceAttempt, burst int, now time.Time) string {
	g.Lock()
	defer g.Unlock()
	task := a.Spec.Task
	for _, j := range g.jobs {
		// Two steps of one node would wait for each other in their plugin.
		if j.agent == task.Agent && j.template == task.Source.PodTemplate && j.open(now) && !slices.Contains(j.nodes, task.Node.Name) {
			j.nodes = append(j.nodes, task.Node.Name)
			return j.name
		}
	}
	if g.alone == nil {
		g.alone = map[string]*rate.Limiter{}
	}
	if g.alone[task.Agent] == nil {
		g.alone[task.Agent] = rate.NewLimiter(alonePerSecond, burst)
	}
	if g.alone[task.Agent].AllowN(now, 1) {
		return ""
	}
	j := &gathering{name: jobs.SharedName(a.Name), agent: task.Agent, template: task.Source.PodTemplate, since: now, nodes: []string{task.Node.Name}}
	g.jobs = append(g.jobs, j)
	return j.name
}

// take reports whether the caller should make the Job now, of which that many attempts are stored. It then calls done.
func (g *gatherer) take(name string, stored int, now time.Time) bool {
	g.Lock()
	defer g.Unlock()
	for _, j := range g.jobs {
		if j.name == name {
			if j.making || j.open(now) || stored < len(j.nodes) && now.Sub(j.since) < latest {
				return false
			}
			j.making = true
		}
	}
	return true
}

func (g *gatherer) done(name string) {
	g.Lock()
	defer g.Unlock()
	g.jobs = slices.DeleteFunc(g.jobs, func(j *gathering) bool { return j.name == name })
}

// waits reports whether any Job has yet to be made.
func (g *gatherer) waits(now time.Time) bool {
	g.Lock()
	defer g.Unlock()
	waited := len(g.jobs) > 0
	g.jobs = slices.DeleteFunc(g.jobs, func(j *gathering) bool { return !j.making && now.Sub(j.since) >= latest })
	return waited
}
