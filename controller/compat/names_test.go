package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/cli/console"
	"github.com/nodefence/nodefence/controller/internal/jobs"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// nameSurface lists the other words that users' scripts and manifests hold.
func nameSurface(*testing.T) []string {
	custom := catalog.Custom(&api.FenceAgent{}).Runner
	return []string{
		fmt.Sprint("exit codes: ", []int{console.ExitOK, console.ExitFailed, console.ExitUsage, console.ExitCluster, console.ExitInterrupted}),
		"a Job has the label " + jobs.NodeLabel,
		"a Job has the label " + jobs.FenceLabel,
		fmt.Sprint("a FenceAgent by default runs ", custom.Command, " as ", custom.ServiceAccountName),
	}
}

var (
	metricRow = regexp.MustCompile("(?m)^\\| `(nodefence_\\w+)` \\| (\\w+) \\| ([^|]*) \\|")
	valueRow  = regexp.MustCompile("(?m)^\\| `(coverage|origin|scope)` \\|(.*)")
	stageRow  = regexp.MustCompile("(?m)^\\| `([a-z_]+)` \\| The [^|]*\\|$")
	eventRow  = regexp.MustCompile(`(?m)^\| [^|]* \| (Normal|Warning) \|([^|]*)`)
	word      = regexp.MustCompile("`([A-Za-z_]+)`")
)

// metricSurface reads the manual. A test in package observe holds its table of metrics to the registry, and the values
// of labels and the reasons of events count only while the code has them.
func metricSurface(t *testing.T) (lines []string) {
	page, err := os.ReadFile("../../docs/monitoring.md")
	must(t, err)
	for _, row := range metricRow.FindAllStringSubmatch(string(page), -1) {
		lines = append(lines, fmt.Sprintf("%s %s {%s}", row[1], row[2], strings.ReplaceAll(row[3], "`", "")))
	}
	var code []byte
	for _, pattern := range []string{"../internal/observe/*.go", "../internal/view/census.go", "../../crds/v1alpha1/nodefence_*.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			source, err := os.ReadFile(path)
			must(t, err)
			code = append(code, source...)
		}
	}
	add := func(kind, value string) {
		if strings.Contains(string(code), strconv.Quote(value)) {
			lines = append(lines, kind+" "+value)
		}
	}
	_, stages, _ := strings.Cut(string(page), "| Stage |")
	for _, row := range stageRow.FindAllStringSubmatch(stages, -1) {
		add("stage", row[1])
	}
	for _, row := range append(valueRow.FindAllStringSubmatch(string(page), -1), eventRow.FindAllStringSubmatch(string(page), -1)...) {
		values, _, _ := strings.Cut(row[2], "(")
		for _, value := range word.FindAllStringSubmatch(values, -1) {
			add(row[1], value[1])
		}
	}
	return lines
}
