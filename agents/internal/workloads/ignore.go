package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/sdk"
)

// IgnoreParams describes the parameters that [ReadIgnore] reads.
func IgnoreParams() []sdk.Param {
	return []sdk.Param{
		{Name: "ignore_nodes", Type: sdk.List, Help: "Nodes to leave out."},
		{Name: "ignore_namespaces", Type: sdk.List, Help: "Namespaces to leave out."},
		{Name: "ignore_workloads", Type: sdk.List, Help: "Workloads to leave out, each as namespace/name or namespace/kind/name."},
	}
}

// Ignore is what the user asked to leave out.
type Ignore struct {
	Nodes      []string
	namespaces []string
	workloads  []Ref
}

// ReadIgnore reads the parameters. Its error is fatal.
func ReadIgnore(params sdk.Params) (Ignore, error) {
	ignore := Ignore{Nodes: params.List("ignore_nodes"), namespaces: params.List("ignore_namespaces")}
	for _, name := range ignore.Nodes {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return Ignore{}, sdk.Fatal(fmt.Errorf("parameter \"ignore_nodes\": write %q as `kubectl get nodes` shows it, with no wildcard", name))
		}
	}
	for _, name := range ignore.namespaces {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return Ignore{}, sdk.Fatal(fmt.Errorf("parameter \"ignore_namespaces\": write %q as a namespace's name, with no wildcard", name))
		}
	}
	for _, entry := range params.List("ignore_workloads") {
		ref, ok := ParseRef(entry)
		if !ok || strings.Contains(entry, Everything) {
			return Ignore{}, sdk.Fatal(fmt.Errorf("parameter \"ignore_workloads\": write %q as namespace/name or namespace/kind/name, with no wildcard", entry))
		}
		ignore.workloads = append(ignore.workloads, ref)
	}
	return ignore, nil
}

// kindNames are the spellings that kubectl takes.
var kindNames = map[string]string{
	"deployment": "Deployment", "deployments": "Deployment", "deploy": "Deployment",
	"statefulset": "StatefulSet", "statefulsets": "StatefulSet", "sts": "StatefulSet",
	"daemonset": "DaemonSet", "daemonsets": "DaemonSet", "ds": "DaemonSet",
}

// ParseRef reads namespace/kind/name, or namespace/name, which leaves Kind empty.
func ParseRef(entry string) (Ref, bool) {
	switch parts := strings.Split(entry, "/"); {
	case slices.Contains(parts, ""):
	case len(parts) == 2:
		return Ref{Namespace: parts[0], Name: parts[1]}, true
	case len(parts) == 3:
		return Ref{parts[0], cmp.Or(kindNames[strings.ToLower(parts[1])], parts[1]), parts[2]}, true
	}
	return Ref{}, false
}

// Workload reports whether the workload is left out.
func (i Ignore) Workload(r Ref) bool {
	return slices.Contains(i.namespaces, r.Namespace) || slices.ContainsFunc(i.workloads, func(w Ref) bool {
		return w.Namespace == r.Namespace && w.Name == r.Name && (w.Kind == "" || strings.EqualFold(w.Kind, r.Kind))
	})
}

// Pod reports whether the pod is left out, by its node, its namespace, its workload or its direct controller.
func (i Ignore) Pod(pod *corev1.Pod) bool {
	if slices.Contains(i.Nodes, pod.Spec.NodeName) || slices.Contains(i.namespaces, pod.Namespace) {
		return true
	}
	workload, owned := Of(pod)
	if !owned {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return i.Workload(workload) || i.Workload(Ref{pod.Namespace, owner.Kind, owner.Name})
}
