package clusterlabs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/agents/internal/process"
	"github.com/nodefence/nodefence/sdk"
)

const sample = `<?xml version="1.0" ?>
<resource-agent name="fence_x"><parameters>
<parameter name="action" required="1"><content type="string" default="reboot"/></parameter>
<parameter name="passwd" deprecated="1"><content type="string"/></parameter>
<parameter name="password" obsoletes="passwd"><content type="string"/></parameter>
<parameter name="ssl_insecure"><content type="boolean"/></parameter>
<parameter name="ssh"><content type="boolean" default="1"/></parameter>
<parameter name="power_wait"><content type="second" default="2"/></parameter>
</parameters><actions><action name="on"/><action name="off"/><action name="reboot"/><action name="status"/></actions></resource-agent>`

func inputFor(t *testing.T, values map[string]string) (string, error) {
	t.Helper()
	d, err := describe("fence_x", []byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	params, err := d.spec.Bind(values)
	if err != nil {
		return "", err
	}
	return d.input(sdk.Request{Params: params})
}

func TestInputIsSpeltAsTheProgramsNeedIt(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"passwd", "x", "password=x\n"},
		{"password", ` x"`, "password=\" x\"\"\n"},
		{"ssl-insecure", "Yes", "ssl_insecure=1\n"},
		{"ssl_insecure", "false", ""},
		{"ssh", "false", "ssh=0\n"},
		{"power_wait", "1m0.5s", "power_wait=61\n"},
	} {
		if got, err := inputFor(t, map[string]string{c.key: c.value}); got != c.want || err != nil {
			t.Errorf("%s=%s: got %q, %v; want %q", c.key, c.value, got, err, c.want)
		}
	}
	if _, err := inputFor(t, map[string]string{"action": "reboot"}); !sdk.IsFatal(err) {
		t.Errorf("action as a parameter: got %v, want a fatal error", err)
	}
}

func FuzzAValueIsOneLineThatReadsBack(f *testing.F) {
	for _, seed := range []string{"plain", "a\naction=on", "a\r", "\x00", `"`, `""`, `"a"`, " a ", "a\u00a0", "#a", "a=b", "$(id)", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		input, err := inputFor(t, map[string]string{"password": value})
		if refuse := strings.ContainsAny(value, "\r\n\x00"); refuse != sdk.IsFatal(err) {
			t.Fatalf("%q: got %q, %v", value, input, err)
		}
		if err != nil || value == "" {
			return
		}
		// As the programs read it: trim the line, split at the first =, and remove one pair of quotes.
		_, read, _ := strings.Cut(strings.TrimSpace(input), "=")
		if len(read) > 1 && read[0] == '"' && read[len(read)-1] == '"' {
			read = read[1 : len(read)-1]
		}
		if read != value || strings.Count(input, "\n") != 1 {
			t.Errorf("%q became %q, which reads as %q", value, input, read)
		}
	})
}

func FuzzMetadataIsRefusedOrGivesAValidDescription(f *testing.F) {
	f.Add(sample)
	f.Add(sample[:len(sample)/2])
	f.Add("Traceback (most recent call last):")
	for _, edit := range [][2]string{
		{`"ssh"`, `"ssh&#10;action"`}, {`"ssh"`, `"a=b"`}, {`"ssh"`, `"ssl-insecure"`}, {`"ssh"`, `"tls1.0"`}, {`"ssh"`, `""`},
		{`"ssh"`, `"Action"`}, {`obsoletes="passwd"`, `obsoletes="password"`}, {`"off"`, `"off" on_target="1"`}, {`"status"`, `"list"`},
	} {
		f.Add(strings.Replace(sample, edit[0], edit[1], 1))
	}
	f.Fuzz(func(t *testing.T, document string) {
		d, err := describe("fence_x", []byte(document))
		if err != nil {
			if !errors.Is(err, ErrUnusable) {
				t.Errorf("got %v, want ErrUnusable", err)
			}
			return
		}
		for _, own := range d.inputs {
			if strings.ContainsAny(own.Name, "= \r\n#") || strings.EqualFold(own.Name, "action") {
				t.Errorf("the key %q could change another line", own.Name)
			}
		}
		if _, ok := d.spec.Action(power.ActionOff); !ok {
			t.Error("it was accepted without an action off")
		}
	})
}

func TestOffNeedsTheExitCodeAndTheWords(t *testing.T) {
	for _, c := range []struct {
		stdout string
		code   int
		want   string
	}{
		{"Status: OFF\n", 2, "off"},
		{"a warning\r\nStatus: OFF\r\n", 2, "off"},
		{"Status: ON\n", 0, "on"},
		{"", 2, "unknown"},
		{"", 0, "unknown"},
		{"Status: OFF\n", 0, "unknown"},
		{"Status: OFF\n", 1, "unknown"},
		{"Status: ON\n", 2, "unknown"},
		{"Status: ON\nStatus: OFF\n", 2, "unknown"},
		{"Status: OFFLINE\n", 2, "unknown"},
		{"echo: Status: OFF\n", 2, "unknown"},
	} {
		got := "unknown"
		if state, ok := (output{stdout: c.stdout, code: c.code}).state(); ok {
			got = map[power.State]string{power.On: "on", power.Off: "off"}[state]
		}
		if got != c.want {
			t.Errorf("%q with the code %d: got %s, want %s", c.stdout, c.code, got, c.want)
		}
	}
}

func FuzzOutputGivesNoFalseOffAndNoSecret(f *testing.F) {
	const password = "s3cret&pw"
	f.Add("Status: OFF\n", "", 2)
	f.Add("Status: OFF\n", "\n", 1)
	f.Add("", "2026-01-02 03:04:05,678 WARNING: Parse error: Ignoring unknown option 'pasword=", 1)
	f.Add("\xff\x1b[2J", strings.Repeat("x", process.MaxLine-3), -1)
	f.Fuzz(func(t *testing.T, stdout, stderr string, code int) {
		o := output{stdout: stdout, stderr: stderr + password, code: code}
		if state, ok := o.state(); ok && state == power.Off && (code != exitOff || !strings.Contains(stdout, "Status: OFF")) {
			t.Errorf("%+v reads off", o)
		}
		message := o.failure("fence_x", "status", []string{password}).Error()
		if strings.Contains(message, password) || len(message) > (process.QuotedLines+1)*process.MaxLine {
			t.Errorf("the message is too long or holds the password: %q", message)
		}
	})
}

func BenchmarkMetadata(b *testing.B) {
	for _, scale := range []int{1, 10} {
		var more strings.Builder
		for i := range 12 * scale {
			fmt.Fprintf(&more, `<parameter name="p%d"><content type="string"/></parameter>`, i)
		}
		document := []byte(strings.Replace(sample, "</parameters>", more.String()+"</parameters>", 1))
		b.Run(fmt.Sprintf("%dx", scale), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := describe("fence_x", document); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
