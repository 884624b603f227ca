package pluginhost

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// drainTime is how long to wait for the output of a plugin that has ended. Only a child that left the process group
// can hold the pipes for that long.
const drainTime = 2 * time.Second

// process runs a plugin for go-plugin, whose own runner shares our standard input, drops standard output, hides the
// exit status and lets the children of a crashed plugin live on.
type process struct {
	cmd    *exec.Cmd
	output *output

	// greeted is closed once greeting holds the first line of standard output, or there can be none.
	greeted  chan struct{}
	greeting string
	// stop, once closed, kills the process and its children.
	stop     chan struct{}
	stopOnce sync.Once
	// ended is closed when they are gone and their output has been read.
	ended    chan struct{}
	startErr error
}

func newProcess(cmd *exec.Cmd, output *output) *process {
	isolate(cmd)
	return &process{cmd: cmd, output: output, greeted: make(chan struct{}), stop: make(chan struct{}), ended: make(chan struct{})}
}

func (p *process) Start(context.Context) error {
	started := make(chan struct{})
	go func() {
		defer close(p.ended)
		// The parent-death signal follows the thread that started the process, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		stdout, stderr, err := p.spawn()
		p.startErr = err
		close(started)
		if err == nil {
			p.supervise(stdout, stderr)
		}
	}()
	<-started
	return p.startErr
}

func (p *process) spawn() (stdout, stderr *os.File, err error) {
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err == nil {
		defer stderrEnd.Close()
		p.cmd.Stdout, p.cmd.Stderr = stdoutEnd, stderrEnd
		err = p.cmd.Start()
	}
	if err != nil {
		_, _ = stdout.Close(), stderr.Close()
	}
	return stdout, stderr, err
}

func (p *process) supervise(stdout, stderr *os.File) {
	var reading sync.WaitGroup
	reading.Go(func() { p.output.readAll(stderr) })
	reading.Go(func() {
		lines := bufio.NewReader(stdout)
		first, _ := lines.ReadSlice('\n')
		p.greeting = string(first)
		close(p.greeted)
		p.output.readAll(lines)
	})
	exited := make(chan struct{})
	go func() {
		_ = p.cmd.Wait()
		close(exited)
	}()
	select {
	case <-p.stop:
	case <-exited:
	}
	// A child must not outlive the plugin: it may be about to switch something.
	killGroup(p.cmd.Process)
	<-exited
	closePipes := func() { _, _ = stdout.Close(), stderr.Close() }
	defer closePipes()
	defer time.AfterFunc(drainTime, closePipes).Stop()
	reading.Wait()
}

// endsWithin reports whether the process has ended, or does so in time.
func (p *process) endsWithin(d time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(d):
		return isClosed(p.ended)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (p *process) kill() { p.stopOnce.Do(func() { close(p.stop) }) }

// Stdout gives go-plugin the handshake line and nothing else.
func (p *process) Stdout() io.ReadCloser {
	<-p.greeted
	return io.NopCloser(strings.NewReader(p.greeting))
}

func (p *process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Wait(context.Context) error      { <-p.ended; return nil }
func (p *process) Kill(context.Context) error      { p.kill(); return nil }
func (p *process) Name() string                    { return p.cmd.Path }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

func (*process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
