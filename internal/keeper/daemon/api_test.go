package daemon

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/internal/keeperapi"
)

func TestAWatchComesFromTheCacheAndNeverGoesBack(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const object = `{"metadata":{"resourceVersion":"%d"}}`
		switch query := r.URL.Query(); {
		case !query.Has("watch"):
			_, _ = fmt.Fprintf(w, object, 10)
		case query.Get("resourceVersion") != "0":
			_, _ = fmt.Fprint(w, `{"type":"ERROR","object":{"message":"Too large resource version"}}`)
		default:
			for i, kind := range []string{"ADDED", "DELETED", "ADDED", "MODIFIED", "DELETED"} {
				_, _ = fmt.Fprintf(w, `{"type":%q,"object":`+object+`}`, kind, 8+i)
			}
		}
	}))
	defer api.Close()
	s, err := newServer(&rest.Config{Host: api.URL}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	var seen []string
	err = readAndWatch(t.Context(), s.client, "/keepers", "node1", func(r *keeperapi.Keeper) {
		if r == nil {
			seen = append(seen, "gone")
		} else {
			seen = append(seen, r.ResourceVersion)
		}
	})
	if want := []string{"10", "10", "11", "gone"}; !slices.Equal(seen, want) {
		t.Errorf("saw %q, want %q; the watch ended with %v", seen, want, err)
	}
}

// The API server lets a request wait in its queue for only a quarter of the timeout that it names.
func TestAWriteNamesNoTimeout(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("timeout") {
			t.Errorf("the write went to %s", r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.Copy(w, r.Body)
	}))
	defer api.Close()
	s, err := newServer(&rest.Config{Host: api.URL}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.write(t.Context(), &keeperapi.Keeper{}); err != nil {
		t.Error(err)
	}
}
