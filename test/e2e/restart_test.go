package e2e_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/lab"
	"github.com/nodefence/nodefence/internal/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/internal/lab/labtest"
)

func TestAControllerKilledInMidFenceRepeatsNothing(t *testing.T) {
	c := labtest.Own(t, lab.Options{Nodes: 2})
	n := c.Add("victim")
	bmc := onRedfish(t, n, redfishmock.Quirks{OffDelay: 2 * time.Second})
	db := n.RunStatefulSet()

	n.Cut()
	c.Eventually("the off", func(context.Context) error {
		if len(bmc.Resets()) == 0 {
			return errors.New("the BMC has received nothing")
		}
		return nil
	})
	c.Controller().Kill()
	n.WantUnreleased()
	_, err := c.StartController(t.Context())
	must(t, err)

	_, err = db.AwaitMove(t.Context(), n.Name())
	must(t, err)
	n.Fence("switch the machine on", func(*api.NodeFence) bool { return len(n.Actions()) == 2 })
	n.Restore()
	n.Phase(api.PhaseRecovered)
	// The machine would not notice a second off while the first is under way, but its BMC does.
	if resets := bmc.Resets(); !slices.Equal(resets, []string{"ForceOff", "On"}) {
		t.Errorf("the BMC received %q", resets)
	}
	n.WantUnmarked()
}
