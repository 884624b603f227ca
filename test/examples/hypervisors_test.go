package examples_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/devices/proxmoxmock"
)

// fillBlock puts lines in place of the words that stand for them in a Secret.
func (e *example) fillBlock(words, lines string) {
	e.t.Helper()
	e.replace(words, strings.ReplaceAll(lines, "\n", nextKey))
}

func libvirtPool(t *testing.T, e *example) {
	e.replace("for: 10s", "for: 1s")
	idle := e.worker("libvirt-pool", "kvm-guest")
	n := e.AddWith(lab.NodeOptions{Name: "kvm-guest2", Labels: map[string]string{workers + "-kvm-guest": ""}})
	first, err := idle.Libvirt()
	must(t, err)
	second, err := n.Libvirt()
	must(t, err)
	e.replace("qemu+ssh://fencer@kvm1.example.com/system", first.Params()["hosts"])
	e.replace("qemu+ssh://fencer@kvm2.example.com/system", second.Params()["hosts"])
	e.fillBlock("the private key of fencer, a member of the group libvirt", first.Params()["key"])
	e.fillBlock("the output of ssh-keyscan kvm1.example.com kvm2.example.com", first.Params()["known_hosts"]+second.Params()["known_hosts"])
	e.apply()
	db := n.RunStatefulSet()

	n.Hang()
	wantMoved(t, db, n)
	wantRebooted(t, n)
	idle.WantActions()
}

func proxmoxPool(t *testing.T, e *example) {
	e.replace("for: 10s", "for: 1s")
	n := e.worker("proxmox-pool", "pve-guest")
	cluster, err := n.Proxmox()
	must(t, err)
	dead, err := cluster.ServeCutOff("pve2")
	must(t, err)
	t.Cleanup(dead.Close)
	dead.SetUnreachable(true)
	e.replace("pve1.example.com", dead.Address())
	e.replace("pve2.example.com", cluster.Address())
	e.replace("change-me", devices.Password)
	e.replace("# Add ca", "ca: "+strconv.Quote(cluster.CA())+" #")
	e.apply()

	vm := cluster.VM(proxmoxmock.FirstID)
	vm.Edit(func(vm *proxmoxmock.State) { vm.HA, vm.Lock = "started", "backup" })
	n.Hang()
	n.Says("until that task ends")
	n.WantUnreleased()
	vm.Edit(func(vm *proxmoxmock.State) { vm.Lock = "" })
	e.Eventually("HA to stop the VM and start it", func(context.Context) error {
		if vm.Round(); len(n.Actions()) < 2 {
			return errors.New("it has not")
		}
		return nil
	})
	wantRebooted(t, n)
}
