// Package libvirtd runs libvirt's real daemon as an ordinary user, with all of its files in a temporary folder. It is
// reached over its own TLS, or through OpenSSH's real sshd.
package libvirtd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/process"
)

const startTimeout = 2 * time.Minute

const daemonConfig = `unix_sock_dir = "%[1]s"
auth_unix_rw = "none"
listen_addr = "%[2]s"
tls_port = "%[3]s"
ca_file = "%[1]s/ca.pem"
cert_file = "%[1]s/cert.pem"
key_file = "%[1]s/key.pem"
host_uuid = "%[4]s"
`

// Options describe a daemon. The zero value has only libvirt's test driver, whose domains run nothing.
type Options struct {
	// IP is where it listens, by default on loopback.
	IP string
	// QEMU loads the real driver. Its guests end with the daemon.
	QEMU bool
	// Config holds more lines for libvirtd.conf.
	Config string
}

// A Daemon is one libvirt host.
type Daemon struct {
	// Libvirt is the test's own connection. The test driver forgets its domains when it has none.
	*virt.Libvirt

	options                     Options
	dir, driver, path           string
	tlsAddress, sshAddress      string
	knownHosts                  string
	connection                  net.Conn
	daemonProcess, serverForSSH *process.Process
}

// Start runs a daemon.
func Start(ctx context.Context, options Options) (*Daemon, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	options.IP = cmp.Or(options.IP, devices.Loopback)
	d := &Daemon{options: options, driver: "test", path: "/default"}
	if options.QEMU {
		d.driver, d.path = "qemu", "/session"
	}
	err := d.prepare()
	if err == nil {
		err = d.run(ctx)
	}
	if err == nil {
		err = d.runSSH(ctx)
	}
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("starting a libvirt host: %w", err)
	}
	return d, nil
}

func (d *Daemon) prepare() (err error) {
	if d.dir, err = process.TempDir(); err != nil {
		return err
	}
	if d.tlsAddress, err = process.FreeAddress(d.options.IP); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(d.tlsAddress)
	server := authority().issue(net.ParseIP(d.options.IP))
	err = errors.Join(
		os.Mkdir(d.file("drivers"), 0o700), os.Mkdir(d.file("libvirt"), 0o700),
		d.write("libvirtd.conf", fmt.Sprintf(daemonConfig, d.dir, d.options.IP, port, uuid.NewUUID())+d.options.Config),
		d.write("libvirt/qemu.conf", "stdio_handler = \"file\"\n"), // or it would start virtlogd
		d.write("ca.pem", authority().Certificate), d.write("cert.pem", server.Certificate), d.write("key.pem", server.Key),
	)
	if err != nil || !d.options.QEMU {
		return err
	}
	const driver = "libvirt_driver_qemu.so"
	return os.Symlink(filepath.Join("/usr/lib/x86_64-linux-gnu/libvirt/connection-driver", driver), d.file("drivers/"+driver))
}

func (d *Daemon) run(ctx context.Context) (err error) {
	if d.daemonProcess, err = d.start(ctx, "libvirtd", "--listen", "--config", d.file("libvirtd.conf"), "--pid-file", d.file("pid")); err != nil {
		return err
	}
	err = d.daemonProcess.Await(ctx, func(ctx context.Context) (err error) {
		d.connection, err = new(net.Dialer).DialContext(ctx, "unix", d.Socket())
		return err
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = d.connection.Close() })()
	d.Libvirt = virt.NewWithDialer(dialers.NewAlreadyConnected(d.connection))
	if err := d.ConnectToURI(virt.ConnectURI(d.driver + "://" + d.path)); err != nil {
		return fmt.Errorf("%w\n%s", err, d.daemonProcess.LogTail())
	}
	return nil
}

// start shows root to a program as nobody, since for root both daemons use the system's folders.
func (d *Daemon) start(ctx context.Context, program string, args ...string) (*process.Process, error) {
	path, err := tools.Path(ctx, program)
	if err != nil {
		return nil, err
	}
	if os.Getuid() == 0 || d.options.QEMU {
		// QEMU leaves its session, but cannot leave its PID namespace. The shell reaps it there, or libvirt would wait for ever.
		args = append([]string{
			"--map-user=65534", "--map-group=65534", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `"$@"; exit`, "sh", path,
		}, args...)
		if path, err = exec.LookPath("unshare"); err != nil {
			return nil, err
		}
	}
	env := []string{"PATH=/usr/bin:/bin", "LIBVIRT_DRIVER_DIR=" + d.file("drivers")}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"} {
		env = append(env, name+"="+d.dir)
	}
	for _, bus := range []string{"SYSTEM", "SESSION"} {
		env = append(env, "DBUS_"+bus+"_BUS_ADDRESS=unix:path="+d.file("no-bus"))
	}
	return process.Start(process.Spec{Path: path, Args: args, Env: env, Log: d.file(program + ".log")})
}

func (d *Daemon) file(name string) string { return filepath.Join(d.dir, name) }

func (d *Daemon) write(name, content string) error {
	return os.WriteFile(d.file(name), []byte(content), 0o600)
}

// Socket returns the path of the daemon's read-write socket.
func (d *Daemon) Socket() string { return d.file("libvirt-sock") }

// TLSAddress returns host:port.
func (d *Daemon) TLSAddress() string { return d.tlsAddress }

// TLSParams returns the libvirt agent's parameters. All but hosts suit every daemon of this process.
func (d *Daemon) TLSParams() map[string]string {
	return map[string]string{
		"hosts": d.driver + "+tls://" + d.tlsAddress + d.path,
		"ca":    authority().Certificate, "certificate": client().Certificate, "key": client().Key,
	}
}

// Define adds a domain to the test driver, shut off.
func (d *Daemon) Define(name, uuid string) (virt.Domain, error) {
	return d.DomainDefineXML(TestDomain(name, uuid, ""))
}

// TestDomain returns the XML of a domain for the test driver, with more elements.
func TestDomain(name, uuid, more string) string {
	return fmt.Sprintf(`<domain type="test" xmlns:test="http://libvirt.org/schemas/domain/test/1.0">
<name>%s</name><uuid>%s</uuid><memory>1024</memory><os><type>hvm</type></os>%s</domain>`, name, uuid, more)
}

// Freeze makes the daemon take connections and answer nothing, until thaw is called.
func (d *Daemon) Freeze() (thaw func()) {
	d.daemonProcess.Freeze()
	return d.daemonProcess.Thaw
}

// Restart ends the daemon and its guests, as a reboot of the host would, and starts it with the same files.
func (d *Daemon) Restart(ctx context.Context) error {
	d.daemonProcess.Kill()
	return errors.Join(os.Remove(d.Socket()), os.Remove(d.file("pid")), d.run(ctx))
}

// Close ends the daemon and its guests.
func (d *Daemon) Close() {
	for _, p := range []*process.Process{d.serverForSSH, d.daemonProcess} {
		if p != nil {
			p.Kill()
		}
	}
}
