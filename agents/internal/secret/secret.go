// Package secret keeps passwords out of what an agent quotes from a device.
package secret

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"slices"
	"strings"
)

// Hide removes secrets from a device's words: as they are, escaped, or in base64 as in a Basic login.
// Never shorten the words first, since half a secret is not recognised.
func Hide(words string, secrets ...string) string {
	var forms, pairs []string
	for _, s := range secrets {
		if trimmed := strings.TrimSpace(s); trimmed != "" {
			forms = append(forms, s, trimmed, url.QueryEscape(s), html.EscapeString(s), base64.StdEncoding.EncodeToString([]byte(s)))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		pairs = append(pairs, form, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(words)
}
