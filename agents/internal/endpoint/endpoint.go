// Package endpoint reaches one device over HTTPS and nothing else: no proxy, no redirect to another host, and no
// endless reply.
package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/sdk"
)

const (
	connectTimeout = 10 * time.Second
	requestTimeout = 20 * time.Second
	idleTimeout    = 90 * time.Second
	maxRedirects   = 3
)

var errElsewhere = errors.New("it points to another host")

// An Endpoint is a device's address, and a client for it.
type Endpoint struct {
	URL    *url.URL
	Client *http.Client

	param     string
	maxReply  int64
	transport *http.Transport
}

// New reads the address from the named parameter, and whom to trust from TrustParams. Its errors are fatal.
func New(params sdk.Params, param string, maxReply int64) (*Endpoint, error) {
	address, err := agentparams.Address(params, param)
	if err != nil {
		return nil, err
	}
	return At(address, params, param, maxReply)
}

// At is New for one of the addresses that a parameter lists.
func At(address *url.URL, params sdk.Params, param string, maxReply int64) (*Endpoint, error) {
	config, err := trust(params)
	if err != nil {
		return nil, sdk.Fatal(err)
	}
	e := &Endpoint{URL: address, param: param, maxReply: maxReply, transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSClientConfig: config, MaxResponseHeaderBytes: 64 << 10,
		IdleConnTimeout: idleTimeout,
	}}
	e.Client = &http.Client{Transport: e, Timeout: requestTimeout, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return e, nil
}

// RoundTrip sends a request, if it is for this device.
func (e *Endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != origin(e.URL) {
		return nil, errElsewhere
	}
	response, err := e.transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, e.maxReply)
	}
	return response, err
}

func origin(u *url.URL) string {
	host := strings.TrimSuffix(u.Host, map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(host)
}

// Close drops the connections, of which a BMC has few to spare.
func (e *Endpoint) Close() { e.transport.CloseIdleConnections() }

// Explain names the cause and the fix of a failure to talk to the device. It returns nil for any other error.
func (e *Endpoint) Explain(err error) error {
	var (
		host      = e.URL.Host
		untrusted *tls.CertificateVerificationError
		pin       thumbprintError
		request   *url.Error
		network   net.Error
	)
	switch {
	case errors.As(err, &untrusted):
		return sdk.Fatal(untrustedError{host, untrusted})
	case errors.As(err, &pin):
		return sdk.Fatal(fmt.Errorf("%s: %w", host, pin))
	case errors.Is(err, errElsewhere):
		return sdk.Fatal(fmt.Errorf("%s points to another host, which is not followed: set %s to the device's own address", host, e.param))
	case errors.As(err, new(*http.MaxBytesError)):
		return fmt.Errorf("%s sent a reply of more than %d MiB: check that %s names the right device", host, e.maxReply>>20, e.param)
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, &network) && network.Timeout():
		return fmt.Errorf("%s did not answer in time: check %s, the network path to it, and that it has power", host, e.param)
	// Most errors of crypto/tls have no type.
	case errors.As(err, &request) && strings.Contains(request.Err.Error(), "tls: "):
		return fmt.Errorf("%s answers, but TLS with it failed (%w): give it TLS 1.2 or later with an AES cipher suite and a well-formed certificate, "+
			"in its settings or by a firmware update", host, request.Err)
	case errors.As(err, &request):
		return fmt.Errorf("cannot reach %s (%w): check %s, the network path to it, and that it has power", host, request.Err, e.param)
	}
	return nil
}
