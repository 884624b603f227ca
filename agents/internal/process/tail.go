package process

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxOutput = 256 << 10
	// A message quotes QuotedLines lines, and none that is longer than MaxLine.
	QuotedLines, MaxLine = 3, 400
)

// tail keeps the end of a stream, from the start of a line, so that no secret is cut in two.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*maxOutput {
		t.data, t.cut = bytes.Clone(t.data[len(t.data)-maxOutput:]), true
	}
	return len(p), nil
}

func (t *tail) partial() bool { return t.cut || len(t.data) > maxOutput }

func (t *tail) String() string {
	if t.partial() {
		_, whole, _ := bytes.Cut(t.data[max(0, len(t.data)-maxOutput):], []byte("\n"))
		return string(whole)
	}
	return string(t.data)
}

// LastWords quotes the end of what a program printed. Remove secrets first.
func LastWords(printed string) string {
	var lines []string
	for line := range strings.Lines(printed) {
		if line = strings.TrimSpace(line); line != "" && len(line) <= MaxLine {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return "it said nothing"
	}
	lines = slices.Compact(lines)
	return strings.Join(lines[max(0, len(lines)-QuotedLines):], "; ")
}
