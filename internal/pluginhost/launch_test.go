package pluginhost

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestAPluginThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	notAProgram := filepath.Join(t.TempDir(), "agent")
	if err := os.WriteFile(notAProgram, []byte("\x7fELF"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		command []string
		want    string
		fatal   bool
	}{
		"missing":            {[]string{"./absent"}, "the plugin ./absent cannot be run: no such file", true},
		"not a program":      {[]string{notAProgram}, "cannot be run: exec format error", true},
		"exits":              {shell("printf 'no licence' >&2; exit 7"), "exited as it started (exit status 7); it last printed: no licence", false},
		"prints a banner":    {shell(`printf 'hello\033[2J\n'; sleep 600`), `printed "hello\x1b[2J" instead of its handshake`, false},
		"prints a table":     {shell("echo 'a|b|c|d|e'; sleep 600"), `printed "a|b|c|d|e" instead of its handshake`, false},
		"prints a blank":     {shell("echo; sleep 600"), `printed "" instead of its handshake`, false},
		"floods":             {shell("cat /dev/zero"), "instead of its handshake", false},
		"older protocol":     {shell("echo '1|0|unix|absent|grpc|'; sleep 600"), "speaks protocol 0 and nodefence speaks 1: rebuild the agent with a newer sdk", true},
		"newer protocol":     {shell("echo '1|2|unix|absent|grpc|'; sleep 600"), "speaks protocol 2 and nodefence speaks 1: upgrade nodefence", true},
		"does not listen":    {shell("echo '1|1|unix|absent|grpc|'; sleep 600"), "did not start: ", false},
		"invalid":            {serving("Bad Name"), `the description of agent "Bad Name" is not valid`, false},
		"serves nothing":     {serving(), "sdk.Serve was given no agent", false},
		"serves a name anew": {serving("a", "a"), `two agents are named "a"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := Launch(t.Context(), Options{Command: c.command})
			wantError(t, err, c.want)
			if sdk.IsFatal(err) != c.fatal {
				t.Errorf("fatal is %t for %v", !c.fatal, err)
			}
		})
	}
}

func TestASilentPluginIsGivenUpOn(t *testing.T) {
	t.Parallel()
	_, err := Launch(t.Context(), Options{Command: shell("sleep 600"), StartTimeout: 100 * time.Millisecond})
	wantError(t, err, "did not start within 100ms: does its main call sdk.Serve?")
}

func TestAStartCanBeCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Launch(ctx, Options{Command: shell("echo up >&2; sleep 6000"), StartTimeout: time.Hour, Log: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestAPluginOutlivesTheContextOfItsStartAndLeavesNoFiles(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "nf")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	t.Setenv("TMPDIR", dir)
	ctx, cancel := context.WithCancel(t.Context())
	p, err := Launch(ctx, Options{Command: serving("unruly")})
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Run(t.Context(), do("succeed")); err != nil {
		t.Error(err)
	}
	p.Close()
	_, _ = Launch(t.Context(), Options{Command: []string{"./absent"}})
	if left, _ := os.ReadDir(dir); len(left) > 0 || !p.Exited() {
		t.Errorf("exited: %t; left %v", p.Exited(), left)
	}
}

func TestAnAgentIsChosenByName(t *testing.T) {
	t.Parallel()
	p, err := Launch(t.Context(), Options{Command: serving("strip", "relay")})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if spec, err := p.Choose("relay"); err != nil || !reflect.DeepEqual(spec, unruly("relay").Describe()) {
		t.Errorf("got %+v, %v", spec, err)
	}
	_, err = p.Choose("")
	wantError(t, err, "name one: strip, relay")
	_, err = p.Choose("rely")
	wantError(t, err, `did you mean "relay"?`)
}

func TestAPluginRunByHandDescribesItselfOrSaysHowToUseIt(t *testing.T) {
	t.Parallel()
	out, err := exec.Command(os.Args[0], "serve", "describe").Output()
	var spec sdk.Spec
	if err := errors.Join(err, json.Unmarshal(out, &spec)); err != nil || !reflect.DeepEqual(spec, unruly("describe").Describe()) {
		t.Errorf("got %s, %v", out, err)
	}
	out, err = exec.Command(os.Args[0], "serve", "strip").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "kubectl nodefence agent run") {
		t.Errorf("got %s, %v", out, err)
	}
}
