package libvirt

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

var errNoSocket = errors.New("SSH works, but libvirt's socket does not open")

func overSSH(params sdk.Params) (transport, error) {
	signer, err := ssh.ParsePrivateKey([]byte(params.String("key")))
	if err != nil {
		return nil, fmt.Errorf(`parameter "key" is not valid (%w): give the contents of a private key's file, without a passphrase`, err)
	}
	known, err := knownHosts(params.String("known_hosts"))
	if err != nil {
		return nil, fmt.Errorf(`parameter "known_hosts" is not valid (%w): give lines as ssh-keyscan prints them`, err)
	}
	return func(tcp net.Conn, host agentparams.LibvirtHost) (net.Conn, error) {
		config := &ssh.ClientConfig{User: host.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: fatalIfUnknown(known)}
		if !strings.Contains(params.String("known_hosts"), "@cert-authority") {
			config.HostKeyAlgorithms = algorithms(known, host.Address, tcp.RemoteAddr())
		}
		conn, channels, requests, err := ssh.NewClientConn(tcp, host.Address, config)
		if err != nil {
			if strings.Contains(err.Error(), "unable to authenticate") { // it has no type
				err = sdk.Fatal(fmt.Errorf("SSH refused the login: add the public half of key to the authorized_keys of %s", host.User))
			}
			return nil, err
		}
		client := ssh.NewClient(conn, channels, requests)
		for _, socket := range host.Sockets {
			var stream net.Conn
			if stream, err = client.Dial("unix", socket); !errors.As(err, new(*ssh.OpenChannelError)) {
				return stream, err
			}
		}
		return nil, fmt.Errorf("%w (%w): check that the daemon runs, that %s may open %s, and that sshd allows forwarding",
			errNoSocket, err, host.User, strings.Join(host.Sockets, " or "))
	}, nil
}

// knownHosts goes through a file, since the library reads nothing else.
func knownHosts(lines string) (ssh.HostKeyCallback, error) {
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(lines)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	known, err := knownhosts.New(file.Name())
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "knownhosts: "+file.Name()+":", "line ", 1))
	}
	return known, nil
}

func fatalIfUnknown(known ssh.HostKeyCallback) ssh.HostKeyCallback {
	return func(address string, remote net.Addr, key ssh.PublicKey) error {
		if err := known(address, remote, key); err != nil {
			return sdk.Fatal(fmt.Errorf("its host key %s is not trusted (%w): if that is this host's, list it in known_hosts under %s",
				ssh.FingerprintSHA256(key), err, knownhosts.Normalize(address)))
		}
		return nil
	}
}

// algorithms returns those of the keys that are known for a host, which would otherwise show one of another kind.
func algorithms(known ssh.HostKeyCallback, address string, remote net.Addr) (names []string) {
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](known(address, remote, nobodys)); ok {
		for _, want := range mismatch.Want {
			if kind := want.Key.Type(); kind == ssh.KeyAlgoRSA {
				names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			} else {
				names = append(names, kind)
			}
		}
	}
	return names
}
