package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

const taskPoll = 100 * time.Millisecond

// A machine is the node's VM. Each reading finds its host and compares its UUID again: VMs move, and IDs are reused.
type machine struct {
	req     sdk.Request
	servers []*server
	// found is the ID that a search by UUID gave.
	found string

	// What the last reading saw, and through which server.
	server *server
	vm     vm
	status status
}

type status struct {
	Status, QMPStatus, Lock string
	HA                      struct {
		Managed json.Number
		State   string
	}
}

const hibernated = "suspended"

func (s status) managed() bool { return s.HA.Managed == "1" }

func (s status) state() power.State {
	switch {
	case s.QMPStatus == "prelaunch": // a backup of a stopped VM starts a process, and ends it afterwards
		return power.Suspended
	case s.Status == "running" && s.HA.State == "request_stop":
		return power.Stopping
	case s.Status == "running":
		return power.On
	case s.Status != "stopped":
		return power.Unknown
	// Stopped says only that this host has no process for it just now.
	case s.Lock != "" || s.managed() && s.HA.State != "stopped":
		return power.Suspended
	}
	return power.Off
}

func (s status) String() string {
	words := cmp.Or(s.QMPStatus, s.Status, "nothing")
	if s.Lock != "" {
		words += ", with the lock " + s.Lock
	}
	if s.managed() {
		words += ", and HA has it as " + cmp.Or(s.HA.State, "new")
	}
	return words
}

// A listing is one server's list of VMs.
type listing struct {
	server *server
	vms    []vm
	err    error
}

// Read tries the servers in the order in which they answer, since the one that is down may be the VM's own host, and
// one that is cut off from the others reaches only its own VMs.
func (m *machine) Read(ctx context.Context) (reading power.Reading, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listings := make(chan listing, len(m.servers))
	for _, s := range m.servers {
		go func() {
			vms, err := s.list(ctx)
			listings <- listing{s, vms, err}
		}()
	}
	var listErr, readErr error
	var heard []listing
	for range m.servers {
		heard = append(heard, <-listings)
		l := &heard[len(heard)-1]
		if l.err != nil {
			if listErr == nil || sdk.IsFatal(l.err) {
				listErr = l.err
			}
			continue
		}
		m.server = l.server
		reading, err = m.readAmong(ctx, l.vms)
		if hasStatus(err, http.StatusInternalServerError) { // it has just left that host
			if l.vms, err = l.server.list(ctx); err == nil {
				reading, err = m.readAmong(ctx, l.vms)
			}
		}
		if err == nil && m.status.Status != "running" {
			return m.corroborate(ctx, reading, heard, listings)
		}
		if err == nil || sdk.IsFatal(err) {
			return reading, err
		}
		readErr = cmp.Or(readErr, err)
	}
	return reading, cmp.Or(readErr, listErr)
}

// corroborate hears the other servers too. One without quorum still lists a VM that was taken from it as its own, and
// stopped. Asking for its quorum would take Sys.Audit on the whole cluster.
func (m *machine) corroborate(ctx context.Context, reading power.Reading, heard []listing, rest <-chan listing) (power.Reading, error) {
	timeout := time.After(otherHostTimeout)
	for late := false; !late && len(heard) < len(m.servers); {
		select {
		case l := <-rest:
			heard = append(heard, l)
		case <-timeout:
			late = true
		}
	}
	if ctx.Err() != nil {
		return power.Reading{}, fmt.Errorf("%s, but the other servers were not heard: %w", reading.Text, ctx.Err())
	}
	for _, l := range heard {
		if i := slices.IndexFunc(l.vms, func(v vm) bool { return v.ID == m.vm.ID && v.Host != m.vm.Host }); i >= 0 {
			return power.Reading{}, fmt.Errorf("%s says that %s, but %s lists it on %s: if one has lost quorum, mend that, or take it out of servers",
				m.server.URL.Host, reading.Text, l.server.URL.Host, l.vms[i].Host)
		}
	}
	reading.MayHaveMoved = len(heard) < len(m.servers) || slices.ContainsFunc(heard, func(l listing) bool { return l.err != nil })
	return reading, nil
}

func (m *machine) readAmong(ctx context.Context, vms []vm) (reading power.Reading, err error) {
	id, uuid := wanted(m.req)
	i := slices.IndexFunc(vms, func(v vm) bool { return v.ID.String() == cmp.Or(id, m.found) })
	var doubt error
	switch {
	case i >= 0:
		m.vm = vms[i]
	case id != "":
		return reading, fmt.Errorf("%s lists no VM %s: check vmid or the Node's providerID, and that both the token and its user have VM.Audit on it",
			m.server.URL.Host, id)
	default:
		if m.vm, doubt, err = m.server.search(ctx, vms, m.req.Node.Name, uuid); err != nil {
			return reading, err
		}
	}
	theirs, err := m.server.uuid(ctx, m.vm)
	if err != nil {
		return reading, err
	}
	verified := identity.Same(theirs, uuid)
	if !verified && id == "" { // the ID that was found has gone to another VM
		m.found = ""
		return m.readAmong(ctx, vms)
	} else if !verified {
		if verified, err = identity.Verify(m.req, m.vm.String(), theirs); err != nil {
			return reading, err
		}
	}
	if m.status, err = get[status](ctx, m.server, m.vm.path()+"/status/current"); err != nil {
		return reading, err
	}
	if doubt != nil && m.status.Status != "running" {
		return reading, fmt.Errorf("%s is stopped, but may be only a copy: %w", m.vm, doubt)
	}
	if id == "" {
		m.found = m.vm.ID.String()
	}
	return power.Reading{State: m.status.state(), Verified: verified, Text: fmt.Sprintf("%s reads %s", m.vm, m.status)}, nil
}

func (m *machine) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	switch lock := m.status.Lock; {
	case lock == hibernated:
		return fmt.Errorf("%s is hibernated, and would carry on with its old memory: resume it if its pods were not released, or else remove its saved state", m.vm)
	case lock != "" && m.req.Waited < m.req.Params.Duration("lock_wait"):
		return sdk.NotYet("%s has the lock %s, so it cannot be switched until that task ends", m.vm, lock)
	case lock != "":
		return fmt.Errorf("%s still has the lock %s: end that task, or run qm unlock %s if there is none", m.vm, lock, m.vm.ID)
	case on:
		return m.command(ctx, "start", nil, proceed)
	case !m.status.managed():
		// A shutdown that waits for a hung guest would hold up the stop. Old releases lack the option, and HA refuses it.
		if err := m.command(ctx, "stop", url.Values{"overrule-shutdown": {"1"}}, proceed); !hasStatus(err, http.StatusBadRequest) {
			return err
		}
	}
	return m.command(ctx, "stop", nil, proceed)
}

// command waits for the task that it starts. For a guest under HA, that only passes the wish on.
func (m *machine) command(ctx context.Context, verb string, form url.Values, proceed func(context.Context) error) error {
	if err := proceed(ctx); err != nil {
		return err
	}
	id, err := call[string](ctx, m.server, http.MethodPost, m.vm.path()+"/status/"+verb, form)
	if err != nil {
		return err
	}
	for {
		task, err := get[struct{ Status, ExitStatus string }](ctx, m.server, "/nodes/"+url.PathEscape(m.vm.Host)+"/tasks/"+url.PathEscape(id)+"/status")
		switch {
		case err != nil || task.ExitStatus == "OK" || strings.HasPrefix(task.ExitStatus, "WARNINGS"):
			return nil //nolint:nilerr // the VM's state tells how a task that cannot be read has ended
		case task.Status == "stopped":
			return fmt.Errorf("the task to %s %s ended with: %s", verb, m.vm, task.ExitStatus)
		case !deadline.Sleep(ctx, taskPoll):
			return fmt.Errorf("the task to %s %s has not ended: see whether another task of that VM holds it up", verb, m.vm)
		}
	}
}
