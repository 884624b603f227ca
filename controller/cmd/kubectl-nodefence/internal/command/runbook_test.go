package command_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/command"
	"github.com/nodefence/nodefence/test/lab/source"
)

const runbook = root + "docs/runbook.md"

func TestTheRunbookAnswersEveryReason(t *testing.T) {
	text := read(t, runbook)
	for _, reason := range slices.Concat(
		constantsOf(t, root+"crds/v1alpha1/nodefence_reasons.go", ""), constantsOf(t, root+"crds/v1alpha1/nodefence_status.go", "FenceOutcome"),
	) {
		if !regexp.MustCompile("(?m)^\\| `" + reason + "` \\|.*`kubectl ").MatchString(text) {
			t.Errorf("%s has no row with a command for the reason %s", runbook, reason)
		}
	}
}

func TestTheRunbookAnswersEveryAlert(t *testing.T) {
	text, alerts := read(t, runbook), 0
	for _, path := range filesIn(t, "deploy", ".yaml") {
		for _, match := range regexp.MustCompile(`\balert: (\w+)`).FindAllStringSubmatch(read(t, path), -1) {
			_, section, _ := strings.Cut(text, "\n### "+match[1]+"\n")
			if section, _, _ = strings.Cut(section, "\n#"); !strings.Contains(section, "kubectl ") {
				t.Errorf("%s has no section with a command for the alert %s", runbook, match[1])
			}
			alerts++
		}
	}
	if alerts == 0 {
		t.Error("found no alert")
	}
}

var (
	ourCommand  = regexp.MustCompile(`(?:kubectl nodefence|kubectl-nodefence)` + source.ShellArguments)
	placeholder = regexp.MustCompile(`^(\$\{?\w+\}?|[A-Z]+)(\.\.\.|…)?$`)
)

// parse reads a command line as Run would. One in running text may leave its arguments out.
func parse(line string, whole bool) error {
	var args []string
	for _, word := range source.Words(line) {
		args = append(args, placeholder.ReplaceAllString(word, "placeholder"))
	}
	cmd, args, err := command.NewRoot().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	switch args = cmd.Flags().Args(); {
	case cmd.HasSubCommands() && len(args) > 0:
		return fmt.Errorf("there is no command %q", args[0])
	case cmd.Flags().Changed("help") || !whole && len(args) == 0:
		return nil
	}
	return cmd.ValidateArgs(args)
}

// commandsIn returns a page's command lines, and whether each must be whole.
func commandsIn(page string) map[string]bool {
	commands := map[string]bool{}
	add := func(code string, whole bool) {
		for _, match := range ourCommand.FindAllStringSubmatch(code, -1) {
			commands[match[1]] = commands[match[1]] || whole
		}
	}
	for _, block := range source.Blocks(page) {
		for line := range strings.Lines(block.Joined()) {
			// Output can name a command in mid-sentence, and a synopsis is no command line.
			typed := strings.HasPrefix(line, "$ ") || strings.HasPrefix(strings.TrimSpace(line), "kubectl ") || block.Language == "sh"
			if typed && !strings.Contains(line, " [") && !strings.Contains(line, " (") {
				add(line, true)
			}
		}
	}
	for _, span := range source.Spans(page) {
		add(span, false)
	}
	return commands
}

func TestEveryCommandLineInTheDocsParses(t *testing.T) {
	parsed := 0
	for _, page := range slices.Concat(filesIn(t, "README.md", ".md"), filesIn(t, "docs", ".md"), filesIn(t, "examples", ".md")) {
		for line, whole := range commandsIn(read(t, page)) {
			if parsed++; parse(line, whole) != nil {
				t.Errorf("%s: kubectl nodefence%s: %v", page, line, parse(line, whole))
			}
		}
	}
	if parsed == 0 {
		t.Error("found no command line")
	}
}

func TestAWrongCommandLineInTheDocsWouldBeFound(t *testing.T) {
	commands := commandsIn("`kubectl nodefence\nunfence node1`, `kubectl nodefence agent tst`\n```sh\nkubectl nodefence why\n" +
		"true && kubectl nodefence fence node1 \\\n  --force # now\n```\n```console\n$ kubectl nodefence status -o wide | less\n```\n")
	for line, whole := range commands {
		if parse(line, whole) == nil {
			t.Errorf("accepted: %s", line)
		}
	}
	if len(commands) != 5 {
		t.Errorf("found %v", commands)
	}
}

// filesIn skips a folder that is not there.
func filesIn(t *testing.T, dir string, extensions ...string) (paths []string) {
	must(t, filepath.WalkDir(root+dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	return paths
}
