// Package executor is what a Job runs: it starts the agent's plugin, and drives a permit.Session with the real
// clock and the real API server.
package executor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/controller/internal/permit"
	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/pluginhost"
)

// Options say which attempts to run.
type Options struct {
	Config         *rest.Config
	Namespace, Pod string
	Attempts       []string
	// Root is where the ConfigMaps and Secrets are mounted.
	Root string
	Log  *slog.Logger
}

// giveUpAfter is how long the API server may refuse or be away before the executor exits, and says why.
const giveUpAfter = 2 * time.Minute

// executor's session belongs to the goroutine of loop. Others reach it through inbox.
type executor struct {
	log       *slog.Logger
	server    *server
	agent     *agent
	session   *permit.Session
	inbox     chan func()
	nodeCheck merged

	interrupt context.CancelFunc
	asks      []chan<- answer
	lastWrite time.Time
}

// Run answers the attempts side by side, and winds them up when stop ends. So it does if one fails: only the Job's end
// tells the controller of an attempt that never got its executor.
func Run(stop context.Context, o Options) error {
	client, err := newClient(o.Config)
	if err != nil {
		return err
	}
	plugin := &plugin{log: o.Log}
	defer plugin.close()
	all, stop := errgroup.WithContext(stop)
	for _, name := range o.Attempts {
		all.Go(func() error { return run(stop, &server{client, o.Namespace, name}, plugin, o) })
	}
	return all.Wait()
}

func run(stop context.Context, server *server, plugin *plugin, o Options) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	a, err := server.get(stop)
	for start := time.Now(); err != nil && stop.Err() == nil && time.Since(start) < callTimeout; a, err = server.get(stop) {
		pause(stop, retryAfter)
	}
	if err != nil {
		return fmt.Errorf("reading the FenceAttempt %s: %w", server.name, err)
	}
	if a == nil {
		o.Log.Info("the attempt is gone")
		return nil
	}
	task := a.Spec.Task
	log := o.Log.With("node", task.Node.Name, "step", task.Step)
	e := &executor{log: log, server: server, agent: &agent{task: task, root: o.Root, plugin: plugin}, inbox: make(chan func()), lastWrite: time.Now()}
	versions := make(chan *attemptapi.FenceAttempt, 16)
	go server.follow(ctx, a.ResourceVersion, versions)
	started := time.Now()
	_, e.agent.startErr = plugin.running(stop, task.Runner)
	e.session = permit.NewSession(o.Pod+"/"+rand.Text()[:10], a, time.Since(started), time.Now())
	return e.loop(ctx, stop.Done(), versions)
}

func (e *executor) loop(ctx context.Context, stop <-chan struct{}, versions <-chan *attemptapi.FenceAttempt) error {
	for {
		for len(versions) > 0 {
			e.session.Saw(<-versions)
		}
		e.answerAsks()
		move := e.session.Next(time.Now())
		switch {
		case move.Exit != "":
			e.log.Info("done", "because", move.Exit)
			return nil
		case move.Write != nil:
			if err := e.write(ctx, move.Write); err != nil {
				return err
			}
			continue
		case move.Start != permit.NoCall:
			e.start(ctx, move.Start)
			continue
		case move.Interrupt:
			e.interrupt()
			continue
		}
		var wake <-chan time.Time
		if !move.Wake.IsZero() {
			wake = time.After(time.Until(move.Wake))
		}
		select {
		case a := <-versions:
			e.session.Saw(a)
		case do := <-e.inbox:
			do()
		case <-stop:
			stop = nil
			e.session.Quit()
		case <-wake:
		}
	}
}

// write returns an error only when it is time to give up.
func (e *executor) write(ctx context.Context, a *attemptapi.FenceAttempt) error {
	written, err := e.server.write(ctx, a)
	if err == nil {
		e.lastWrite = time.Now()
		e.session.Saw(written)
		return nil
	}
	// The write may have landed all the same, so the attempt is read again whatever the error.
	if now, err := e.server.get(ctx); err == nil {
		e.session.Saw(now)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	if since := time.Since(e.lastWrite); since > giveUpAfter || apierrors.IsForbidden(err) && since > callTimeout {
		return fmt.Errorf("writing to the FenceAttempt %s: %w", a.Name, err)
	}
	e.log.Warn("will write again", "error", err)
	pause(ctx, retryAfter)
	return nil
}

func (e *executor) start(ctx context.Context, kind permit.Call) {
	outputs, waited := e.session.Input(time.Now())
	call := pluginhost.Call{Outputs: map[string]string{}, Waited: waited}
	for name, value := range outputs {
		call.Outputs[name] = string(value)
	}
	if kind == permit.Run {
		call.Proceed = e.proceed(e.session.ChecksNode())
		call.Progress = func(message string) { _ = e.do(ctx, func() { e.session.Progress(message) }) }
	}
	var calling context.Context
	calling, e.interrupt = context.WithCancel(ctx)
	go func() {
		run := kind == permit.Run && !e.agent.task.DryRun
		r := e.agent.call(calling, run, call)
		e.log.Info("agent answered", "run", run, "outcome", r.Outcome, "observed", r.Observed, "message", r.Message)
		_ = e.do(ctx, func() {
			e.interrupt()
			e.asks = nil
			e.session.Finished(r, time.Now())
		})
	}()
}

// do runs a function on the session's goroutine.
func (e *executor) do(ctx context.Context, f func()) error {
	select {
	case e.inbox <- f:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *executor) answerAsks() {
	if len(e.asks) == 0 {
		return
	}
	now := time.Now()
	valid, err := e.session.Proceed(now)
	if errors.Is(err, permit.ErrWait) {
		return
	}
	for _, ask := range e.asks {
		ask <- answer{until: now.Add(valid), err: err}
	}
	e.asks = nil
}
