package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func TestUpPostsNotificationsToTheURL(t *testing.T) {
	t.Parallel()
	var last atomic.Value
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		last.Store(r.URL.Path + " " + string(body))
	}))
	t.Cleanup(hook.Close)
	s := shell{t, t.TempDir()}
	s.refuses("--notify is not a URL", "up", "--notify", "localhost:9000")
	kubectl, err := tools.Path(t.Context(), "kubectl")
	labtest.Must(t, err)

	// The lab finds the controller beside itself, where the other tests want none.
	bin, err := lab.Build("./controller/cmd/...", "./agents/cmd/...")
	labtest.Must(t, err)
	dir := t.TempDir()
	for _, name := range []string{lab.ControllerName, "nodefence-executor", "nodefence-agents"} {
		labtest.Must(t, os.Symlink(filepath.Join(bin, name), filepath.Join(dir, name)))
	}
	s.run("", "cp", os.Args[0], filepath.Join(dir, "lab"))
	t.Cleanup(func() { s.lab("down") })
	s.run("", filepath.Join(dir, "lab"), "up", "--dir", s.dir, "--no-keepers", "--nodes", "1", "--notify", hook.URL+"/hook")

	config := s.lab("config", "node1", "--device", "redfish")
	s.lab("bmc", "node1", "down")
	s.run(config, kubectl, "apply", "-f", "-")
	labtest.Must(t, lab.Await(t.Context(), "a post", func(context.Context) error {
		if got, _ := last.Load().(string); !strings.HasPrefix(got, "/hook ") || !strings.Contains(got, `"event":"CheckFailed","node":"node1"`) {
			return fmt.Errorf("the last was %q", got)
		}
		return nil
	}))
}
