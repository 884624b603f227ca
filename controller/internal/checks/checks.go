// Package checks records the result of each node's last check, which outlives its NodeFence. The records are in a few
// ConfigMaps, one key to a node, so that no object grows too large and the controller's rights can name them all.
package checks

import (
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	prefix = "nodefence-checks-"
	// configMaps is part of the stored format, and the chart's rights list each name.
	configMaps = 8
)

// Result is how the last check of one node by one plan ended.
type Result struct {
	Plan    string `json:"plan"`
	NodeUID string `json:"nodeUID"`
	// Revision identifies the config that was checked.
	Revision string    `json:"revision,omitempty"`
	At       time.Time `json:"at"`
	// Failure is empty if the check passed. Failures counts the checks of this config that have failed in a row.
	Failure  string `json:"failure,omitempty"`
	Failures int    `json:"failures,omitempty"`
	// Refused says that a device refused us, and Logins names those logins. After a pass, it names all that worked.
	Refused bool     `json:"refused,omitempty"`
	Logins  []string `json:"logins,omitempty"`
	// MissingSecret says that a step lacked a Secret.
	MissingSecret bool `json:"missingSecret,omitempty"`
	// Unverified names the steps whose devices passed without showing that they are this node's.
	Unverified []string `json:"unverified,omitempty"`
	// Boot identifies the node's boot, and SeenOn the devices that read on in it and have the node's UUID.
	Boot   string   `json:"boot,omitempty"`
	SeenOn []string `json:"seenOn,omitempty"`
	// WrongDevices identifies the devices that read off while the node ran, and have not read on since.
	WrongDevices []string `json:"wrongDevices,omitempty"`
	// CutOthers has the revisions of the steps that switched something off while the node ran on.
	CutOthers []string `json:"cutOthers,omitempty"`
	// Fence is set if a fence met the failure, and no check. Such a result is worked out, and never stored.
	Fence string `json:"-"`
}

// Unverified returns a Result's field of that name, from the steps of its check.
func Unverified(steps []api.StepStatus) (names []string) {
	for _, s := range steps {
		if s.Unverified {
			names = append(names, s.Name)
		}
	}
	return names
}

// Passed reports whether there was a check, and it passed.
func (r Result) Passed() bool { return !r.At.IsZero() && r.Failure == "" }

// Node holds one node's results, one for each plan. It is shared, and never changed in place.
type Node []Result

// Of returns a plan's result, or the zero one if that Node has had no check by it.
func (n Node) Of(nodeUID, plan string) Result {
	if i := slices.IndexFunc(n, func(r Result) bool { return r.Plan == plan && r.NodeUID == nodeUID }); i >= 0 {
		return n[i]
	}
	return Result{}
}

// With returns the results with this one in place of its plan's, and with no doubt left of the devices that passed.
func (n Node) With(result Result, passed []string) Node {
	others := slices.DeleteFunc(slices.Clone(n), func(r Result) bool { return r.Plan == result.Plan })
	for i, r := range others {
		others[i].WrongDevices = slices.DeleteFunc(slices.Clone(r.WrongDevices), func(device string) bool { return slices.Contains(passed, device) })
	}
	return append(others, result)
}

// ConfigMapOf names the ConfigMap that holds a node's record.
func ConfigMapOf(node string) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(node))
	return prefix + strconv.Itoa(int(hash.Sum32()%configMaps))
}

// IsRecord reports whether a ConfigMap of that name holds records.
func IsRecord(name string) bool { return strings.HasPrefix(name, prefix) }

// Get reads a node's record from its ConfigMap, which may be nil. A damaged record is none, so the node is checked again.
func Get(cm *corev1.ConfigMap, node string) Node {
	var record Node
	if cm == nil || json.Unmarshal([]byte(cm.Data[node]), &record) != nil {
		return nil
	}
	return record
}

// Set writes a node's record, or removes an empty one.
func Set(cm *corev1.ConfigMap, node string, record Node) {
	if delete(cm.Data, node); len(record) == 0 {
		return
	}
	if cm.Data == nil {
		cm.Data = map[string]string{}
	}
	data, _ := json.Marshal(record)
	cm.Data[node] = string(data)
}

// Changed lists the nodes whose records differ between two versions of a ConfigMap, either of which may be nil.
func Changed(was, now *corev1.ConfigMap) []string {
	var nodes []string
	for _, pair := range [][2]*corev1.ConfigMap{{was, now}, {now, was}} {
		if pair[0] == nil {
			continue
		}
		for node, record := range pair[0].Data {
			if ConfigMapOf(node) == pair[0].Name && (pair[1] == nil || pair[1].Data[node] != record) {
				nodes = append(nodes, node)
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
