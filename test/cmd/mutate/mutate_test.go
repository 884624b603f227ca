package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

func TestEveryMutationStillAppliesAndNamesATest(t *testing.T) {
	for _, m := range mutations {
		if _, err := m.apply(root); err != nil {
			t.Errorf("%s, %s: %v", m.promise, m.breaks, err)
		}
		files, _ := filepath.Glob(filepath.Join(root, m.pkg, "*_test.go"))
		if !slices.ContainsFunc(files, func(file string) bool {
			source, _ := os.ReadFile(file)
			return strings.Contains(string(source), "func "+m.test+"(")
		}) {
			t.Errorf("%s, %s: %s has no %s", m.promise, m.breaks, m.pkg, m.test)
		}
	}
}

func TestEveryPromiseHasAMutation(t *testing.T) {
	for n := 1; n <= 7; n++ {
		if !slices.ContainsFunc(mutations, func(m mutation) bool { return m.promise == fmt.Sprint("P", n) }) {
			t.Errorf("P%d has none", n)
		}
	}
}

func TestOnlyAFailedTestIsACatch(t *testing.T) {
	if caught, err := catcher("# core\n./gates.go:9:2: undefined: x\nFAIL\tsimulation [build failed]\n"); err == nil {
		t.Errorf("a broken build was %s", caught)
	}
	caught, err := catcher("--- FAIL: TestSeeds (0.1s)\n    seeds_test.go:9: seed 3: P1 is broken\n    seeds_test.go:11: more\n")
	if want := "caught by TestSeeds: seed 3: P1 is broken"; caught != want || err != nil {
		t.Errorf("got %q, %v; want %q", caught, err, want)
	}
}
