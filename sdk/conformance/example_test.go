package conformance_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
)

// cordon is an agent that changes objects, joined to the fake cluster that holds them.
type cordon struct {
	cordoned, nodeBack bool
	pods               int
	down, slow         bool
}

func newCordon() *cordon { return &cordon{nodeBack: true} }

func (*cordon) Describe() sdk.Spec {
	return sdk.Spec{Name: "cordon", Actions: []sdk.Action{
		{Name: "drain", Effect: sdk.Disrupt, Undo: "uncordon"},
		{Name: "uncordon", Effect: sdk.Restore},
	}}
}

func (c *cordon) Check(ctx context.Context, _ sdk.Request) (sdk.Result, error) {
	if c.slow {
		<-ctx.Done()
		return sdk.Result{}, ctx.Err()
	}
	if c.down {
		return sdk.Result{}, errors.New("connection refused")
	}
	return sdk.Result{}, nil
}

func (c *cordon) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	drain := req.Action == "drain"
	if _, err := c.Check(ctx, req); err != nil || c.cordoned == drain {
		return sdk.Result{}, err
	}
	if !drain && !c.nodeBack {
		return sdk.Result{}, sdk.NotYet("waiting for the node")
	}
	if err := req.Proceed(ctx); err != nil {
		return sdk.Result{}, err
	}
	c.cordoned, c.pods = drain, 0
	return sdk.Result{Changed: true}, nil
}

// An agent that is not a power agent needs hooks. A test passes the same Config to Test.
func ExampleRun() {
	c := newCordon()
	setting := func(flag *bool) func(context.Context) (func(), error) {
		return func(context.Context) (func(), error) {
			*flag = true
			return func() { *flag = false }, nil
		}
	}
	findings, err := conformance.Run(context.Background(), conformance.Config{
		Agent:        c,
		AllowChanges: true,
		Snapshot:     func(context.Context) (string, error) { return fmt.Sprint(c.cordoned, c.pods), nil },
		// Evicted pods do not come back.
		UndoSnapshot: func(context.Context) (string, error) { return fmt.Sprint(c.cordoned), nil },
		Prepare:      func(context.Context, string) error { c.pods, c.nodeBack = 3, false; return nil },
		PrepareUndo:  func(context.Context, string) error { c.nodeBack = true; return nil },
		Disconnect:   setting(&c.down),
		Stall:        setting(&c.slow),
	})
	if err != nil {
		fmt.Println(err)
	}
	for _, finding := range findings {
		fmt.Println(finding)
	}
	// Output:
	// works: passed
	// read-only: passed
	// idempotent: passed
	// refusal: passed
	// cancellation: passed
	// unreachable: passed
	// secrets: not-applicable
	// undo: passed
}
