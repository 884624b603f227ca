package libvirt

import (
	"testing"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/nodefence/nodefence/agents/internal/power"
)

// libvirt's test driver cannot migrate. The agent's other tests are in agents/cmd/nodefence-agents and test/vms.
func TestAMigratedDomainIsOffOnlyIfAnotherHostSawItStop(t *testing.T) {
	off := func(reason virt.DomainShutoffReason) domain {
		return domain{host: &host{}, state: virt.DomainShutoff, reason: reason, persistent: true}
	}
	left := off(virt.DomainShutoffMigrated)
	for name, c := range map[string]struct {
		seen  domains
		proof bool
	}{
		"to a host that is not listed":      {domains{left}, false},
		"and defined where it never ran":    {domains{left, off(virt.DomainShutoffUnknown)}, false},
		"and runs on the other":             {domains{left, {host: &host{}, state: virt.DomainRunning, persistent: true}}, false},
		"and was saved on the other":        {domains{left, off(virt.DomainShutoffSaved)}, false},
		"and was destroyed on the other":    {domains{left, off(virt.DomainShutoffDestroyed)}, true},
		"and shut itself down on the other": {domains{off(virt.DomainShutoffShutdown), left}, true},
	} {
		if reading, err := c.seen.judge(); (err == nil && reading.State == power.Off) != c.proof {
			t.Errorf("%s: got %+v, %v; want proof: %t", name, reading, err, c.proof)
		}
	}
}
