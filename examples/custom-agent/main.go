// Command agent fences machines that are plugged into an HTTP power strip.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

func main() { sdk.Serve(strip{}) }

type strip struct{}

func (strip) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "power-strip",
		Summary: "Switches one outlet of an HTTP power strip.",
		Params: []sdk.Param{
			{Name: "url", Required: true},
			{Name: "outlet", Required: true, Type: sdk.Int},
			{Name: "username", Default: "fencer"},
			{Name: "password", Required: true, Secret: true},
		},
		Actions: []sdk.Action{
			{Name: "off", Effect: sdk.Stop, Proves: true},
			{Name: "on", Effect: sdk.Restore},
		},
	}
}

func (strip) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	reply, err := send(ctx, req.Params, http.MethodGet, "")
	if err == nil && states[reply] == sdk.Unknown {
		err = fmt.Errorf("the strip answered %q, not on or off", reply)
	}
	return sdk.Result{Observed: states[reply], Message: "the outlet is " + reply}, err
}

func (s strip) Run(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	result, err := s.Check(ctx, req)
	if err != nil || result.Observed == states[req.Action] {
		return result, err
	}
	if err := req.Proceed(ctx); err != nil {
		return result, err
	}
	_, err = send(ctx, req.Params, http.MethodPut, req.Action)
	// An accepted command is not proof: read until it shows, or the context ends.
	for err == nil && result.Observed != states[req.Action] {
		time.Sleep(100 * time.Millisecond)
		result, err = s.Check(ctx, req)
	}
	result.Changed = true
	return result, err
}

var states = map[string]sdk.State{"on": sdk.Running, "off": sdk.Stopped}

func send(ctx context.Context, p sdk.Params, method, body string) (string, error) {
	url := fmt.Sprintf("%s/outlets/%d", p.String("url"), p.Int("outlet"))
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return "", sdk.Fatal(err)
	}
	request.SetBasicAuth(p.String("username"), p.String("password"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, 1024))
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	if response.StatusCode == http.StatusUnauthorized {
		err = sdk.Fatal(err) // more tries could lock the account
	}
	return strings.TrimSpace(string(reply)), err
}
