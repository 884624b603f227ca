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
	alonePerSecond = 2
	// A shared Job takes this many attempts, and waits this long for them.
	mostSharing, gatherFor = 10, 500 * time.Millisecond
	// latest is when it is made even if an attempt that joined it was never stored.
	latest    = 2 * time.Second
	lookAgain = 100 * time.Millisecond
)

// gatherer holds the shared Jobs that are not made yet. Losing it only makes them at once.
type gatherer struct {
	sync.Mutex
	alone *rate.Limiter
	jobs  []*gathering
}

type gathering struct {
	name, agent, template string
	since                 time.Time
	attempts              int
	making                bool
}

func (j *gathering) open(now time.Time) bool {
	return j.attempts < mostSharing && now.Sub(j.since) < gatherFor
}

// join returns the Job that a new attempt should share, or "" while Jobs are made seldom enough to run alone.
func (g *gatherer) join(a *attemptapi.FenceAttempt, burst int, now time.Time) string {
	g.Lock()
	defer g.Unlock()
	task := a.Spec.Task
	for _, j := range g.jobs {
		if j.agent == task.Agent && j.template == task.Source.PodTemplate && j.open(now) {
			j.attempts++
			return j.name
		}
	}
	if g.alone == nil {
		g.alone = rate.NewLimiter(alonePerSecond, burst)
	}
	if g.alone.AllowN(now, 1) {
		return ""
	}
	j := &gathering{name: jobs.SharedName(a.Name), agent: task.Agent, template: task.Source.PodTemplate, since: now, attempts: 1}
	g.jobs = append(g.jobs, j)
	return j.name
}

// take reports whether the caller should make the Job now, of which that many attempts are stored. It then calls done.
func (g *gatherer) take(name string, stored int, now time.Time) bool {
	g.Lock()
	defer g.Unlock()
	for _, j := range g.jobs {
		if j.name == name {
			if j.making || j.open(now) || stored < j.attempts && now.Sub(j.since) < latest {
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
