package compat_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/internal/lab"
)

var (
	flagLine    = regexp.MustCompile(`(?m)^ {2,6}(-\w, --[\w-]+|--?[a-z][\w-]+)( \w)?`)
	byDefault   = regexp.MustCompile(`\(default [^)]*\)`)
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
)

// flagSurface reads the programs' own help.
func flagSurface(t *testing.T) (lines []string) {
	bin, err := lab.Build("./controller/cmd/...")
	must(t, err)
	var read func(words ...string)
	read = func(words ...string) {
		out, err := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), append(slices.Clone(words[1:]), "--help")...).CombinedOutput()
		must(t, err)
		command := strings.Join(words, " ")
		lines = append(lines, command)
		help, _, _ := strings.Cut(string(out), "Global Flags:")
		texts := flagLine.Split(help, -1)
		for i, match := range flagLine.FindAllStringSubmatch(help, -1) {
			value := ""
			if match[2] != "" {
				value = " VALUE"
			}
			for name := range strings.SplitSeq(match[1], ", ") {
				lines = append(lines, strings.TrimSpace(command+" "+name+value+" "+byDefault.FindString(strings.Join(strings.Fields(texts[i+1]), " "))))
			}
		}
		_, usage, _ := strings.Cut(help, "Usage:")
		for _, match := range commandLine.FindAllStringSubmatch(usage, -1) {
			read(append(slices.Clone(words), match[1])...)
		}
	}
	read("nodefence-controller")
	read("kubectl-nodefence")
	// It is promised without the flags that only the controller has a use for.
	must(t, exec.CommandContext(t.Context(), filepath.Join(bin, "nodefence-controller"), "uninstall-check", "--help").Run())
	lines = append(lines, "nodefence-controller uninstall-check")
	return lines
}
