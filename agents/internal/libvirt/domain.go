package libvirt

import (
	"encoding/hex"
	"fmt"
	"strings"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/nodefence/nodefence/internal/smbios"
)

// A domain is what one host says of the node's VM.
type domain struct {
	virt.Domain
	host  *host
	state virt.DomainState
	// reason counts only when it is shut off. A daemon may forget it when it restarts.
	reason                  virt.DomainShutoffReason
	persistent, managedSave bool
}

// lookUp returns the domains that have the UUID in either byte order, or else the one with the name.
func lookUp(daemon *virt.Libvirt, uuid, name string) (found []virt.Domain, err error) {
	keep := func(d virt.Domain, err error) error {
		if err == nil {
			found = append(found, d)
		} else if !virt.IsNotFound(err) {
			return err
		}
		return nil
	}
	for _, form := range smbios.Forms(uuid) {
		id, _ := hex.DecodeString(strings.ReplaceAll(form, "-", ""))
		if err := keep(daemon.DomainLookupByUUID(virt.UUID(id))); err != nil {
			return nil, err
		}
	}
	if found == nil && name != "" {
		err = keep(daemon.DomainLookupByName(name))
	}
	return found, err
}

func (d *domain) read(daemon *virt.Libvirt) error {
	persistent, err := daemon.DomainIsPersistent(d.Domain)
	if err != nil {
		return err
	}
	state, reason, err := daemon.DomainGetState(d.Domain, 0)
	if err != nil {
		return err
	}
	// This comes after the state, so that a save between the two is seen by one of them.
	saved, err := daemon.DomainHasManagedSaveImage(d.Domain, 0)
	d.state, d.reason, d.persistent, d.managedSave = virt.DomainState(state), virt.DomainShutoffReason(reason), persistent != 0, saved != 0
	return err
}

// active includes crashed, which is a guest that has failed inside a process that is still there.
func (d domain) active() bool  { return d.state != virt.DomainShutoff }
func (d domain) running() bool { return d.state == virt.DomainRunning || d.state == virt.DomainBlocked }

func (d domain) saved() bool {
	return !d.active() && (d.managedSave || d.reason == virt.DomainShutoffSaved)
}

func (d domain) migrated() bool { return !d.active() && d.reason == virt.DomainShutoffMigrated }

// ended reports whether the host remembers that a run of the domain came to its end there.
func (d domain) ended() bool {
	return !d.active() && !d.saved() && !d.migrated() && d.reason != virt.DomainShutoffUnknown
}

var stateNames = map[virt.DomainState]string{
	virt.DomainRunning: "running", virt.DomainBlocked: "idle", virt.DomainPaused: "paused", virt.DomainShutdown: "shutting down",
	virt.DomainShutoff: "shut off", virt.DomainCrashed: "crashed", virt.DomainPmsuspended: "suspended",
}

func (d domain) String() string {
	state, known := stateNames[d.state]
	switch {
	case !known:
		state = fmt.Sprint("state ", int32(d.state))
	case d.saved():
		state = "saved"
	case d.migrated():
		state = "migrated away"
	}
	return fmt.Sprintf("domain %q on %s reads %s", d.Name, d.host.Address, state)
}
