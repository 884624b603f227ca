// Package phrase words counts and lists for an operator's one-line message.
package phrase

import (
	"fmt"
	"slices"
	"strings"
)

const mostNamed = 8

// Some names up to eight items, sorted, and counts the rest.
func Some(items []string) string {
	items = slices.Sorted(slices.Values(items))
	if len(items) <= mostNamed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:mostNamed], ", "), len(items)-mostNamed)
}

// Count gives "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Preview words a look at a change to a Node, from the message that making the change would give.
func Preview(changes bool, outcome string) string {
	if changes {
		return "would end with this: " + outcome
	}
	return "would change nothing: " + outcome
}
