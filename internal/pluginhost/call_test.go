package pluginhost

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

func TestARequestAndItsResultCrossWhole(t *testing.T) {
	t.Parallel()
	p := launch(t, nil)
	c := do("succeed")
	c.Node, c.Fence, c.Reason = sdk.Node{Name: "n", UID: "u", ProviderID: "p", SystemUUID: "s"}, "f", "why\xff"
	c.Outputs, c.Waited = map[string]string{"k": "v"}, time.Second
	if got, err := p.Check(t.Context(), c); err != nil || got.Observed != sdk.Running || got.Message != "n u p s f why? map[k:v] 1s" {
		t.Errorf("Check gave %+v, %v", got, err)
	}
	want := sdk.Result{
		Observed: sdk.Stopped, Verified: true, Inferred: true, Changed: true, Message: "off",
		Outputs: map[string]string{"outlet": "4"}, UndoAfter: time.Millisecond,
	}
	if got, err := p.Run(t.Context(), c); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Run gave %+v, %v", got, err)
	}
}

func TestAFailureIsReadableKeepsItsClassAndIsNeverProof(t *testing.T) {
	t.Parallel()
	for what, c := range map[string]struct {
		want          string
		fatal, notYet bool
	}{
		"fail":                 {want: "no answer"},
		"fail mutely":          {want: "the agent gave no reason"},
		"give up":              {want: "login: refused", fatal: true},
		"ask for time":         {want: "2 pods left", notYet: true},
		"":                     {want: `unruly needs the parameter "do"`, fatal: true},
		"garble":               {want: `\x1b[2Jone two?`},
		"panic":                {want: "the agent crashed (exit status 2); it last printed: panic: bad login [redacted]"},
		"exit":                 {want: "the agent crashed (exit status 3); it last printed: giving up on [redacted]"},
		"be killed":            {want: "the agent crashed (signal: killed)"},
		"say too much":         {want: "the agent sent a message of more than 1 MiB: shorten its messages and outputs"},
		"return many outputs":  {want: "the agent returned 17 outputs; the limit is 16", fatal: true},
		"return a long output": {want: `the agent's output "log" has 4097 bytes; the limit is 4096`, fatal: true},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			got, err := launch(t, nil).Run(t.Context(), do(what))
			if err == nil || err.Error() != c.want || sdk.IsFatal(err) != c.fatal || sdk.IsNotYet(err) != c.notYet || got.Observed != sdk.Unknown {
				t.Errorf("got %+v and %v (fatal %t, not yet %t), want %+v", got, err, sdk.IsFatal(err), sdk.IsNotYet(err), c)
			}
		})
	}
}

func TestAChangeNeedsALivePermission(t *testing.T) {
	t.Parallel()
	p := launch(t, nil)
	for want, proceed := range map[string]func(context.Context) (time.Duration, error){
		"may not change anything":    nil,
		"not permitted: it is back":  func(context.Context) (time.Duration, error) { return time.Minute, errors.New("it is back\xff") },
		"the permission has run out": func(context.Context) (time.Duration, error) { return 0, nil },
	} {
		c := do("succeed")
		c.Proceed = proceed
		_, err := p.Run(t.Context(), c)
		wantError(t, err, want)
	}
}

func TestAPermissionThatLapsedOnItsWayIsAskedForAgain(t *testing.T) {
	t.Parallel()
	var asks atomic.Int32
	c := do("succeed")
	c.Proceed = func(context.Context) (time.Duration, error) {
		if asks.Add(1) > 1 {
			return 0, errors.New("too late")
		}
		time.Sleep(20 * time.Millisecond)
		return 10 * time.Millisecond, nil
	}
	_, err := launch(t, nil).Run(t.Context(), c)
	wantError(t, err, "too late")
}

func TestAFloodOfAsksIsAnsweredAFewAtATime(t *testing.T) {
	t.Parallel()
	var now, all atomic.Int32
	c := do("ask a lot")
	c.Proceed = func(context.Context) (time.Duration, error) {
		all.Add(1)
		defer now.Add(-1)
		if n := now.Add(1); n > maxAsks {
			t.Errorf("%d asks at once", n)
		}
		time.Sleep(5 * time.Millisecond)
		return time.Hour, nil
	}
	if _, err := launch(t, nil).Run(t.Context(), c); err != nil || all.Load() != 1000 {
		t.Errorf("%d asks were answered: %v", all.Load(), err)
	}
}

func TestACancelledAgentHasItsSayOrIsKilled(t *testing.T) {
	t.Parallel()
	for what, killed := range map[string]bool{"wait": false, "hang": true, "freeze": true} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			p, c := launch(t, nil), do(what)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c.Progress = func(string) { cancel() }
			_, err := p.Run(ctx, c)
			if errors.Is(err, ErrIgnoredCancel) != killed || p.Exited() != killed {
				t.Errorf("got %v; exited: %t", err, p.Exited())
			}
			if !killed {
				wantError(t, err, "logged out")
			}
		})
	}
}

func TestTheChildrenOfACrashedPluginDieWithIt(t *testing.T) {
	t.Parallel()
	var pid string
	p := launch(t, func(line string) { pid = line })
	_, err := p.Run(t.Context(), do("leave a child"))
	wantError(t, err, "the agent crashed (exit status 1); it last printed: "+pid)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("process %s lives on", pid)
		}
	}
	_, err = p.Run(t.Context(), do("succeed"))
	wantError(t, err, "the agent crashed")
}

func TestAnEchoedPasswordShowsNowhere(t *testing.T) {
	t.Parallel()
	var logged, progress []string
	p, c := launch(t, func(line string) { logged = append(logged, line) }), do("echo")
	c.Progress = func(line string) { progress = append(progress, line) }
	result, err := p.Run(t.Context(), c)
	p.Close()
	const want = `[redacted] "[redacted]" ?p=[redacted] [redacted]`
	wantError(t, err, want)
	if got := append(append(logged, progress...), result.Outputs["said"]); !reflect.DeepEqual(got, []string{want, want, want, want}) {
		t.Errorf("got %q", got)
	}
}

func TestAFloodOfOutputIsCutShort(t *testing.T) {
	t.Parallel()
	var logged []string
	p := launch(t, func(line string) { logged = append(logged, line) })
	if _, err := p.Run(t.Context(), do("flood")); err != nil {
		t.Fatal(err)
	}
	p.Close()
	all := strings.Join(logged, "")
	if len(all) > MaxLog+MaxText || !strings.HasPrefix(all, "(a line of more than 16 KiB was dropped)y") || !strings.HasSuffix(all, "the rest is dropped)") {
		t.Errorf("logged %d bytes, starting with %.60q", len(all), all)
	}
}
