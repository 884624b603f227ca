package devices

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// The login that every simulated device accepts.
const (
	Username = "fencer"
	Password = "lab-s3cret-pw"
)

// Loopback is where a device listens unless it is given another IP address.
const Loopback = "127.0.0.1"

// HTTP is a device's web server.
type HTTP struct {
	server      *http.Server
	scheme      string
	address     *net.TCPAddr
	unreachable atomic.Bool
	latency     atomic.Int64
}

// ServeHTTP listens on a free port of the IP address, or of Loopback if that is empty.
func ServeHTTP(ip string, handler http.Handler) (*HTTP, error) {
	listener, err := listen(ip)
	if err != nil {
		return nil, err
	}
	return serve(listener, "http", handler), nil
}

func listen(ip string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(cmp.Or(ip, Loopback), "0"))
}

func serve(listener net.Listener, scheme string, handler http.Handler) *HTTP {
	h := &HTTP{scheme: scheme, address: listener.Addr().(*net.TCPAddr)}
	h.server = &http.Server{Handler: h.impair(handler), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = h.server.Serve(listener) }()
	return h
}

func (h *HTTP) impair(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.unreachable.Load() {
			panic(http.ErrAbortHandler)
		}
		for start := time.Now(); h.latency.Load() == 0 || r.Context().Err() == nil; {
			left := time.Duration(h.latency.Load()) - time.Since(start)
			if left <= 0 {
				next.ServeHTTP(w, r)
				return
			}
			time.Sleep(min(left, 20*time.Millisecond))
		}
	})
}

// Address returns host:port.
func (h *HTTP) Address() string { return h.address.String() }

// Host returns the IP address.
func (h *HTTP) Host() string { return h.address.IP.String() }

// Port returns the TCP port.
func (h *HTTP) Port() int { return h.address.Port }

// URL returns the scheme, the host and the port.
func (h *HTTP) URL() string { return h.scheme + "://" + h.Address() }

// SetUnreachable makes the device drop every request unanswered.
func (h *HTTP) SetUnreachable(unreachable bool) { h.unreachable.Store(unreachable) }

// SetLatency delays every request, those that already wait too. A long delay stands for a device that times out.
func (h *HTTP) SetLatency(latency time.Duration) { h.latency.Store(int64(latency)) }

// Close stops the server and drops its connections.
func (h *HTTP) Close() { _ = h.server.Close() }
