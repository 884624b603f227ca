package libvirt

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

func overTLS(params sdk.Params) (transport, error) {
	pair, err := tls.X509KeyPair([]byte(params.String("certificate")), []byte(params.String("key")))
	if err != nil {
		return nil, fmt.Errorf(`parameters "certificate" and "key" are not a pair (%w): give the contents of clientcert.pem and clientkey.pem`, err)
	}
	shared := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}
	if params.Has("ca") {
		if shared.RootCAs, err = endpoint.Roots(params.String("ca")); err != nil {
			return nil, err
		}
	}
	return func(tcp net.Conn, host agentparams.LibvirtHost) (net.Conn, error) {
		config := shared.Clone()
		config.ServerName, _, _ = net.SplitHostPort(host.Address)
		stream := tls.Client(tcp, config)
		err := stream.Handshake() //nolint:noctx // the caller closes tcp to cancel
		if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, sdk.Fatal(fmt.Errorf("its certificate is not trusted (%w): set ca to its issuer, and name the host as the certificate does", untrusted.Err))
		} else if err != nil {
			return nil, err
		}
		// The daemon sends one byte if it accepts the client's certificate, and hangs up if not.
		if _, err := io.ReadFull(stream, make([]byte, 1)); err != nil {
			return nil, fmt.Errorf("it hung up on the client's certificate, so check that certificate's issuer and tls_allowed_dn_list: %w", err)
		}
		return stream, nil
	}, nil
}
