// Package mark keeps, in a Node's annotation, what an undo needs and which fences hold the change.
//
// A mark outlives an upgrade, so fields may be added to it but never renamed, removed or given another meaning.
package mark

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/sdk"
)

const version = 1

// A Holder is one fence's share in a change.
type Holder interface{ FenceName() string }

// Held is embedded by every Holder.
type Held struct {
	Fence string `json:"fence"`
}

// FenceName names the NodeFence.
func (h Held) FenceName() string { return h.Fence }

// Mark is the content of one annotation.
type Mark[H Holder] struct {
	Version int `json:"v"`
	Holders []H `json:"holders"`

	key string
}

// Read returns the mark under the key, which has no holders if the Node does not carry it.
func Read[H Holder](node *corev1.Node, key string) (*Mark[H], error) {
	m := &Mark[H]{key: key}
	value, ok := node.Annotations[key]
	if !ok {
		return m, nil
	}
	err := json.Unmarshal([]byte(value), m)
	switch {
	case m.Version > version:
		return nil, sdk.Fatal(fmt.Errorf("the annotation %s on node %s was written by a newer nodefence: upgrade again", key, node.Name))
	case err != nil || m.Version != version:
		return nil, sdk.Fatal(fmt.Errorf("the annotation %[1]s on node %[2]s is damaged: undo its change by hand, "+
			"then run `kubectl annotate node %[2]s %[1]s-`", key, node.Name))
	}
	return m, nil
}

// Find returns the fence's hold, to read or change in place, or nil.
func (m *Mark[H]) Find(fence string) *H {
	if i := slices.IndexFunc(m.Holders, func(h H) bool { return h.FenceName() == fence }); i >= 0 {
		return &m.Holders[i]
	}
	return nil
}

// Join adds the hold unless its fence has one, and returns the one that stands.
func (m *Mark[H]) Join(hold H) *H {
	if m.Find(hold.FenceName()) == nil {
		m.Holders = append(m.Holders, hold)
	}
	return m.Find(hold.FenceName())
}

// Leave removes and returns the fence's hold, if it has one.
func (m *Mark[H]) Leave(fence string) (hold H, held bool) {
	if found := m.Find(fence); found != nil {
		hold, held = *found, true
	}
	m.Holders = slices.DeleteFunc(m.Holders, func(h H) bool { return h.FenceName() == fence })
	return hold, held
}

// Fences names the holders.
func (m *Mark[H]) Fences() []string {
	var names []string
	for _, h := range m.Holders {
		names = append(names, h.FenceName())
	}
	return names
}

// Write puts the mark on the Node in memory. A mark without holders is removed.
func (m *Mark[H]) Write(node *corev1.Node) error {
	if len(m.Holders) == 0 {
		delete(node.Annotations, m.key)
		return nil
	}
	m.Version = version
	value, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("writing the annotation %s: %w", m.key, err)
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, m.key, string(value))
	return nil
}
