// Package powerstrip is the HTTP power strip that examples/custom-agent drives. GET /outlets/N answers "on" or "off",
// and a PUT of either word switches the outlet. It also speaks as a first-generation Shelly, for examples/smart-plug.yaml.
package powerstrip

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// A Strip has one machine in each outlet, counted from 1.
type Strip struct {
	*devices.HTTP
	machines  []devices.Machine
	ignoreOff atomic.Bool
}

// Start serves the machines on an IP address, or on loopback if that is empty.
func Start(ip string, machines ...devices.Machine) (s *Strip, err error) {
	s = &Strip{machines: machines}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /outlets/{outlet}", s.serveOutlet)
	mux.HandleFunc("PUT /outlets/{outlet}", s.serveOutlet)
	mux.HandleFunc("GET /relay/0", s.serveRelay)
	s.HTTP, err = devices.ServeHTTP(ip, withLogin(mux))
	return s, err
}

func withLogin(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != devices.Username || password != devices.Password {
			http.Error(w, "wrong login", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func (s *Strip) turn(machine devices.Machine, word string) {
	if word == "on" || word == "off" && !s.ignoreOff.Load() {
		machine.SetPower(word == "on")
	}
}

func (s *Strip) serveRelay(w http.ResponseWriter, r *http.Request) {
	s.turn(s.machines[0], r.FormValue("turn"))
	_, _ = fmt.Fprintf(w, `{"ison": %t, "has_timer": false}`, s.machines[0].PoweredOn())
}

func (s *Strip) serveOutlet(w http.ResponseWriter, r *http.Request) {
	outlet, _ := strconv.Atoi(r.PathValue("outlet"))
	body, _ := io.ReadAll(io.LimitReader(r.Body, 16))
	switch {
	case outlet < 1 || outlet > len(s.machines):
		http.NotFound(w, r)
	case r.Method != http.MethodPut:
		_, _ = io.WriteString(w, map[bool]string{true: "on\n", false: "off\n"}[s.machines[outlet-1].PoweredOn()])
	case string(body) != "on" && string(body) != "off":
		http.Error(w, "send on or off", http.StatusBadRequest)
	default:
		s.turn(s.machines[outlet-1], string(body))
		w.WriteHeader(http.StatusAccepted)
	}
}

// SetIgnoreOff makes the strip accept "off" and do nothing.
func (s *Strip) SetIgnoreOff(ignore bool) { s.ignoreOff.Store(ignore) }
