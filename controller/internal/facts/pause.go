package facts

import (
	"time"

	"github.com/nodefence/nodefence/internal/pause"
)

// At returns the node without a pause that has run out by then. That is the same node if nothing changes.
func (n *Node) At(now time.Time) *Node {
	if n.pauseEnd.IsZero() || !pause.RanOut(n.Annotations, now) {
		return n
	}
	out := *n
	out.Annotations = pause.Current(n.Annotations, now)
	out.InMaintenance = out.Attended() || Excluded(out.Labels)
	return &out
}

// PauseEnd is when the node's pause ends or ended by itself, or zero.
func (n *Node) PauseEnd() time.Time { return n.pauseEnd }

// PausedBecause words the node's own pause, or returns "".
func (n *Node) PausedBecause() string {
	if note, paused := n.Paused(); paused {
		return "the node is paused: " + pause.Brief(note)
	}
	return ""
}
