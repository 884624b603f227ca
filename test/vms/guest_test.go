//go:build vms

package vms_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/deploy/packaging/tree"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/machine"
	"github.com/nodefence/nodefence/test/lab/process"
)

const kernelOptions = "console=ttyS0 quiet panic=1 mitigations=off cryptomgr.notests init_on_alloc=0 randomize_kstack_offset=0 apparmor=0 GOGC=300 "

// startQEMU boots a disk under software emulation. The archives appear as /dev/vdb and on.
func startQEMU(console, disk, variables string, archives []string, more ...string) (*process.Process, error) {
	nice, err := exec.LookPath("nice")
	if err != nil {
		return nil, err
	}
	args := []string{
		"qemu-system-x86_64", "-accel", "tcg", "-m", "1536", "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
		"-kernel", kernel, "-initrd", initramfs, "-append", kernelOptions + variables,
		"-drive", "if=virtio,format=raw,cache=unsafe,file=" + disk,
	}
	for _, archive := range archives {
		args = append(args, "-drive", "if=virtio,format=raw,readonly=on,file="+archive)
	}
	return process.Start(process.Spec{Path: nice, Args: append(args, more...), Env: []string{"PATH=" + os.Getenv("PATH")}, Log: console})
}

// A guest is the machine.System that QEMU runs.
type guest struct {
	name, uuid, api string
	number          int
	disk, config    string
	// shell is the socket of its second serial port.
	shell string
	qemu  *process.Process
	*machine.Machine
}

func bootGuest(ctx context.Context, plane *controlplane.ControlPlane, number int) (*guest, error) {
	dir, err := process.TempDir()
	if err != nil {
		return nil, err
	}
	g := &guest{
		name: fmt.Sprint("guest", number), uuid: string(uuid.NewUUID()), api: plane.Config().Host[len("https://"):], number: number,
		disk: filepath.Join(dir, "disk.img"), config: filepath.Join(dir, "config.tar"), shell: filepath.Join(dir, "shell"),
	}
	if _, err := command.Output(exec.CommandContext(ctx, "cp", "--sparse=always", preparedDisk, g.disk)); err != nil {
		return nil, err
	}
	if err := g.writeConfig(plane); err != nil {
		return nil, err
	}
	g.Machine = machine.New(g.name, g.uuid, g, 0)
	return g, nil
}

func (g *guest) writeConfig(plane *controlplane.ControlPlane) error {
	config, err := plane.NodeConfig(g.name)
	if err != nil {
		return err
	}
	if err := controlplane.WriteKubeconfig(g.config, config); err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(g.config)
	if err != nil {
		return err
	}
	archive, err := tree.Tree{"kubeconfig": {Content: kubeconfig}}.Tar()
	if err != nil {
		return err
	}
	return os.WriteFile(g.config, archive, 0o600)
}

func (g *guest) variables() string {
	return fmt.Sprintf("NODE=%s NUMBER=%d API=%s panic=0", g.name, g.number, g.api)
}

func (g *guest) Boot() {
	log.Print(g.name, " boots")
	var err error
	g.qemu, err = startQEMU(filepath.Join(logs, g.name+".log"), g.disk, g.variables(),
		[]string{g.config}, "-uuid", g.uuid, "-serial", "unix:"+g.shell+",server=on,wait=off", "-device", "i6300esb", "-action", "watchdog=reset",
		"-drive", "if=virtio,format=raw,cache=unsafe,file.locking=off,file="+sharedDisk,
		"-netdev", fmt.Sprintf("tap,id=net,ifname=tap%d,script=no,downscript=no", g.number),
		"-device", fmt.Sprintf("virtio-net-pci,netdev=net,romfile=,mac=52:54:00:77:00:%02x", g.number))
	if err != nil {
		log.Fatalf("booting %s: %v", g.name, err)
	}
	// A reset ends QEMU, so that a test can hold back the next boot. Nothing but the watchdog resets a guest.
	go func(qemu *process.Process) {
		if qemu.ExitCode() == 0 {
			log.Print(g.name, " was reset")
			g.Reset()
		}
	}(g.qemu)
}

// run runs one line of shell in the guest.
func (g *guest) run(ctx context.Context, line string) error {
	port, err := (&net.Dialer{}).DialContext(ctx, "unix", g.shell)
	if err != nil {
		return err
	}
	defer func() { _ = port.Close() }()
	_, err = fmt.Fprintln(port, line)
	var status int
	if err = errors.Join(err, port.SetDeadline(time.Now().Add(patience))); err == nil {
		_, err = fmt.Fscan(port, &status)
	}
	if err != nil || status != 0 {
		return fmt.Errorf("%s ran %q with the status %d (%w)", g.name, line, status, err)
	}
	return nil
}

func (g *guest) Halt() {
	g.qemu.Kill()
	log.Print(g.name, " is off")
}

func (g *guest) SetFrozen(frozen bool) {
	if frozen {
		g.qemu.Freeze()
	} else {
		g.qemu.Thaw()
	}
}

func (g *guest) SetConnected(connected bool) {
	state := map[bool]string{true: "up", false: "down"}[connected]
	if err := ip(context.Background(), fmt.Sprintf("link set tap%d %s\n", g.number, state)); err != nil {
		log.Fatal(err)
	}
}
