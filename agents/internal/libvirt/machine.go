package libvirt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"golang.org/x/sync/errgroup"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/internal/smbios"
	"github.com/nodefence/nodefence/sdk"
)

const readTimeout = 20 * time.Second

// A machine is the node's VM. A daemon knows only its own host, so every reading asks them all.
type machine struct {
	req   sdk.Request
	hosts []*host
	// destroyedOn is the address of the host on which this fence found it running.
	destroyedOn string
	seen        domains
}

type domains []domain

func (ds domains) that(holds func(domain) bool) domains {
	return slices.DeleteFunc(slices.Clone(ds), func(d domain) bool { return !holds(d) })
}

func (ds domains) String() string {
	texts := make([]string, len(ds))
	for i, d := range ds {
		texts[i] = d.String()
	}
	return strings.Join(texts, ", and ")
}

func (m *machine) Read(ctx context.Context) (reading power.Reading, err error) {
	if m.seen, err = m.survey(ctx); err != nil {
		return reading, err
	}
	switch {
	case len(m.seen) == 0:
		return reading, fmt.Errorf("no host has a domain with the UUID of node %s (%q), or with the name in domain: list the VM's host in hosts",
			m.req.Node.Name, m.req.Node.SystemUUID)
	case slices.ContainsFunc(m.seen, func(d domain) bool { return d.UUID != m.seen[0].UUID }):
		return reading, sdk.Fatal(fmt.Errorf("different VMs could be the node's (%s): undefine those that are not", m.seen))
	}
	verified, err := identity.Verify(m.req, fmt.Sprintf("domain %q", m.seen[0].Name), smbios.Format(m.seen[0].UUID[:]))
	if err != nil {
		return reading, err
	}
	reading, err = m.seen.judge(m.destroyedOn)
	reading.Verified = verified
	return reading, err
}

func (m *machine) survey(ctx context.Context) (domains, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found := make([]domains, len(m.hosts))
	group, ctx := errgroup.WithContext(ctx)
	for i, h := range m.hosts {
		group.Go(func() error {
			return h.do(ctx, func(daemon *virt.Libvirt) error {
				refs, err := lookUp(daemon, m.req.Node.SystemUUID, m.req.Params.String("domain"))
				for _, ref := range refs {
					d := domain{Domain: ref, host: h}
					err = errors.Join(err, d.read(daemon))
					found[i] = append(found[i], d)
				}
				return err
			})
		})
	}
	err := group.Wait()
	if err != nil && len(m.hosts) > 1 {
		err = fmt.Errorf("%w; every one of hosts must answer, since the VM could be on it", err)
	}
	return slices.Concat(found...), err
}

// judge makes one reading of what the hosts say.
func (ds domains) judge(destroyedOn string) (power.Reading, error) {
	active, saved, ended := ds.that(domain.active), ds.that(domain.saved), ds.that(domain.ended)
	migrated := ds.that(domain.migrated)
	switch {
	case len(ds.that(domain.running)) > 1: // in a migration, one end is paused
		return power.Reading{}, fmt.Errorf("%s: if one is a copy, give it a UUID of its own", active)
	case len(active) > 0 && !slices.ContainsFunc(active, func(d domain) bool { return d.persistent }):
		return power.Reading{}, sdk.Fatal(fmt.Errorf(
			"%s, but is transient, so destroying it would leave nothing to read or to start: run virsh define there, and migrate with --persistent", active))
	case len(active) > 0 && len(saved) > 0: // once destroyed it would read saved, and be neither proved off nor started
		return power.Reading{}, fmt.Errorf("%s, but %s: on that host, run virsh managedsave-remove, or undefine it", active, saved)
	case len(active) > 0 && active[0].state == virt.DomainShutdown:
		return power.Reading{State: power.Stopping, Text: active.String()}, nil
	case len(active) > 0:
		return power.Reading{State: power.On, Text: active.String()}, nil
	case len(saved) > 0:
		return power.Reading{State: power.Suspended, Text: saved.String()}, nil
	// No host says whether a run ended before the migration or after.
	case len(migrated) > 0 && !slices.ContainsFunc(ended, func(d domain) bool { return d.host.Address == destroyedOn }):
		return power.Reading{}, fmt.Errorf(
			"%s, and this fence has not destroyed it since: list the host that it went to in hosts, or if that is listed, undefine it on the host that it left", migrated)
	case len(ended) > 0:
		return power.Reading{State: power.Off, MayHaveMoved: len(migrated) > 0, Text: ended.String()}, nil
	}
	// A host that has forgotten why the domain is off may have forgotten a migration.
	return power.Reading{State: power.Off, MayHaveMoved: true, Text: ds.String()}, nil
}

func (m *machine) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	active, saved := m.seen.that(domain.active), m.seen.that(domain.saved)
	switch {
	case len(active) == 0 && len(saved) > 0:
		return fmt.Errorf("%s, and would carry on with its old memory: resume it if its pods were not released, or else run virsh start --force-boot", saved)
	case on:
		return m.start(ctx, proceed)
	}
	var failures []error
	for _, d := range active {
		if err := proceed(ctx); err != nil {
			return err
		}
		if d.persistent && (d.running() || m.destroyedOn == "") {
			m.destroyedOn = d.host.Address
		}
		// The flag "graceful" would withhold SIGKILL.
		failures = append(failures, d.host.do(ctx, func(daemon *virt.Libvirt) error {
			return daemon.DomainDestroyFlags(d.Domain, virt.DomainDestroyDefault)
		}))
	}
	return errors.Join(failures...)
}

// start uses the host on which the VM last ran, since another may have an old definition, or an old copy of its disk.
func (m *machine) start(ctx context.Context, proceed func(context.Context) error) error {
	if active := m.seen.that(domain.active); len(active) > 0 {
		return fmt.Errorf("%s, so it cannot be started yet", active)
	}
	for _, homes := range []domains{m.seen.that(func(d domain) bool { return d.host.Address == m.destroyedOn }), m.seen.that(domain.ended), m.seen} {
		if len(homes) != 1 {
			continue
		}
		if err := proceed(ctx); err != nil {
			return err
		}
		return homes[0].host.do(ctx, func(daemon *virt.Libvirt) error { return daemon.DomainCreate(homes[0].Domain) })
	}
	return fmt.Errorf("%s, and nothing tells where it ran last: run virsh start on the right host", m.seen)
}
