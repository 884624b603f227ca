// Package operatortest_test runs the built plugin against the lab, as an operator would.
package operatortest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	must   = labtest.Must
)

func TestMain(m *testing.M) {
	// All start at once, or the longest might start last.
	os.Args = slices.Insert(os.Args, 1, "-test.parallel=24")
	labtest.Main(m)
}

// operator is someone with a shell and a kubeconfig.
type operator struct {
	*labtest.Cluster
	t          *testing.T
	kubeconfig string
	transcript strings.Builder
}

func newOperator(t *testing.T, c *labtest.Cluster) *operator {
	return &operator{Cluster: c, t: t, kubeconfig: c.Kubeconfig()}
}

func shared(t *testing.T) *operator { return newOperator(t, labtest.Shared(t)) }

func (o *operator) command(line string) *exec.Cmd {
	bin, err := o.Binaries()
	must(o.t, err)
	cmd := exec.CommandContext(o.t.Context(), filepath.Join(bin, "kubectl-nodefence"), strings.Fields(line)...)
	cmd.Env = []string{"KUBECONFIG=" + o.kubeconfig, "TERM=xterm", "TZ=UTC"}
	return cmd
}

// screen collects a process's output.
type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// process is a command that is still running.
type process struct {
	*exec.Cmd
	screen
	o    *operator
	line string
}

func (o *operator) start(line string) *process {
	p := &process{Cmd: o.command(line), o: o, line: line}
	p.Stdout, p.Stderr = &p.screen, &p.screen
	must(o.t, p.Start())
	return p
}

func (p *process) awaitText(text string) {
	p.o.t.Helper()
	p.o.Eventually(fmt.Sprintf("%s to print %q", p.line, text), func(context.Context) error { return lacks(p.screen.String(), text) })
}

// wait's patience counts from now, as a watcher may have run through a long story.
func (p *process) wait() {
	defer time.AfterFunc(lab.Patience, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
}

// end waits for the process, and checks what holds for all output that is not a terminal's.
func (p *process) end(code int, texts ...string) string {
	t := p.o.t
	t.Helper()
	p.wait()
	out := p.screen.String()
	if got, missing := p.ProcessState.ExitCode(), lacks(out, texts...); got != code || missing != nil {
		t.Fatalf("%s: exit %d, want %d; %v\n%s", p.line, got, code, missing, out)
	}
	if strings.ContainsAny(out, "\x1b\a\u009b") || strings.Contains(out, devices.Password) {
		t.Errorf("%s printed an escape or a password: %q", p.line, out)
	}
	for line := range strings.Lines(out) {
		// Errors stay on one line, as kubectl's do, and commands so that they can be copied.
		if utf8.RuneCountInString(line) > 81 && !strings.HasPrefix(line, "error: ") && !strings.HasPrefix(line, "  kubectl ") && !strings.Contains(p.line, "-o ") {
			t.Errorf("%s: wider than 80 columns: %s", p.line, line)
		}
	}
	return out
}

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func lacks(out string, texts ...string) error {
	for _, text := range texts {
		if !strings.Contains(unwrapped(out), text) {
			return fmt.Errorf("no %q in:\n%s", text, out)
		}
	}
	return nil
}

func (o *operator) run(line string, code int, texts ...string) string {
	o.t.Helper()
	return o.start(line).end(code, texts...)
}

// show is run, for the golden file.
func (o *operator) show(line string, code int, texts ...string) {
	o.t.Helper()
	fmt.Fprintf(&o.transcript, "$ kubectl nodefence %s\n%sexit %d\n\n", line, o.run(line, code, texts...), code)
}

// until repeats a command until it prints the texts.
func (o *operator) until(line string, texts ...string) {
	o.t.Helper()
	pace := time.NewTicker(300 * time.Millisecond) // each try is a process
	defer pace.Stop()
	o.Eventually(line, func(context.Context) error {
		<-pace.C
		out, _ := o.command(line).CombinedOutput()
		return lacks(string(out), texts...)
	})
}

// decode reads a command's JSON, which must be all of its standard output.
func decode[T any](o *operator, line string) (value T) {
	o.t.Helper()
	out, _ := o.command(line + " -o json").Output()
	if err := json.Unmarshal(out, &value); err != nil {
		o.t.Fatalf("%s: %v in %s", line, err, out)
	}
	return value
}

var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`), "<date>"},
	{regexp.MustCompile(`\d\d:\d\d:\d\d(\s+UTC)`), "<time>$1"},
	{regexp.MustCompile(`\b\d[\d.ms]*(\s+(ago|old))\b`), "Ns$1"},
	{regexp.MustCompile(`(up\s+to\s+)\d[\d.]*s`), "${1}Ns"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "<address>"},
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<uuid>"},
	{regexp.MustCompile(`((?:nodefence/|Fence: +|fence\s+|; )[a-z]+\d)-[a-z0-9]{5}\b`), "$1-xxxxx"},
}

// golden compares what was shown with the test's file. Where a line breaks depends on the figures in it, so only the
// words are compared.
func (o *operator) golden(name string) {
	o.t.Helper()
	got, path := o.transcript.String(), filepath.Join("testdata", name+".txt")
	o.transcript.Reset()
	for _, v := range varying {
		got = v.pattern.ReplaceAllString(got, v.with)
	}
	if *update {
		must(o.t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(o.t, err)
	if unwrapped(string(want)) != unwrapped(got) {
		o.t.Errorf("%s differs; if that is meant, run this package's tests with -update:\n%s", path, cmp.Diff(string(want), got))
	}
}

// policy applies a FencePolicy that selects the nodes of a pool.
func (o *operator) policy(name, pool, spec string) {
	o.t.Helper()
	o.MustApply(fmt.Sprintf("{apiVersion: nodefence.io/v1alpha1, kind: FencePolicy, metadata: {name: %s}, spec: {selector: {matchLabels: {%s: %s}}, %s}}",
		name, labtest.PoolLabel, pool, spec))
}

func (o *operator) patch(object client.Object, patch string) {
	o.t.Helper()
	must(o.t, o.Client.Patch(o.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (o *operator) label(n *labtest.Node, key, value string) {
	o.t.Helper()
	o.patch(n.Now(), fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, key, value))
}

func (o *operator) wantNoFence(n *labtest.Node) {
	o.t.Helper()
	fences, err := n.Fences(o.t.Context())
	if must(o.t, err); len(fences) > 0 {
		o.t.Fatalf("%s has the fence %s", n.Name(), fences[0].Name)
	}
}

// whenSick is a trigger that no stall of the test machine can fire.
const whenSick = "trigger='sick' in node.labels"
