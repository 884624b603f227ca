package text

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func TestASecretIsRemovedHoweverItIsEchoed(t *testing.T) {
	const secret = `p@ss/wö"r'd <&>`
	r := Redactor{}.With(secret + "\n")
	for how, echo := range map[string]string{
		"plain":            secret,
		"quoted":           `p@ss/wö\"r'd <&>`,
		"Go's JSON":        `p@ss/wö\"r'd \u003c\u0026\u003e`,
		"Python's JSON":    `p@ss/w\u00f6\"r'd <&>`,
		"PHP's JSON":       `p@ss\/w\u00f6\"r'd <&>`,
		"quoted JSON":      `p@ss/w\\u00f6\\\"r'd <&>`,
		"Python's repr":    `p@ss/wö"r\'d <&>`,
		"shell":            `p@ss/wö"r'\''d <&>`,
		"query":            `p%40ss%2Fw%C3%B6%22r%27d+%3C%26%3E`,
		"lower-case query": `p%40ss%2fw%c3%b6%22r%27d+%3c%26%3e`,
		"percent only":     `p%40ss%2Fw%C3%B6%22r%27d%20%3C%26%3E`,
		"URL login":        `p%40ss%2Fw%C3%B6%22r%27d%20%3C&%3E`,
		"XML attribute":    `p@ss/wö&quot;r&apos;d &lt;&amp;&gt;`,
		"XML text":         `p@ss/wö"r'd &lt;&amp;&gt;`,
		"HTML":             `p@ss/wö&#34;r&#39;d &lt;&amp;&gt;`,
		"hex":              `704073732f77c3b622722764203c263e`,
	} {
		if got := r.Apply("a " + echo + " z"); got != "a [redacted] z" {
			t.Errorf("%s: got %q", how, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			got := r.Apply(alphabet.EncodeToString([]byte(user + secret)))
			if _, rest, ok := strings.Cut(got, Redacted); !ok || len(strings.TrimRight(rest, "=")) > 1 {
				t.Errorf("a Basic login for %q gave %q", user, got)
			}
		}
	}
}

func TestRedactionLeavesNoPartOfASecretAndNothingElseChanged(t *testing.T) {
	for _, c := range []struct {
		secrets  []string
		in, want string
	}{
		{nil, "plain", "plain"},
		{[]string{"", " \n"}, "a b", "a b"},
		{[]string{"abcdef", "defghi"}, "<abcdefghi>", "<[redacted]>"},
		{[]string{"BEGIN KEY\nAAAABBBB\nab\n"}, "line AAAABBBB is bad, ab is not", "line [redacted] is bad, ab is not"},
		{[]string{"caf\xe9-latin"}, "got caf?-latin", "got [redacted]"},
	} {
		if got := (Redactor{}).With(c.secrets...).Apply(c.in); got != c.want {
			t.Errorf("%q without %q is %q, want %q", c.in, c.secrets, got, c.want)
		}
	}
}

func FuzzNoSecretSurvives(f *testing.F) {
	f.Add("user=", "hunter2", "&x")
	f.Add("aa", "aaa", "a")
	f.Add("\xff", "\xfe\n\"", "%")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		if strings.TrimSpace(secret) == "" {
			return
		}
		got := Redactor{}.With(secret).Apply(before + secret + after)
		for part := range strings.SplitSeq(got, Redacted) {
			if strings.Contains(part, secret) {
				t.Errorf("%q shows in %q", secret, got)
			}
		}
	})
}

func TestALineSpellsOutWhatCouldSteerATerminal(t *testing.T) {
	for in, want := range map[string]string{
		"  a \r\n\tb ":          "a b",
		"\x1b[2J\u202e\x00":     `\x1b[2J\u202e\x00`,
		"it's $(naïve)":         "it's $(naïve)",
		strings.Repeat("é", 20): strings.Repeat("é", 8) + "...",
	} {
		if got := Line(in, 20); got != want {
			t.Errorf("Line(%q) is %q, want %q", in, got, want)
		}
	}
}

func FuzzALineIsPrintableAndWithinItsLimit(f *testing.F) {
	f.Add("plain words", uint8(2))
	f.Add("\x1b\xff\u0085é\n", uint8(9))
	f.Add("abc", uint8(0))
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		got := Line(s, int(limit))
		if len(got) > int(limit) || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("Line(%q, %d) is %q", s, limit, got)
		}
	})
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	for in, want := range map[string]time.Duration{"30": 30 * time.Second, " 0.5 ": time.Second / 2, "1m30s": 90 * time.Second, "0": 0} {
		if got, err := ParseDuration(in); err != nil || got != want {
			t.Errorf("ParseDuration(%q) is %s, %v", in, got, err)
		}
	}
	for in, want := range map[string]bool{"Yes": true, " on": true, "1": true, "TRUE": true, "no": false, "Off": false, "0": false} {
		if got, err := ParseBool(in); err != nil || got != want {
			t.Errorf("ParseBool(%q) is %t, %v", in, got, err)
		}
	}
	for _, in := range []string{"-1", "NaN", "Inf", "99999999999999", "hunter2"} {
		_, notDuration := ParseDuration(in)
		_, notBool := ParseBool(in)
		if notDuration == nil || notBool == nil || strings.Contains(notDuration.Error()+notBool.Error(), in) {
			t.Errorf("%q gave %v and %v", in, notDuration, notBool)
		}
	}
}

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	names := []string{"password", "port", "username"}
	for in, want := range map[string]string{"pasword": "password", "prot": "port", "USERNAME": "username", "outlet": "", strings.Repeat("p", 9999): ""} {
		if got := Nearest(in, names); got != want {
			t.Errorf("Nearest(%.20q) is %q, want %q", in, got, want)
		}
	}
}
