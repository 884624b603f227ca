package pluginhost

import (
	"context"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

// counting says how often it has been run.
type counting struct {
	unruly
	runs int
}

func (c *counting) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	c.runs++
	return sdk.Result{Message: strconv.Itoa(c.runs)}, req.Proceed(ctx)
}

func TestEachNodeHasAnAgentOfItsOwnAndWaitsForNoOther(t *testing.T) {
	p, err := Launch(t.Context(), Options{Command: []string{os.Args[0], "serve-per-node"}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	run := func(node, want string, meanwhile func()) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		result, err := p.Run(ctx, Call{
			Agent: "counting", Action: "off", Node: sdk.Node{Name: node}, Params: map[string]string{"do": "count"},
			Proceed: func(context.Context) (time.Duration, error) { meanwhile(); return time.Minute, nil },
		})
		if err != nil || result.Message != want {
			t.Errorf("%s was run for time %q, want %s: %v", node, result.Message, want, err)
		}
	}
	run("node1", "1", func() { run("node2", "1", func() {}) })
	run("node1", "2", func() {})
}
