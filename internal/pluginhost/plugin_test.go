package pluginhost

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

const password = `s3cr3t/p@ss "word"&more`

// TestMain makes the test binary a plugin when its first argument is "serve".
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		var agents []sdk.Agent
		for _, name := range os.Args[2:] {
			agents = append(agents, unruly(name))
		}
		sdk.Serve(agents...)
		return
	}
	if len(os.Args) > 1 && os.Args[1] == "serve-per-node" {
		sdk.ServePerNode(func() []sdk.Agent { return []sdk.Agent{&counting{unruly: "counting"}} })
		return
	}
	os.Exit(m.Run())
}

// unruly is an agent that does what its parameter "do" names.
type unruly string

func (u unruly) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    string(u),
		Params:  []sdk.Param{{Name: "do", Required: true}, {Name: "password", Secret: true, Aliases: []string{"passwd"}}},
		Actions: []sdk.Action{{Name: "off", Effect: sdk.Stop, Proves: true, Timeout: 90 * time.Second}},
	}
}

func (unruly) Check(_ context.Context, req sdk.Request) (sdk.Result, error) {
	return sdk.Result{Observed: sdk.Running, Message: fmt.Sprintln(req.Node.Name, req.Node.UID, req.Node.ProviderID, req.Node.SystemUUID, req.Fence, req.Reason, req.Outputs, req.Waited)}, nil
}

func (unruly) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	secret := req.Params.String("password")
	switch req.Params.String("do") {
	case "succeed":
		return sdk.Result{
			Observed: sdk.Stopped, Verified: true, Inferred: true, Changed: true, Message: "off",
			Outputs: map[string]string{"outlet": "4"}, UndoAfter: time.Microsecond,
		}, req.Proceed(ctx)
	case "fail":
		return sdk.Result{Observed: sdk.Stopped, Changed: true}, errors.New("no answer")
	case "fail mutely":
		return sdk.Result{}, errors.New("")
	case "give up":
		return sdk.Result{}, fmt.Errorf("login: %w", sdk.Fatal(errors.New("refused")))
	case "ask for time":
		return sdk.Result{}, sdk.NotYet("%d pods left", 2)
	case "panic":
		panic("bad login " + secret)
	case "exit":
		fmt.Print("giving up on " + secret)
		os.Exit(3)
	case "be killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "leave a child":
		child := exec.Command("sleep", "600")
		_ = child.Start()
		fmt.Println(child.Process.Pid)
		os.Exit(1)
	case "wait":
		req.Progress("ready")
		<-ctx.Done()
		return sdk.Result{}, errors.New("logged out")
	case "hang":
		req.Progress("ready")
		time.Sleep(time.Hour)
	case "freeze":
		req.Progress("ready")
		_ = req.Proceed(ctx) // its answer shows that the progress has been sent
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	case "flood":
		for range 64 {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
		fmt.Print(strings.Repeat("\n"+strings.Repeat("y", 999), 4000))
	case "ask a lot":
		var asks sync.WaitGroup
		for range 1000 {
			asks.Go(func() { _ = req.Proceed(ctx) })
		}
		asks.Wait()
	case "say too much":
		return sdk.Result{Message: strings.Repeat("x", 2*MaxMessage)}, nil
	case "return a long output":
		return sdk.Result{Outputs: map[string]string{"log": strings.Repeat("x", MaxOutputValue+1)}}, nil
	case "return many outputs":
		outputs := map[string]string{}
		for i := range MaxOutputs + 1 {
			outputs[strconv.Itoa(i)] = "x"
		}
		return sdk.Result{Outputs: outputs}, nil
	case "garble":
		return sdk.Result{}, errors.New("\x1b[2Jone\r\ntwo\xff")
	case "echo":
		basic := base64.StdEncoding.EncodeToString([]byte("u:" + secret + "!"))
		words := fmt.Sprintf("%s %q ?p=%s %s", secret, secret, url.QueryEscape(secret), basic[3:len(basic)-3])
		fmt.Println(words)
		fmt.Fprintln(os.Stderr, words)
		req.Progress("%s", words)
		return sdk.Result{Outputs: map[string]string{"said": words}}, errors.New(words)
	}
	return sdk.Result{}, nil
}

func serving(names ...string) []string { return append([]string{os.Args[0], "serve"}, names...) }

func launch(t *testing.T, log func(string)) *Plugin {
	t.Helper()
	p, err := Launch(t.Context(), Options{Command: serving("unruly"), Log: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func do(what string) Call {
	return Call{
		Agent: "unruly", Action: "off", Params: map[string]string{"do": what, "PASSWD": password},
		Proceed: func(context.Context) (time.Duration, error) { return time.Minute, nil },
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
