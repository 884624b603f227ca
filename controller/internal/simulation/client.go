package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/view"
)

// callTimeout is when the controller and the executor give a call up.
const callTimeout = 10 * time.Second

var errTimeout = errors.New("the API server did not answer")

// client is one process's connection to the API server. Everything else runs while a request or a reply is on its way.
type client struct {
	w *world
	*process
	role role
}

type role string

const (
	aController role = "a controller"
	anExecutor  role = "an executor"
)

// mishap is what befalls one write.
type mishap string

const (
	crashBefore mishap = "crashes before a write"
	crashAfter  mishap = "crashes after a write"
	replyLost   mishap = "loses the reply to a write"
)

// trap springs on one of the next writes of a role.
type trap struct {
	role   role
	mishap mishap
	skip   int
}

func (c client) Get(_ context.Context, o view.Object) error {
	return c.read(func() error { return c.w.store.get(o) })
}
func (c client) Create(_ context.Context, o view.Object) error {
	if job, ok := o.(*batchv1.Job); ok && c.w.leaveOneOut && len(jobs.Sharers(job)) > 1 {
		main := &job.Spec.Template.Spec.Containers[0]
		main.Command, c.w.leaveOneOut = main.Command[:len(main.Command)-1], false
		for key := range job.Annotations {
			job.Annotations[key] = strings.Join(main.Command[2:], " ")
		}
	}
	return c.send(c.w.store.create, o)
}

func (c client) Update(_ context.Context, o view.Object) error { return c.send(c.w.store.update, o) }
func (c client) Delete(_ context.Context, o view.Object) error { return c.send(c.w.store.delete, o) }
func (c client) UpdateStatus(_ context.Context, o view.Object) error {
	return c.send(c.w.store.updateStatus, o)
}

// Together makes the calls in any order.
func (c client) Together(calls ...func() error) error {
	c.w.dice.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	var errs []error
	for _, call := range calls {
		if err := call(); errors.Is(err, errTimeout) {
			return err // the others have waited just as long
		} else if err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (c client) connected() bool {
	return c.w.apiAnswers() && c.w.now >= c.cutUntil && (c.host == nil || !c.host.cut)
}

func (c client) travel() { c.w.sleep(c.w.between(200*time.Microsecond, c.w.latency)) }

// reach carries a request to the server, unless it times out first.
func (c client) reach() bool {
	c.travel()
	for deadline := c.w.now + callTimeout; !c.connected(); c.w.sleep(time.Second) {
		if c.w.now >= deadline {
			return false
		}
	}
	return true
}

func (c client) read(serve func() error) error {
	if !c.reach() {
		return errTimeout
	}
	err := serve()
	c.travel()
	return err
}

func (c client) send(serve func(view.Object) error, o view.Object) error {
	return c.write(func() error { return serve(o) })
}

func (c client) write(serve func() error) error {
	if !c.reach() {
		return errTimeout
	}
	c.w.writes[c.role]++
	mishap := c.spring()
	if mishap == crashBefore {
		c.crash()
	}
	err := serve()
	switch mishap {
	case crashAfter:
		c.crash()
	case replyLost:
		c.w.sleep(c.w.between(0, callTimeout))
		return errTimeout
	}
	c.travel()
	return err
}

func (c client) crash() {
	c.w.kill(c.process)
	c.w.doze(never)
}

func (c client) spring() mishap {
	i := slices.IndexFunc(c.w.traps, func(t trap) bool { return t.role == c.role })
	if i < 0 {
		return ""
	}
	t := &c.w.traps[i]
	if t.skip--; t.skip >= 0 {
		return ""
	}
	mishap := t.mishap
	c.w.traps = slices.Delete(c.w.traps, i, i+1)
	c.w.counts[string(c.role)+" "+string(mishap)]++
	c.w.note("%s %s", c.name, mishap)
	return mishap
}
