package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk/conformance"
)

// having runs the checks, and returns the names of those with the status, and the whole report.
func having(t *testing.T, status conformance.Status, c conformance.Config) (names, report string) {
	t.Helper()
	findings, err := conformance.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if f.Status == status {
			names += " " + string(f.Check)
		}
	}
	return strings.TrimSpace(names), fmt.Sprint(findings)
}

// together is t.Parallel without its limit: these tests mostly wait.
func together[V any](t *testing.T, cases map[string]V, run func(*testing.T, string, V)) {
	t.Parallel()
	done := make(chan bool)
	for name, c := range cases {
		go func() { done <- t.Run(name, func(t *testing.T) { run(t, name, c) }) }()
	}
	for range cases {
		<-done
	}
}

func TestASoundAgentPassesAndTheMachineIsLeftAsFound(t *testing.T) {
	type run struct {
		plugin          bool
		state, commands string
	}
	together(t, map[string]run{
		"in process":  {false, "on", "[off on]"},
		"as a plugin": {true, "on", "[off on]"},
		"found off":   {false, "off", "[on off on off]"},
	}, func(t *testing.T, _ string, want run) {
		c, device := start(t, "", want.plugin)
		device.state = want.state
		if names, report := having(t, conformance.Passed, c); len(strings.Fields(names)) != 8 {
			t.Error(report)
		}
		if fmt.Sprint(device.commands) != want.commands || device.logins != 1 {
			t.Errorf("the device got %v and %d wrong logins", device.commands, device.logins)
		}
	})
}

func TestEachFaultFailsItsOwnCheck(t *testing.T) {
	together(t, map[string]string{
		"trusts its command":                "works idempotent",
		"does not look again":               "works",
		"hides its change":                  "works",
		"switches in Check":                 "read-only",
		"asks in Check":                     "read-only",
		"always switches":                   "idempotent",
		"never asks":                        "refusal",
		"ignores a refusal":                 "refusal",
		"hides a refusal":                   "refusal",
		"ignores its context":               "cancellation",
		"takes an error for off":            "unreachable",
		"takes silence for off":             "unreachable",
		"quotes a refused login":            "secrets",
		"puts the password in its progress": "secrets",
		"prints the password":               "secrets",
		"restores something else":           "undo",
	}, func(t *testing.T, fault, want string) {
		for _, asPlugin := range []bool{true, false} {
			if !asPlugin && fault == "prints the password" {
				continue
			}
			c, _ := start(t, faulty(fault), asPlugin)
			if names, report := having(t, conformance.Failed, c); names != want || strings.Contains(report, "horse") {
				t.Errorf("as a plugin %t: want %s to fail, got %s", asPlugin, want, report)
			}
		}
	})
}

func TestNothingIsSwitchedUnlessAllowed(t *testing.T) {
	t.Parallel()
	c, device := start(t, "never asks", true)
	c.AllowChanges = false
	c.Prepare = func(context.Context, string) error { return errors.New("Prepare was called") }
	if names, report := having(t, conformance.NotRun, c); names != "works idempotent refusal undo" {
		t.Error(report)
	}
	if len(device.commands) > 0 || device.logins > 0 {
		t.Errorf("the device got %v and %d wrong logins", device.commands, device.logins)
	}
}

func TestACheckThatCannotBeRunIsNeverPassed(t *testing.T) {
	together(t, map[string]func(*conformance.Config) string{
		"no way to cut the device off": func(c *conformance.Config) string {
			c.Divert = nil
			return "cancellation unreachable"
		},
		"a diversion that the agent ignores": func(c *conformance.Config) string {
			c.Divert = map[string]string{"unused": "{port}"}
			return "cancellation unreachable"
		},
		"a stall that does not stall": func(c *conformance.Config) string {
			c.Stall = func(context.Context) (func(), error) { return func() {}, nil }
			c.Agent, c.Params, c.Divert, c.Snapshot = newCordon(), nil, nil, nil
			return "read-only idempotent refusal cancellation unreachable undo"
		},
		"a snapshot that shows nothing": func(c *conformance.Config) string {
			c.Agent, c.Params, c.Divert = newCordon(), nil, nil
			return "idempotent refusal cancellation unreachable undo"
		},
	}, func(t *testing.T, _ string, change func(*conformance.Config) string) {
		c, _ := start(t, "", false)
		want := change(&c)
		if names, report := having(t, conformance.NotRun, c); names != want {
			t.Errorf("want %s not to run, got %s", want, report)
		}
	})
}

type recorder struct {
	*testing.T
	errors []string
}

func (r *recorder) Errorf(format string, a ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, a...))
}

func TestAnExcuseCoversACheckThatDidNotRunButNotOneThatFailed(t *testing.T) {
	t.Parallel()
	c, _ := start(t, "always switches", false)
	c.Divert = nil
	c.Excuse = map[conformance.Check]string{conformance.Cancellation: "serial line", conformance.Idempotent: "it is fine"}
	r := &recorder{T: t}
	conformance.Test(r, c)
	if len(r.errors) != 2 || !strings.HasPrefix(r.errors[0], "idempotent: failed") || !strings.HasPrefix(r.errors[1], "unreachable: not-run") {
		t.Errorf("got %q", r.errors)
	}
}

func TestAMistakeInTheConfigStopsTheChecks(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*conformance.Config){
		"set either Agent or Command":      func(c *conformance.Config) { c.Agent = nil },
		`needs the parameter "url"`:        func(c *conformance.Config) { c.Params = nil },
		`no action "cycle"`:                func(c *conformance.Config) { c.Actions = []string{"cycle"} },
		`no parameter "address" to divert`: func(c *conformance.Config) { c.Divert = map[string]string{"address": "{host}"} },
		"taking a snapshot: [redacted]": func(c *conformance.Config) {
			c.Snapshot = func(context.Context) (string, error) { return "", errors.New(password) }
		},
	} {
		c, device := start(t, "", false)
		spoil(&c)
		if _, err := conformance.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) || len(device.commands) > 0 {
			t.Errorf("got %v and the commands %v, want %s", err, device.commands, want)
		}
	}
}
