package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/nodefence/nodefence/sdk/conformance"
)

func TestConformance(t *testing.T) {
	var power atomic.Value
	power.Store("on")
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "x7-test-only" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if command, _ := io.ReadAll(r.Body); r.Method == http.MethodPut {
			power.Store(string(command))
		}
		io.WriteString(w, power.Load().(string))
	}))
	defer fake.Close()

	conformance.Test(t, conformance.Config{
		Agent:        strip{},
		Params:       map[string]string{"url": fake.URL, "outlet": "1", "password": "x7-test-only"},
		AllowChanges: true,
		Snapshot:     func(context.Context) (string, error) { return power.Load().(string), nil },
		Divert:       map[string]string{"url": "http://{host}:{port}"},
	})
}
