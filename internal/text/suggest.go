package text

import (
	"fmt"
	"strings"
)

// longestName keeps the quadratic comparison away from input that cannot be a name.
const longestName = 253

// Nearest returns the candidate that word most likely misspells, or "" if none is close.
func Nearest(word string, candidates []string) string {
	if len(word) > longestName {
		return ""
	}
	best, limit := "", max(1, min(3, len(word)/3))
	for _, c := range candidates {
		if len(c) > len(word)+limit || len(word) > len(c)+limit {
			continue
		}
		d := distance(strings.ToLower(word), strings.ToLower(c))
		if d < limit || d == limit && (best == "" || c < best) {
			best, limit = c, d
		}
	}
	return best
}

// Suggest returns ` (did you mean "x"?)` for the nearest candidate, or "".
func Suggest(word string, candidates []string) string {
	if near := Nearest(word, candidates); near != "" {
		return fmt.Sprintf(" (did you mean %q?)", near)
	}
	return ""
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	older, prev, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range prev {
		prev[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := prev[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, prev[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, prev, row = prev, row, older
	}
	return prev[len(b)]
}
