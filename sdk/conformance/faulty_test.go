package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
)

const password = "correct horse/battery"

// TestMain makes the test binary a plugin when it is given a fault to have.
func TestMain(m *testing.M) {
	if fault, ok := os.LookupEnv("AGENT_FAULT"); ok {
		sdk.Serve(faulty(fault))
		return
	}
	os.Exit(m.Run())
}

// outlet is a device. A request for /on or /off switches it, and each request is answered with its state.
type outlet struct {
	mu       sync.Mutex
	state    string
	commands []string
	logins   int
}

func (o *outlet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, given, _ := r.BasicAuth(); given != password {
		o.logins++
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if command := r.URL.Path[1:]; command != "" {
		o.state, o.commands = command, append(o.commands, command)
	}
	_, _ = io.WriteString(w, o.state)
}

func (o *outlet) snapshot(context.Context) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.state, nil
}

func start(t *testing.T, fault faulty, asPlugin bool) (conformance.Config, *outlet) {
	device := &outlet{state: "on"}
	server := httptest.NewServer(device)
	t.Cleanup(server.Close)
	c := conformance.Config{
		Agent: fault, Params: map[string]string{"url": server.URL, "password": password}, AllowChanges: true,
		Snapshot: device.snapshot, Divert: map[string]string{"URL": "http://{host}:{port}"},
	}
	if asPlugin {
		c.Agent, c.Command, c.Env = nil, os.Args[:1], []string{"AGENT_FAULT=" + string(fault)}
	}
	return c, device
}

// faulty is an agent for an outlet, with the fault that it names.
type faulty string

func (faulty) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "faulty",
		Params:  []sdk.Param{{Name: "url", Required: true}, {Name: "password", Secret: true}, {Name: "unused"}},
		Actions: []sdk.Action{{Name: "off", Effect: sdk.Stop, Proves: true}, {Name: "on", Effect: sdk.Restore}},
	}
}

func (f faulty) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	switch secret := req.Params.String("password"); f {
	case "switches in Check":
		return f.send(ctx, req, req.Action)
	case "asks in Check":
		_ = req.Proceed(ctx)
	case "prints the password":
		fmt.Print("logging in with ", secret)
	case "puts the password in its progress":
		req.Progress("GET /?p=%s", url.QueryEscape(secret))
	}
	return f.send(ctx, req, "")
}

func (f faulty) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	result, err := f.send(ctx, req, "")
	if err != nil || result.Message == req.Action && f != "always switches" {
		return result, err
	}
	if f != "never asks" {
		switch err := req.Proceed(ctx); {
		case err != nil && f == "hides a refusal":
			return sdk.Result{}, nil
		case err != nil && f != "ignores a refusal":
			return sdk.Result{}, err
		}
	}
	command := req.Action
	switch {
	case f == "trusts its command" && command == "off":
		return sdk.Result{Observed: sdk.Stopped, Changed: true}, nil
	case f == "restores something else" && command == "on":
		command = "standby"
	}
	result, err = f.send(ctx, req, command)
	result.Changed = f != "hides its change"
	if f == "does not look again" {
		result.Observed = sdk.Unknown
	}
	return result, err
}

func (f faulty) send(ctx context.Context, req sdk.Request, command string) (sdk.Result, error) {
	if f == "ignores its context" && req.Action == "off" {
		ctx = context.Background()
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, req.Params.String("url")+"/"+command, nil)
	if err != nil {
		return sdk.Result{}, err
	}
	r.SetBasicAuth("admin", req.Params.String("password"))
	reply, err := http.DefaultClient.Do(r)
	switch {
	case err != nil && (f == "takes an error for off" && ctx.Err() == nil || f == "takes silence for off" && ctx.Err() != nil):
		return sdk.Result{Observed: sdk.Stopped}, nil
	case err != nil:
		return sdk.Result{}, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	switch {
	case reply.StatusCode != http.StatusOK && f == "quotes a refused login":
		return sdk.Result{}, fmt.Errorf("refused: %s", r.Header.Get("Authorization"))
	case reply.StatusCode != http.StatusOK:
		return sdk.Result{}, sdk.Fatal(errors.New(reply.Status))
	case string(body) == "off":
		return sdk.Result{Observed: sdk.Stopped, Message: "off"}, err
	}
	return sdk.Result{Observed: sdk.Running, Message: strings.ReplaceAll(string(body), "standby", "on")}, err
}
