package lab

import (
	"context"
	"errors"
	"sync"
)

// An outage takes a node's devices off the network, those that start later too.
type outage struct {
	mu       sync.Mutex
	down     bool
	switches []func(unreachable bool) error
}

// add takes in a device that has just started.
func (o *outage) add(set func(unreachable bool) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.switches = append(o.switches, set); o.down {
		return set(true)
	}
	return nil
}

func (o *outage) set(down bool) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.down == down {
		return nil
	}
	o.down = down
	for _, set := range o.switches {
		err = errors.Join(err, set(down))
	}
	return err
}

// SetBMCDown makes every device of the node stop answering, or answer again. A lab has one vCenter, so that is away
// for every node while any of its nodes has its BMC down.
func (n *Node) SetBMCDown(down bool) error { return n.devices.outage.set(down) }

// ipmiSwitch bounds the wait for an ipmi_sim that is started again.
func ipmiSwitch(set func(context.Context, bool) error) func(bool) error {
	return func(unreachable bool) error {
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		return set(ctx, unreachable)
	}
}

// vCenterSwitch is one node's share in the outage of the vCenter.
func (l *Lab) vCenterSwitch(vCenter interface{ SetUnreachable(bool) }) func(bool) error {
	return func(unreachable bool) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.vCenterOutages += map[bool]int{true: 1, false: -1}[unreachable]
		vCenter.SetUnreachable(l.vCenterOutages > 0)
		return nil
	}
}
