package deploy_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nodefence/nodefence/deploy/internal/build"
	"github.com/nodefence/nodefence/deploy/internal/dist"
	"github.com/nodefence/nodefence/deploy/internal/publish"
)

// make test-dist has the release that succeeds.
func TestAReleaseThatCannotBeWholePushesNothing(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the registry got %s %s", r.Method, r.URL) }))
	defer server.Close()
	host := server.Listener.Addr().String()
	broken := standIn
	broken.Compile = func(context.Context, string, build.Platform) ([]byte, error) {
		return nil, errors.New("the CLI does not compile")
	}
	for words, c := range map[string]struct{ registry, url string }{
		"needs a REGISTRY":         {"", "https://r.invalid/v1"},
		`DIST_URL ""`:              {host, ""},
		`DIST_URL "r.invalid/v1"`:  {host, "r.invalid/v1"},
		"the CLI does not compile": {host, "https://r.invalid/v1"},
	} {
		files := dist.Options{Release: broken, Platforms: []build.Platform{{OS: "darwin", Arch: "arm64"}}, Dir: t.TempDir(), URL: c.url}
		wantError(t, publish.Make(t.Context(), imageOptions(t, c.registry), files, io.Discard), words)
	}
}
