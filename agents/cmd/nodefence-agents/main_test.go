package main

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/agents/internal/builtin"
	"github.com/nodefence/nodefence/sdk"
)

// asProgram makes the test binary run main, so that the tests drive real plugin processes without a second build.
const asProgram = "NODEFENCE_TEST_AS_PROGRAM=1"

func TestMain(m *testing.M) {
	if name, _, _ := strings.Cut(asProgram, "="); os.Getenv(name) != "" {
		main()
		return
	}
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	code := m.Run()
	stopCluster()
	os.Exit(code)
}

func runProgram(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asProgram)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestDescribePrintsTheAgentsAskedFor(t *testing.T) {
	t.Parallel()
	need(t, "fence_ipmilan")
	var all []string
	for _, agent := range builtin.Agents() {
		all = append(all, agent.Describe().Name)
	}
	for args, want := range map[string][]string{
		"describe": all, "redfish describe": {"redfish"}, "fence_ipmilan describe": {"fence_ipmilan"}, "fence-rhevm describe": {"fence_rhevm"},
	} {
		out, err := runProgram(t, strings.Fields(args)...)
		must(t, err)
		var names []string
		for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
			var spec sdk.Spec
			must(t, decoder.Decode(&spec))
			names = append(names, spec.Name)
		}
		same(t, args, names, want...)
	}
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args, want string
		ok         bool
	}{
		{"--version", "nodefence-agents ", true},
		{"--help", "Usage:", true},
		{"", "this is a nodefence agent", false},
		{"redfsh", `there is no agent "redfsh": use one of`, false},
		{"redfish off", "too many arguments", false},
		{"fence_nothing", "fence_nothing is not installed", false},
		{"fence_../x", "is not the name of a ClusterLabs agent", false},
	} {
		out, err := runProgram(t, strings.Fields(c.args)...)
		if (err == nil) != c.ok || !strings.Contains(out, c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.args, out, err, c.want)
		}
	}
}
