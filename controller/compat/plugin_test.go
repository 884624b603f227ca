package compat_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodefence/nodefence/internal/pluginhost"
	"github.com/nodefence/nodefence/sdk"
)

func TestAPluginOfTheFirstReleaseStillWorks(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "plugin")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "./frozen-plugin").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plugin, err := pluginhost.Launch(t.Context(), pluginhost.Options{Command: []string{program}})
	must(t, err)
	defer plugin.Close()
	want := sdk.Spec{
		Name: "frozen", Summary: "Switches nothing.", DefaultAction: "on",
		Params: []sdk.Param{
			{Name: "outlet", Help: "Which one.", Type: sdk.Int, Required: true, Aliases: []string{"plug"}},
			{Name: "password", Secret: true}, {Name: "bank", Default: "a", Choices: []string{"a", "b"}},
		},
		Actions: []sdk.Action{
			{Name: "off", Help: "Cuts it.", Effect: sdk.Stop, Proves: true, Undo: "on", Timeout: 90 * time.Second},
			{Name: "on", Effect: sdk.Restore}, {Name: "free", Effect: sdk.Release, ProvedBy: "off"},
		},
	}
	if spec, _ := plugin.Spec("frozen"); !cmp.Equal(want, spec) {
		t.Errorf("its description is misread: %s", cmp.Diff(want, spec))
	}

	const said = "frozen off on n1/u1 for f1, outlet=3"
	call := pluginhost.Call{Agent: "frozen", Action: "off", Node: sdk.Node{Name: "n1", UID: "u1"}, Fence: "f1", Params: map[string]string{"outlet": "3"}}
	looked, err := plugin.Check(t.Context(), call)
	if err != nil || looked.Observed != sdk.Running || looked.Message != said {
		t.Errorf("Check gave %+v, %v", looked, err)
	}
	if _, err := plugin.Run(t.Context(), call); !sdk.IsFatal(err) {
		t.Errorf("a Run that may not proceed gave %v", err)
	}
	var progress []string
	call.Progress = func(message string) { progress = append(progress, message) }
	call.Proceed = func(context.Context) (time.Duration, error) { return time.Minute, nil }
	ran, err := plugin.Run(t.Context(), call)
	must(t, err)
	stopped := sdk.Result{Observed: sdk.Stopped, Verified: true, Changed: true, Message: said, Outputs: map[string]string{"feed": "a"}, UndoAfter: time.Minute}
	if diff := cmp.Diff(stopped, ran); diff != "" || !slices.Equal(progress, []string{"switching"}) {
		t.Errorf("after the progress %q: %s", progress, diff)
	}
}
