package libvirt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

// A transport logs in over a TCP connection, and returns the stream to the daemon.
type transport func(net.Conn, agentparams.LibvirtHost) (net.Conn, error)

// A host connects when it is first used, and again after an error.
type host struct {
	agentparams.LibvirtHost
	logIn  transport
	tcp    net.Conn
	daemon *virt.Libvirt
}

func hostsOf(params sdk.Params) ([]*host, error) {
	uris, err := agentparams.LibvirtHosts(params)
	if err != nil {
		return nil, err
	}
	hosts := make([]*host, len(uris))
	for i, uri := range uris {
		over := overTLS
		if uri.User != "" {
			over = overSSH
		}
		logIn, err := over(params)
		if err != nil {
			return nil, sdk.Fatal(err)
		}
		hosts[i] = &host{LibvirtHost: uri, logIn: logIn}
	}
	return hosts, nil
}

// do makes calls to the daemon. They take no context, so the end of ctx closes the connection under them.
func (h *host) do(ctx context.Context, calls func(*virt.Libvirt) error) (err error) {
	defer func() {
		if err != nil {
			h.close()
			err = h.explain(ctx, err)
		}
	}()
	if h.tcp == nil {
		if h.tcp, err = new(net.Dialer).DialContext(ctx, "tcp", h.Address); err != nil {
			return err
		}
	}
	tcp := h.tcp
	defer context.AfterFunc(ctx, func() { _ = tcp.Close() })()
	if h.daemon == nil {
		stream, err := h.logIn(tcp, h.LibvirtHost)
		if err != nil {
			return err
		}
		h.daemon = virt.NewWithDialer(dialers.NewAlreadyConnected(stream))
		if err := h.daemon.ConnectToURI(virt.ConnectURI(h.Driver)); err != nil {
			return err
		}
	}
	return calls(h.daemon)
}

// close says no goodbye, for which the library would wait without a limit.
func (h *host) close() {
	if h.tcp != nil {
		_ = h.tcp.Close()
	}
	h.tcp, h.daemon = nil, nil
}

func (h *host) explain(ctx context.Context, err error) error {
	refusal, answered := errors.AsType[virt.Error](err)
	switch code := virt.ErrorNumber(refusal.Code); {
	case errors.Is(ctx.Err(), context.Canceled):
		return context.Canceled
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer in time: check hosts, the network path to it, and its libvirt daemon", h.Address)
	case sdk.IsFatal(err) || errors.Is(err, errNoSocket):
		return fmt.Errorf("%s: %w", h.Address, err)
	case !answered:
		return fmt.Errorf("cannot reach libvirt on %s (%w): check hosts, the network path to it, and its libvirt daemon", h.Address, err)
	case strings.Contains(refusal.Message, "authentication required"): // the library skips SASL in silence
		return sdk.Fatal(fmt.Errorf("libvirt on %s asks for a SASL login, which this agent cannot give: use SSH, or TLS with auth_tls=\"none\"", h.Address))
	case code == virt.ErrAuthFailed || code == virt.ErrAuthUnavailable || code == virt.ErrOperationDenied || code == virt.ErrAccessDenied:
		return sdk.Fatal(fmt.Errorf("libvirt on %s refused (%w): give the user read-write access, as the group libvirt does", h.Address, err))
	}
	return fmt.Errorf("libvirt on %s answered: %w", h.Address, err)
}
