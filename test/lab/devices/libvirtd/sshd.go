package libvirtd

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os/user"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab/process"
)

// Like a stock server it has keys of several kinds, of which ssh would record only the Ed25519 one.
const sshdConfig = `ListenAddress %[2]s
HostKey %[1]s/key.pem
HostKey %[1]s/ed25519
AuthorizedKeysFile %[1]s/authorized_keys
AuthenticationMethods publickey
StrictModes no
PidFile none
MaxSessions 0
`

func (d *Daemon) runSSH(ctx context.Context) (err error) {
	if err := tools.InstallDebian(ctx, "libwrap0"); err != nil { // sshd is only unpacked, and nothing else brings this
		return err
	}
	if d.sshAddress, err = process.FreeAddress(d.options.IP); err != nil {
		return err
	}
	private, public := NewSSHKey()
	d.knownHosts = knownhosts.Line([]string{d.sshAddress}, public) + "\n"
	login := sure(ssh.ParsePrivateKey([]byte(client().Key))).PublicKey()
	if err := errors.Join(d.write("ed25519", private), d.write("sshd_config", fmt.Sprintf(sshdConfig, d.dir, d.sshAddress)),
		d.write("authorized_keys", "restrict,port-forwarding "+string(ssh.MarshalAuthorizedKey(login)))); err != nil {
		return err
	}
	if d.serverForSSH, err = d.start(ctx, "sshd", "-D", "-e", "-f", d.file("sshd_config")); err != nil {
		return err
	}
	return d.serverForSSH.Await(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.sshAddress)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// NewSSHKey returns a private key as ssh-keygen writes it, and its public half.
func NewSSHKey() (string, ssh.PublicKey) {
	public, private, _ := ed25519.GenerateKey(nil)
	return string(pem.EncodeToMemory(sure(ssh.MarshalPrivateKey(private, "")))), sure(ssh.NewPublicKey(public))
}

// SSHAddress returns host:port.
func (d *Daemon) SSHAddress() string { return d.sshAddress }

// SSHParams returns the libvirt agent's parameters. The key suits every daemon of this process.
func (d *Daemon) SSHParams() map[string]string { return d.sshParams(d.Socket()) }

func (d *Daemon) sshParams(socket string) map[string]string {
	name := "nobody"
	if me, err := user.Current(); err == nil && me.Uid != "0" && !d.options.QEMU {
		name = me.Username
	}
	return map[string]string{
		"hosts": fmt.Sprintf("%s+ssh://%s@%s%s?socket=%s", d.driver, name, d.sshAddress, d.path, socket),
		"key":   client().Key, "known_hosts": d.knownHosts,
	}
}
