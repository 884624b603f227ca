package text

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// shortestFragment keeps a part of a secret that is too short to give it away from blanking ordinary words.
const shortestFragment = 6

// Redactor removes secret values from text. The zero value removes nothing.
type Redactor struct{ forms []string }

// With returns a Redactor that also removes these secrets, as they are and as devices tend to echo them: quoted,
// URL-encoded, escaped for JSON or XML, split into lines, or in base64.
func (r Redactor) With(secrets ...string) Redactor {
	forms := slices.Clone(r.forms)
	for _, s := range secrets {
		if strings.TrimSpace(s) == "" {
			continue
		}
		quoted := strconv.Quote(s)
		inJSON, _ := json.Marshal(s)
		forms = append(forms, s, strings.TrimSpace(s), quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]),
			url.QueryEscape(s), url.PathEscape(s), html.EscapeString(s))
		for _, fragment := range append(base64Forms(s), strings.Split(s, "\n")...) {
			if fragment = strings.TrimSpace(fragment); len(fragment) >= shortestFragment {
				forms = append(forms, fragment)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Redactor{slices.Compact(forms)}
}

// base64Forms returns what s looks like inside a longer base64 string, such as a Basic login, at each alignment.
func base64Forms(s string) []string {
	var forms []string
	for lead := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, lead), s...))
		from, to := (lead*8+5)/6, (lead+len(s))*8/6
		if from < to {
			forms = append(forms, encoded[from:to])
		}
	}
	return forms
}

// Apply returns s without the secrets. Call it before cutting or escaping s.
func (r Redactor) Apply(s string) string {
	var pairs []string
	for _, form := range r.forms {
		if strings.Contains(s, form) {
			pairs = append(pairs, form, Redacted)
		}
	}
	if pairs == nil {
		return s
	}
	return strings.NewReplacer(pairs...).Replace(s)
}
