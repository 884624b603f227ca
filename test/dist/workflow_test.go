//go:build dist

package dist_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/deploy/packaging/command"
)

const (
	user, password = "pusher", "a: 'secret'"
	downloads      = "https://r.invalid/download/" + version
	platform       = "linux_" + runtime.GOARCH
)

// A published release is what the workflow left in a registry on loopback, and what it gave to a stand-in for gh.
type published struct {
	registry, files string
	// chart was pulled from the registry.
	chart string
}

// publish runs the workflow's own scripts in a clone, for this machine's platform and with its warm build cache.
func publish(t *testing.T, source string) published {
	p := published{registry: startRegistry(t) + "/team", files: t.TempDir()}
	bin := t.TempDir()
	gh := "#!/bin/sh\nset -e\ntest \"$1 $2 $3\" = 'release create " + version + "'\nshift 3\n" +
		"for word; do case $word in --prerelease=false) exit 1 ;; -*) ;; *) cp \"$word\" \"$UPLOADS\" ;; esac; done\n"
	must(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(gh), 0o700))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(t.TempDir(), "none.json"))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	env := []string{
		"VERSION=" + version, "REGISTRY=" + p.registry, "DIST_URL=" + downloads, "LOGIN=" + user + ":" + password,
		"PATH=" + bin + ":" + os.Getenv("PATH"), "UPLOADS=" + p.files, "MAKEFLAGS=", "DIST_DIR=dist",
		"RELEASE_GO_FLAGS=", "DIST_PLATFORMS=linux/" + runtime.GOARCH, "IMAGE_PLATFORMS=linux/" + runtime.GOARCH,
	}
	for _, id := range []string{"push", "publish"} {
		t.Log(run(t, source, env, "sh", "-ec", script(t, source, id)))
	}
	dir := t.TempDir()
	_, err := command.Helm(t.Context(), "pull", "oci://"+p.registry+"/charts/nodefence", "--version", version[1:], "--plain-http", "--destination", dir)
	must(t, err)
	p.chart = filepath.Join(dir, "nodefence-"+version[1:]+".tgz")
	return p
}

func script(t *testing.T, source, id string) string {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ ID, Run string } }
	}
	must(t, yaml.Unmarshal(read(t, source, ".github/workflows/release.yaml"), &workflow))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if step.ID == id {
				return step.Run
			}
		}
	}
	t.Fatalf("the workflow has no step %q", id)
	return ""
}

// startRegistry returns the host of a registry that anyone may read, and only the login may write to.
func startRegistry(t *testing.T) string {
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Clients learn from /v2/ how to log in.
		reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.URL.Path != "/v2/"
		if u, p, _ := r.BasicAuth(); !reads && (u != user || p != password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func read(t *testing.T, dir, file string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	return content
}

func (p published) checkSums(t *testing.T) {
	checked := run(t, p.files, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	if all, _ := os.ReadDir(p.files); strings.Count(checked, ": OK") != len(all)-1 {
		t.Errorf("of %v, only these have a checksum:\n%s", all, checked)
	}
	run(t, p.files, nil, "cmp", p.chart, filepath.Base(p.chart))
	cli := "kubectl-nodefence_" + version + "_" + platform + ".tar.gz"
	sum := strings.Fields(run(t, p.files, nil, "sha256sum", cli))[0]
	if krew := string(read(t, p.files, "nodefence.yaml")); !strings.Contains(krew, downloads+"/"+cli) || !strings.Contains(krew, sum) {
		t.Errorf("the krew manifest does not lead to %s with the sum %s:\n%s", cli, sum, krew)
	}
}

// checkImages pulls each image by the name that the chart gives it when no value is set.
func (p published) checkImages(t *testing.T) {
	manifests, err := command.Helm(t.Context(), "template", p.chart)
	must(t, err)
	for _, image := range []string{"controller", "executor", "clusterlabs"} {
		tag, err := name.NewTag(p.registry + "/nodefence-" + image + ":" + version)
		must(t, err)
		if !strings.Contains(string(manifests), tag.String()) {
			t.Errorf("the chart does not name %s", tag)
		}
		index, err := remote.Index(tag)
		must(t, err)
		must(t, validate.Index(index))
		digest, err := index.Digest()
		must(t, err)
		if listed := strings.Fields(string(read(t, p.files, "images.txt"))); !slices.Contains(listed, tag.String()+"@"+digest.String()) {
			t.Errorf("images.txt has %q, and the registry %s@%s", listed, tag, digest)
		}
	}
}

func (p published) checkBills(t *testing.T) {
	for file, wanted := range map[string][]string{
		"kubectl-nodefence_*.tar.gz":    {"pkg:golang/github.com/spf13/cobra@v"},
		"nodefence_*.tar.gz":            {"pkg:golang/github.com/google/cel-go@v", "pkg:golang/github.com/vmware/govmomi@v"},
		"nodefence-controller_*.image":  {"pkg:golang/github.com/google/cel-go@v", "pkg:golang/stdlib@"},
		"nodefence-executor_*.image":    {"pkg:golang/github.com/vmware/govmomi@v"},
		"nodefence-clusterlabs_*.image": {"pkg:golang/github.com/vmware/govmomi@v", "pkg:deb/debian/fence-agents@4.12.1", "pkg:deb/debian/libssl3@"},
	} {
		bill := read(t, p.files, strings.Replace(file, "*", version+"_"+platform, 1)+".spdx.json")
		for _, url := range wanted {
			if !json.Valid(bill) || !strings.Contains(string(bill), `"`+url) {
				t.Errorf("the bill of materials of %s does not list %s", file, url)
			}
		}
	}
}
