package libvirt

import (
	"testing"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/nodefence/nodefence/agents/internal/power"
)

// libvirt's test driver cannot migrate. The agent's other tests are in agents/cmd/nodefence-agents and test/vms.
func TestAMigratedDomainIsOffOnlyIfThisFenceDestroyedIt(t *testing.T) {
	off := func(address string, reason virt.DomainShutoffReason) domain {
		d := domain{host: &host{}, state: virt.DomainShutoff, reason: reason, persistent: true}
		d.host.Address = address
		return d
	}
	left := off("b", virt.DomainShutoffMigrated)
	for name, c := range map[string]struct {
		seen        domains
		destroyedOn string
		proof       bool
	}{
		"to a host that is not listed":           {domains{left}, "", false},
		"and defined where it never ran":         {domains{left, off("a", virt.DomainShutoffUnknown)}, "", false},
		"and runs on the other":                  {domains{left, {host: &host{}, state: virt.DomainRunning, persistent: true}}, "", false},
		"and was saved on the other":             {domains{left, off("a", virt.DomainShutoffSaved)}, "a", false},
		"and an old fence destroyed it":          {domains{left, off("a", virt.DomainShutoffDestroyed)}, "", false},
		"and once shut itself down":              {domains{off("a", virt.DomainShutoffShutdown), left}, "", false},
		"just before this fence's destroy":       {domains{left, off("a", virt.DomainShutoffDestroyed)}, "b", false},
		"and this fence destroyed it after that": {domains{left, off("a", virt.DomainShutoffDestroyed)}, "a", true},
	} {
		if reading, err := c.seen.judge(c.destroyedOn); (err == nil && reading.State == power.Off) != c.proof {
			t.Errorf("%s: got %+v, %v; want proof: %t", name, reading, err, c.proof)
		}
	}
}
