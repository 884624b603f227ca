package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

// publish serves a release, and leaves this process with an empty PATH and an empty cache.
func publish(t *testing.T, file string, content []byte, checksums string) (bundle, *atomic.Int32) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var requests atomic.Int32
	files := http.FileServerFS(fstest.MapFS{file: {Data: content}, "sums": {Data: []byte(checksums)}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return bundle{name: "tool-1", programs: []string{"tool"}, releases: []release{{url: server.URL + "/" + file, checksums: server.URL + "/sums"}}}, &requests
}

func archive(t *testing.T) []byte {
	t.Helper()
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	entries := tar.NewWriter(zipped)
	err := entries.AddFS(fstest.MapFS{
		"tool-1/bin/tool":        {Data: []byte("program"), Mode: 0o755},
		"tool-1/completion/tool": {Data: []byte("not the program"), Mode: 0o644},
	})
	if err != nil || entries.Close() != nil || zipped.Close() != nil {
		t.Fatal("cannot make the archive:", err)
	}
	return buffer.Bytes()
}

func TestAReleaseIsDownloadedOnceHoweverManyAsk(t *testing.T) {
	packed, bare := archive(t), []byte("program")
	for file, c := range map[string]struct {
		content   []byte
		checksums string
	}{
		"tool":        {bare, fmt.Sprintf("%x\n", sha256.Sum256(bare))},
		"tool.tar.gz": {packed, fmt.Sprintf("00  other.tar.gz\n%x  tool.tar.gz\n", sha256.Sum256(packed))},
	} {
		t.Run(file, func(t *testing.T) {
			b, requests := publish(t, file, c.content, c.checksums)
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					path, err := b.path(t.Context(), "tool")
					if content, _ := os.ReadFile(path); err != nil || string(content) != "program" {
						t.Errorf("got %q, %v", content, err)
					}
				})
			}
			callers.Wait()
			if got := requests.Load(); got != 2 {
				t.Errorf("%d requests, want one for the file and one for its checksum", got)
			}
		})
	}
}

func TestAReleaseWithTheWrongChecksumIsRefused(t *testing.T) {
	b, _ := publish(t, "tool", []byte("damaged"), fmt.Sprintf("%x", sha256.Sum256([]byte("program"))))
	if _, err := b.path(t.Context(), "tool"); err == nil || !strings.Contains(err.Error(), "was published") {
		t.Errorf("got %v, want a checksum error", err)
	}
	if cache, _ := cacheDir(); exists(filepath.Join(cache, b.name)) {
		t.Error("the failed install stayed in the cache")
	}
}

func TestAProgramOnPathIsUsedOnlyIfThePinnedOneCannotBeHad(t *testing.T) {
	for want, checksums := range map[string]string{"pinned": fmt.Sprintf("%x", sha256.Sum256([]byte("pinned"))), "on PATH": ""} {
		t.Run(want, func(t *testing.T) {
			b, _ := publish(t, "tool", []byte("pinned"), checksums)
			if err := writeProgram(filepath.Join(os.Getenv("PATH"), "tool"), strings.NewReader("on PATH")); err != nil {
				t.Fatal(err)
			}
			path, err := b.path(t.Context(), "tool")
			if got, _ := os.ReadFile(path); string(got) != want || err != nil {
				t.Errorf("got the program %q, %v", got, err)
			}
		})
	}
}

func TestWithoutAptTheErrorSaysWhatToInstall(t *testing.T) {
	publish(t, "tool", nil, "")
	if err := InstallDebian(t.Context(), "openipmi"); err == nil || !strings.Contains(err.Error(), "apt-get install --no-install-recommends openipmi") {
		t.Errorf("got %v", err)
	}
}
