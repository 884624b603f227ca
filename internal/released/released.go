// Package released is how a release names the pods that it deleted, in the outputs of its step. The agents write them, and
// the controller and the plugin read them.
package released

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
)

// The list goes on in the next output when one is full.
var outputs = []string{"pods", "pods2", "pods3", "pods4"}

const (
	// room leaves the last of an output's 4096 bytes for the count of what did not fit.
	room      = 4096 - 32
	separator = ", "
	// MaxPods is how many a NodeFence's status holds.
	MaxPods = 512
)

// entry is strict, as any agent may write an output of these names. Compiling it would slow the start of every plugin.
var entry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z0-9-]{1,63})/([a-z0-9.-]{1,253})(?: \((\w{1,63}/[\w.:-]{1,253})\))?$`)
})

// Pod is written like shop/db-0 (StatefulSet/db).
type Pod struct{ Namespace, Name, Owner string }

func (p Pod) String() string {
	if p.Owner == "" {
		return p.Namespace + "/" + p.Name
	}
	return fmt.Sprintf("%s/%s (%s)", p.Namespace, p.Name, p.Owner)
}

// Of names a pod and its controller.
func Of(pod *corev1.Pod) Pod {
	p := Pod{Namespace: pod.Namespace, Name: pod.Name}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.Owner = owner.Kind + "/" + owner.Name
	}
	return p
}

// Moves reports whether a pod has work that can go on elsewhere.
func Moves(pod *corev1.Pod) bool {
	kind, _, _ := strings.Cut(Of(pod).Owner, "/")
	return kind != "DaemonSet" && kind != "Node" && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// Workload returns the pod's controller or, for a Deployment's ReplicaSet, the Deployment.
func Workload(pod *corev1.Pod) (agentparams.Workload, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return agentparams.Workload{}, false
	}
	// A Deployment names each ReplicaSet after itself and the hash, which saves a request and the right to make it.
	name, hashed := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if owner.Kind == "ReplicaSet" && hashed {
		return agentparams.Workload{Namespace: pod.Namespace, Kind: "Deployment", Name: name}, true
	}
	return agentparams.Workload{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}, true
}

// KeepsName reports whether a pod with that owner is replaced under its own name.
func KeepsName(owner string) bool { return strings.HasPrefix(owner, "StatefulSet/") }

// Write adds the list to a step's outputs. Those of StatefulSets come first, in case not all fit.
func Write(to map[string]string, pods []Pod) {
	rank := map[bool]int{true: 0, false: 1}
	pods = slices.Compact(slices.SortedFunc(slices.Values(pods), func(a, b Pod) int {
		return cmp.Or(rank[KeepsName(a.Owner)]-rank[KeepsName(b.Owner)], text.Natural(a.String(), b.String()))
	}))
	at := 0
	for i, pod := range pods {
		if len(to[outputs[at]])+len(separator)+len(pod.String()) > room && at < len(outputs)-1 {
			at++
		}
		list := to[outputs[at]] + separator
		if i == MaxPods || len(list)+len(pod.String()) > room {
			to[outputs[at]] = list + strconv.Itoa(len(pods)-i) + " more"
			return
		}
		to[outputs[at]] = strings.TrimPrefix(list, separator) + pod.String()
	}
}

// Read returns the list, and counts those that did not fit.
func Read[S ~string](from map[string]S) (pods []Pod, unnamed int) {
	for _, name := range outputs {
		for item := range strings.SplitSeq(string(from[name]), separator) {
			if m := entry().FindStringSubmatch(item); m != nil && len(pods) < MaxPods {
				pods = append(pods, Pod{m[1], m[2], m[3]})
			} else if count, err := strconv.Atoi(strings.TrimSuffix(item, " more")); err == nil {
				unnamed += count
			}
		}
	}
	return pods, unnamed
}
