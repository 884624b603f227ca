package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/nodefence/nodefence/sdk"
)

// relay is an agent whose device is one variable.
type relay struct{ on bool }

func (*relay) Describe() sdk.Spec {
	return sdk.Spec{Name: "relay", Actions: []sdk.Action{
		{Name: "off", Effect: sdk.Stop, Proves: true},
		{Name: "on", Effect: sdk.Restore},
	}}
}

func (r *relay) Check(context.Context, sdk.Request) (sdk.Result, error) {
	if r.on {
		return sdk.Result{Observed: sdk.Running}, nil
	}
	return sdk.Result{Observed: sdk.Stopped}, nil
}

func (r *relay) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	want := req.Action == "on"
	changed := r.on != want
	if changed {
		if err := req.Proceed(ctx); err != nil {
			return sdk.Result{}, err
		}
		r.on = want
	}
	result, err := r.Check(ctx, req)
	result.Changed = changed
	return result, err
}

// An agent reads, changes only what needs it, and reads again. A test can call it directly.
func Example() {
	agent := &relay{on: true}
	for range 2 {
		result, err := agent.Run(context.Background(), sdk.Request{Action: "off"})
		fmt.Println(result.Observed, result.Changed, err)
	}
	// Output:
	// Stopped true <nil>
	// Stopped false <nil>
}

// This is the whole of an agent's main function.
func ExampleServe() {
	sdk.Serve(&relay{on: true})
}

func ExampleRequest_Proceed() {
	agent := &relay{on: true}
	_, err := agent.Run(context.Background(), sdk.Request{
		Action:    "off",
		OnProceed: func(context.Context) error { return errors.New("the node is back") },
	})
	fmt.Println(err, "- still on:", agent.on)
	// Output: the node is back - still on: true
}

// Serve binds the parameters before each call. A unit test does so itself.
func ExampleSpec_Bind() {
	spec := sdk.Spec{Name: "relay", Params: []sdk.Param{
		{Name: "password", Secret: true, Required: true},
		{Name: "settle", Type: sdk.Duration, Default: "90"},
	}}
	params, _ := spec.Bind(map[string]string{"password": "hunter2"})
	fmt.Println(params, params.Duration("settle"))

	_, err := spec.Bind(nil)
	fmt.Println(err)
	// Output:
	// {password=[redacted]} 1m30s
	// relay needs the parameter "password"
}

func ExampleFatal() {
	err := fmt.Errorf("logging in: %w", sdk.Fatal(fs.ErrPermission))
	fmt.Println(err, sdk.IsFatal(err), errors.Is(err, fs.ErrPermission))
	// Output: logging in: permission denied true true
}

func ExampleNotYet() {
	err := sdk.NotYet("waiting for %d pods to leave", 3)
	fmt.Println(err, sdk.IsNotYet(err))
	// Output: waiting for 3 pods to leave true
}
