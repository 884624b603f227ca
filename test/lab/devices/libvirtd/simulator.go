package libvirtd

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// A Simulator ties a domain of the test driver to a machine. Its clients pass through a relay that brings the two
// into step before each call and each reply, so none hears "shut off" while the machine runs.
type Simulator struct {
	daemon                 *Daemon
	relay                  net.Listener
	machine                devices.Machine
	domain                 virt.Domain
	unreachable, ignoreOff atomic.Bool

	mu sync.Mutex
	on bool // what both were when they were last in step
}

// Simulate starts a host for the machine on an IP address, or on loopback if that is empty.
func Simulate(ctx context.Context, ip string, machine devices.Machine) (*Simulator, error) {
	daemon, err := Start(ctx, Options{IP: ip})
	if err != nil {
		return nil, err
	}
	s := &Simulator{daemon: daemon, machine: machine}
	if s.domain, err = daemon.Define(machine.Name(), machine.UUID()); err == nil {
		s.relay, err = new(net.ListenConfig).Listen(ctx, "unix", daemon.file("relay"))
	}
	if err != nil {
		daemon.Close()
		return nil, err
	}
	go func() {
		for client, err := s.relay.Accept(); err == nil; client, err = s.relay.Accept() {
			go s.serve(client)
		}
	}()
	return s, nil
}

func (s *Simulator) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	daemon, err := new(net.Dialer).DialContext(context.Background(), "unix", s.daemon.Socket())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(inStep{s, daemon}, client)
		_ = daemon.Close()
	}()
	_, _ = io.Copy(inStep{s, client}, daemon)
}

type inStep struct {
	*Simulator
	to io.Writer
}

func (w inStep) Write(data []byte) (int, error) {
	if w.unreachable.Load() {
		return 0, errors.New("the host is unreachable")
	}
	if err := w.step(); err != nil {
		return 0, err
	}
	return w.to.Write(data)
}

func (s *Simulator) step() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	active, err := s.daemon.DomainIsActive(s.domain)
	if err != nil {
		return err
	}
	on := active != 0
	if on != s.on && (on || !s.ignoreOff.Load()) {
		s.machine.SetPower(on)
	}
	switch s.on = s.machine.PoweredOn(); {
	case s.on == on:
		return nil
	case s.on:
		return s.daemon.DomainCreate(s.domain)
	}
	return s.daemon.DomainDestroy(s.domain)
}

// Params returns the libvirt agent's parameters, for SSH.
func (s *Simulator) Params() map[string]string { return s.daemon.sshParams(s.relay.Addr().String()) }

// SetIgnoreOff makes the domain run again as soon as it is destroyed.
func (s *Simulator) SetIgnoreOff(ignore bool) { s.ignoreOff.Store(ignore) }

// SetUnreachable makes the daemon hang up on every call.
func (s *Simulator) SetUnreachable(unreachable bool) { s.unreachable.Store(unreachable) }

// Close stops the host.
func (s *Simulator) Close() {
	_ = s.relay.Close()
	s.daemon.Close()
}
