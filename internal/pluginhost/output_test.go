package pluginhost

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/internal/wire"
)

func wantSafe(t *testing.T, line string, limit int) {
	t.Helper()
	if len(line) > limit || strings.Contains(line, "s3cr3t/p@ss \"word\"&more") || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("not safe to show: %q", line)
	}
}

func FuzzOutputIsSafeAndBoundedHoweverItArrives(f *testing.F) {
	f.Add([]byte("login "), []byte(" refused\n"), uint16(0))
	f.Add([]byte("\x1b]0;title\a\r\n\xff"), []byte("\u202e"), uint16(6))
	f.Add(bytes.Repeat([]byte("x"), MaxLine-5), bytes.Repeat([]byte("y"), 3*MaxLine), uint16(4095))
	f.Add(bytes.Repeat([]byte("x"), MaxText-10), []byte("\npanic: a\nb"), uint16(1))
	f.Fuzz(func(t *testing.T, before, after []byte, size uint16) {
		printed := slices.Concat(before, []byte(password), after, []byte("\n"))
		show := func(size int) (lines []string) {
			o := &output{log: func(line string) { lines = append(lines, line) }}
			o.hide(password)
			w := &lineWriter{to: o}
			for chunk := range slices.Chunk(printed, size) {
				if _, _ = w.Write(chunk); len(w.pending) > MaxLine {
					t.Fatalf("holds %d bytes", len(w.pending))
				}
			}
			return lines
		}
		lines := show(int(size) + 1)
		if whole := show(len(printed)); !slices.Equal(lines, whole) {
			t.Errorf("in pieces %q, whole %q", lines, whole)
		}
		for _, line := range lines {
			wantSafe(t, line, MaxText)
		}
		if !bytes.Contains(slices.Concat(before, after), []byte("s3c")) && strings.Contains(strings.Join(lines, "\n"), "s3c") {
			t.Errorf("a part of the secret shows in %q", lines)
		}
	})
}

func FuzzAnyResultIsSafeAndOnlySuccessIsProof(f *testing.F) {
	f.Add(int32(1), int32(2), "off", "key")
	f.Add(int32(0), int32(2), "\x1b[2J", "\n")
	f.Add(int32(99), int32(-1), strings.Repeat("\x00", 2000), strings.Repeat("é", 99))
	redactor := text.Redactor{}.With(password)
	f.Fuzz(func(t *testing.T, outcome, state int32, words, key string) {
		got, err := result(&wire.Done{
			Outcome: wire.Done_Outcome(outcome), Observed: wire.Done_State(state), Verified: true,
			Message: words + password, Outputs: map[string]string{key + password: password + words},
		}, redactor)
		if err != nil {
			wantSafe(t, err.Error(), MaxText)
		}
		if err == nil && outcome != int32(wire.Done_OUTCOME_SUCCEEDED) || err != nil && (got.Observed != 0 || got.Verified) {
			t.Errorf("outcome %d gave %+v, %v", outcome, got, err)
		}
		wantSafe(t, got.Message, MaxText)
		for name, value := range got.Outputs {
			wantSafe(t, name, 63)
			wantSafe(t, value, MaxOutputValue)
		}
	})
}

func BenchmarkOutput(b *testing.B) {
	for name, lines := range map[string]int{"1x": 100, "10x": 1000} {
		printed := bytes.Repeat([]byte("DEBUG: logging in to the device with "+password+"\n"), lines)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				o := &output{log: func(string) {}}
				o.hide(password)
				_, _ = o.stream().Write(printed)
			}
		})
	}
}
