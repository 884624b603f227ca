// Package process runs child processes that cannot outlive this one, even if it is killed. It needs Linux.
package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Spec says what to run.
type Spec struct {
	Path string
	Args []string
	Env  []string // the whole environment; nothing is inherited
	Dir  string
	Log  string // a file that standard output and error are appended to
	// Isolated gives it PID, IPC and mount namespaces of its own, which takes root or user namespaces.
	Isolated bool
}

// A Process leads a session of its own. As in a container, its descendants are frozen with it and end with it.
type Process struct {
	cmd      *exec.Cmd
	log      string
	isolated bool
	done     chan struct{}

	mu    sync.Mutex
	ended bool // the ID may now belong to someone else
}

// Start runs a program.
func Start(spec Spec) (*Process, error) {
	r, err := theReaper()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(spec.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := &exec.Cmd{
		Path: spec.Path, Args: append([]string{spec.Path}, spec.Args...),
		Env: append([]string{}, spec.Env...), Dir: spec.Dir, Stdout: log, Stderr: log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	}
	if spec.Isolated {
		isolate(cmd.SysProcAttr)
	}
	if err := r.start(cmd); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: spec.Log, isolated: spec.Isolated, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ExitCode reports the outcome
		p.mu.Lock()
		signalSession(p.PID(), syscall.SIGKILL)
		p.ended = true
		p.mu.Unlock()
		r.forget(p.PID())
		close(p.done)
	}()
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the end, and returns the code as a shell would: 128 plus the signal, if one ended it.
func (p *Process) ExitCode() int {
	<-p.done
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process and its descendants, and waits for that.
func (p *Process) Kill() {
	p.signalAll(syscall.SIGKILL)
	<-p.done
}

// Terminate asks the process to end, and does not wait.
func (p *Process) Terminate() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }

// Stop asks the process to end, and kills it after the grace period.
func (p *Process) Stop(grace time.Duration) {
	p.Terminate()
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// Freeze suspends the process and its descendants.
func (p *Process) Freeze() { p.signalAll(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.signalAll(syscall.SIGCONT) }

// LogTail returns the last lines of the log, for error messages.
func (p *Process) LogTail() string { return Tail(p.log, 20) }

// Tail returns the last lines of a file, or why it cannot be read.
func Tail(path string, lines int) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

func (p *Process) signalAll(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.ended:
	case !p.isolated:
		signalSession(p.PID(), signal)
	case signal == syscall.SIGKILL:
		// A namespace ends with its first process. The others must not live to notice that.
		signalNamespace(p.PID(), syscall.SIGSTOP)
		_ = p.cmd.Process.Kill()
	default:
		signalNamespace(p.PID(), signal)
	}
}

// signalSession also reaches descendants that made process groups of their own, as plugins do.
func signalSession(session int, signal syscall.Signal) {
	_ = syscall.Kill(-session, signal)
	for _, pid := range allProcesses() {
		if its, err := unix.Getsid(pid); err == nil && its == session {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Alive reports whether a process exists and is not a zombie.
func Alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
