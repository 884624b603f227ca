package proxmoxmock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/test/lab/devices"
)

const api = "/api2/json"

type task struct {
	Status     string `json:"status"`
	ExitStatus string `json:"exitstatus,omitempty"`
}

// handler serves the API as a host sees it that is cut off, or as the others do if that is empty.
func (c *Cluster) handler(cutOff string) http.Handler {
	lost := func(host string) bool { return host != cutOff && (cutOff != "" || host == c.quirks.DeadHost) }
	onHost := func(serve http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if lost(r.PathValue("host")) {
				fail(w, cmp.Or(c.quirks.DeadStatus, 595), "No route to host")
				return
			}
			serve(w, r)
		}
	}
	onVM := func(serve func(http.ResponseWriter, *http.Request, *VM)) http.HandlerFunc {
		return onHost(func(w http.ResponseWriter, r *http.Request) {
			host, id := r.PathValue("host"), r.PathValue("id")
			i := slices.IndexFunc(c.vms, func(vm *VM) bool { return vm.ID() == id && vm.state.Host == host && vm.state.Kind != "lxc" })
			if i < 0 {
				fail(w, http.StatusInternalServerError, fmt.Sprintf("Configuration file 'nodes/%s/qemu-server/%s.conf' does not exist", host, id))
				return
			}
			serve(w, r, c.vms[i])
		})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+api+"/cluster/resources", func(w http.ResponseWriter, _ *http.Request) { c.serveList(w, lost) })
	mux.HandleFunc("GET "+api+"/nodes/{host}/qemu/{id}/config", onVM(serveConfig))
	mux.HandleFunc("GET "+api+"/nodes/{host}/qemu/{id}/status/current", onVM(serveStatus))
	mux.HandleFunc("POST "+api+"/nodes/{host}/qemu/{id}/status/{verb}", onVM(c.serveCommand))
	mux.HandleFunc("GET "+api+"/nodes/{host}/tasks/{task}/status", onHost(func(w http.ResponseWriter, r *http.Request) {
		reply(w, c.tasks[r.PathValue("task")])
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "PVEAPIToken="+TokenID+"="+devices.Password {
			fail(w, http.StatusUnauthorized, "invalid token value!")
			return
		}
		c.mu.Lock()
		after := c.quirks.AfterList
		c.quirks.AfterList = nil
		mux.ServeHTTP(w, r)
		c.mu.Unlock()
		if after != nil {
			after() // before the reply is flushed
		}
	})
}

// serveList calls every VM stopped, as a stale cache may.
func (c *Cluster) serveList(w http.ResponseWriter, lost func(host string) bool) {
	type resource struct {
		ID       int    `json:"vmid"`
		Name     string `json:"name"`
		Node     string `json:"node"`
		Type     string `json:"type"`
		Status   string `json:"status"`
		Template int    `json:"template"`
	}
	list := []resource{{Node: "pve1", Type: "storage", Status: "available"}}
	for i := range cmp.Or(c.quirks.Hosts, 3) {
		host := fmt.Sprint("pve", i+1)
		list = append(list, resource{Node: host, Type: "node", Status: map[bool]string{true: "offline", false: "online"}[lost(host)]})
	}
	for _, vm := range c.vms {
		r := resource{vm.id, vm.state.Machine.Name(), vm.state.Host, vm.state.Kind, "stopped", 0}
		if r.Type == "template" {
			r.Type, r.Template = "qemu", 1
		}
		list = append(list, r)
	}
	reply(w, list)
}

func serveConfig(w http.ResponseWriter, r *http.Request, vm *VM) {
	uuid := vm.state.Machine.UUID()
	if r.FormValue("current") != "1" {
		uuid = cmp.Or(vm.state.PendingUUID, uuid)
	}
	reply(w, struct {
		SMBIOS string `json:"smbios1"`
	}{"base64=1,serial=bGFi,uuid=" + uuid})
}

func serveStatus(w http.ResponseWriter, _ *http.Request, vm *VM) {
	var status struct {
		Status    string `json:"status"`
		QMPStatus string `json:"qmpstatus"`
		Lock      string `json:"lock,omitempty"`
		HA        struct {
			Managed int    `json:"managed"`
			State   string `json:"state,omitempty"`
		} `json:"ha"`
	}
	status.Status = map[bool]string{true: "running", false: "stopped"}[vm.state.Machine.PoweredOn()]
	status.QMPStatus, status.Lock = status.Status, vm.state.Lock
	if vm.state.Paused && status.Status == "running" {
		status.QMPStatus = "paused"
	}
	if vm.state.Prelaunch {
		status.Status, status.QMPStatus = "running", "prelaunch"
	}
	if vm.state.HA != "" {
		status.HA.Managed, status.HA.State = 1, vm.state.HA
	}
	reply(w, status)
}

func (c *Cluster) serveCommand(w http.ResponseWriter, r *http.Request, vm *VM) {
	verb, overrule := r.PathValue("verb"), r.FormValue("overrule-shutdown") == "1"
	c.posts = append(c.posts, strings.TrimSpace(fmt.Sprintf("%s/%d/%s %s", vm.state.Host, vm.id, verb, r.Form.Encode())))
	switch {
	case verb != "start" && verb != "stop":
		fail(w, http.StatusNotImplemented, "Method not implemented")
	case c.quirks.AuditOnly:
		fail(w, http.StatusForbidden, fmt.Sprintf("Permission check failed (/vms/%d, VM.PowerMgmt)", vm.id))
	case r.Form.Has("skiplock") || overrule && (c.quirks.Old || vm.state.HA != ""):
		fail(w, http.StatusBadRequest, "Parameter verification failed.")
	default:
		id := fmt.Sprintf("UPID:%s:%08X:00000000:00000000:qm%s:%d:%s:", vm.state.Host, len(c.tasks), verb, vm.id, TokenID)
		c.tasks[id] = vm.state.carryOut(verb == "start", overrule)
		reply(w, id)
	}
}

func (s *State) carryOut(on, overrule bool) *task {
	switch {
	case s.HA != "":
		s.wish = map[bool]string{true: "started", false: "stopped"}[on]
	case s.Lock == "suspended" && on:
		s.Lock = ""
		s.Machine.SetPower(true)
	case s.Lock != "" && s.Lock != "suspended":
		return &task{"stopped", "VM is locked (" + s.Lock + ")"}
	case s.ShuttingDown && !overrule:
		return &task{Status: "running"}
	case on != s.Machine.PoweredOn() && (on || !s.IgnoreOff):
		s.Paused, s.ShuttingDown = false, false
		s.Machine.SetPower(on)
	}
	return &task{"stopped", "OK"}
}

func reply[T any](w http.ResponseWriter, data T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Data T `json:"data"`
	}{data})
}

// fail puts the reason in the status line, which net/http has no way to set.
func fail(w http.ResponseWriter, status int, reason string) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	const body = `{"data":null}`
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", status, reason, len(body), body)
	_ = conn.Close()
}
