package executor

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/controller/internal/permit"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// slowNode is an API server that is slow to answer for the Node, and at once for its Lease.
type slowNode struct {
	delay time.Duration
	// slowReads is how many reads of the Node are slow.
	slowReads atomic.Int32
	// renewal is when the Lease is renewed, if ever.
	renewal time.Time
}

func (s *slowNode) RoundTrip(r *http.Request) (*http.Response, error) {
	body := `{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}`
	switch {
	case strings.Contains(r.URL.Path, "/nodes/"):
		if s.slowReads.Add(-1) >= 0 {
			time.Sleep(s.delay)
		}
		body = `{"apiVersion": "v1", "kind": "Node", "metadata": {"uid": "1"}}`
	case !s.renewal.IsZero() && time.Now().After(s.renewal):
		body = `{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "spec": {"renewTime": "2000-01-01T00:00:01.000000Z"}}`
	}
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	_, _ = reply.WriteString(body)
	return reply.Result(), nil
}

// releasing returns an executor whose agent runs a release under a valid permit.
func releasing(t *testing.T, transport http.RoundTripper) *executor {
	client, err := newClient(&rest.Config{Host: "api.invalid", Transport: transport, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	a := &attemptapi.FenceAttempt{}
	a.Spec.Task.Effect, a.Spec.Task.Node.Name, a.Spec.Task.Node.UID = api.EffectRelease, "node1", "1"
	e := &executor{
		log: slog.Default(), server: &server{client, "fencing", "release"}, agent: &agent{task: a.Spec.Task}, inbox: make(chan func()),
		session: permit.NewSession("pod/a", a, 0, time.Now()),
	}
	a = e.session.Next(time.Now()).Write
	a.Generation++
	a.Spec.Permit = &attemptapi.Permit{Keepalive: a.Status.Keepalive, Lifetime: api.NewDuration(permit.Lifetime)}
	e.session.Saw(a)
	if move := e.session.Next(time.Now()); move.Start != permit.Run {
		t.Fatalf("with a permit, the move was %+v", move)
	}
	_, _ = e.session.Proceed(time.Now())
	e.session.Saw(e.session.Next(time.Now()).Write)
	go func(ctx context.Context) {
		for {
			select {
			case do := <-e.inbox:
				do()
				e.answerAsks()
			case <-ctx.Done():
				return
			}
		}
	}(t.Context())
	return e
}

func TestAReleaseWritesOnlyOnAFreshReadingOfItsNode(t *testing.T) {
	for name, c := range map[string]struct {
		delay     time.Duration
		slowReads int32
		renews    bool
		want      string
	}{
		"a quick server":                 {want: "<nil>"},
		"one slow read":                  {delay: 3 * time.Second, slowReads: 1, want: "<nil>"},
		"a heartbeat during a slow read": {delay: 3 * time.Second, slowReads: 1, renews: true, want: "has been heard from"},
		"a server that is always slow":   {delay: 1200 * time.Millisecond, slowReads: 1000, want: "the API server is too slow"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &slowNode{delay: c.delay}
				if server.slowReads.Store(c.slowReads); c.renews {
					server.renewal = time.Now().Add(time.Second)
				}
				if _, err := releasing(t, server).proceed(true)(t.Context()); !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("got the error %v, want %q", err, c.want)
				}
			})
		})
	}
}
