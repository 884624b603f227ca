package process

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyTheLastWholeLinesOfOutputAreKept(t *testing.T) {
	for _, lines := range []int{30_000, 300_000} {
		var kept tail
		for i := range lines {
			_, _ = fmt.Fprintf(&kept, "line %06d\n", i)
			if len(kept.data) > 2*maxOutput {
				t.Fatalf("it holds %d bytes", len(kept.data))
			}
		}
		got := kept.String()
		if len(got) > maxOutput || !strings.HasPrefix(got, "line ") || !strings.HasSuffix(got, fmt.Sprintf("line %06d\n", lines-1)) {
			t.Errorf("of %d lines it kept %d bytes, from %.20q on", lines, len(got), got)
		}
	}
}

func TestTheInterpreterIsFoundWithoutEnv(t *testing.T) {
	for script, want := range map[string]string{
		"#!/bin/sh -eu\necho": "/bin/sh -eu", "#! /usr/bin/env python3\n": "python3", "#!/usr/bin/env -S python3 -u": "python3 -u",
		"#!/usr/bin/env -S A=b sh": "/usr/bin/env -S A=b sh", "#!\n/bin/sh": "", "echo\n#!/bin/sh": "",
	} {
		if got := strings.Join(Interpreter(script), " "); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
