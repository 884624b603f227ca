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
	// stoppedOn is the host on which this fence found it running, and stopped it.
	stoppedOn string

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

// Read tries the servers in the order in which they answer, since the one that is down may be the VM's own host, and
// one that is cut off from the others reaches only its own VMs.
func (m *machine) Read(ctx context.Context) (reading power.Reading, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		listing
		err error
	}
	answers := make(chan answer, len(m.servers))
	for _, s := range m.servers {
		go func() {
			l, err := s.list(ctx)
			answers <- answer{l, err}
		}()
	}
	var listErr, readErr error
	for range m.servers {
		a := <-answers
		if a.err != nil {
			if listErr == nil || sdk.IsFatal(a.err) {
				listErr = a.err
			}
			continue
		}
		reading, err = m.readIn(ctx, a.listing)
		if hasStatus(err, http.StatusInternalServerError) { // it has just left that host
			if a.listing, err = a.server.list(ctx); err == nil {
				reading, err = m.readIn(ctx, a.listing)
			}
		}
		if err == nil || sdk.IsFatal(err) {
			return reading, err
		}
		readErr = cmp.Or(readErr, err)
	}
	return reading, cmp.Or(readErr, listErr)
}

func (m *machine) readIn(ctx context.Context, l listing) (reading power.Reading, err error) {
	m.server = l.server
	id, uuid := wanted(m.req)
	i := slices.IndexFunc(l.vms, func(v vm) bool { return v.ID.String() == cmp.Or(id, m.found) })
	var doubt error
	switch {
	case i >= 0:
		m.vm = l.vms[i]
	case id != "":
		return reading, fmt.Errorf("%s lists no VM %s: check vmid or the Node's providerID, and that both the token and its user have VM.Audit on it",
			m.server.URL.Host, id)
	default:
		if m.vm, doubt, err = m.server.search(ctx, l.vms, m.req.Node.Name, uuid); err != nil {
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
		return m.readIn(ctx, l)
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
	// A host without quorum still lists a VM that was taken from it as its own, and stopped.
	if 2*l.members <= l.hosts && m.status.Status != "running" && m.stoppedOn != m.vm.Host {
		return reading, fmt.Errorf("%s calls %s stopped, but is in touch with only %d of %d hosts, so the VM may run on another: restore the quorum, or add the others to servers",
			m.server.URL.Host, m.vm, l.members, l.hosts)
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
	if m.status.Status == "running" {
		m.stoppedOn = m.vm.Host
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
