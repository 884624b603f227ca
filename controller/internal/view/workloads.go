package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/sdk/kube/stuck"
)

// workloads holds what the CEL variables `pods` and `events` are made from.
type workloads struct {
	// pods and nodeEvents are grouped by node, and podEvents by the pod's namespace and name.
	pods       grouped[*corev1.Pod]
	podEvents  grouped[*corev1.Event]
	nodeEvents grouped[nodeEvent]
}

type nodeEvent struct {
	situation.Event
	about types.UID
}

type grouped[T any] struct {
	groups  map[string]map[types.NamespacedName]T
	groupOf map[types.NamespacedName]string
}

func (g *grouped[T]) put(group string, key types.NamespacedName, value T) {
	if g.groups == nil {
		g.groups, g.groupOf = map[string]map[types.NamespacedName]T{}, map[types.NamespacedName]string{}
	}
	if g.groups[group] == nil {
		g.groups[group] = map[types.NamespacedName]T{}
	}
	g.groups[group][key], g.groupOf[key] = value, group
}

// remove returns the group that the key was in.
func (g *grouped[T]) remove(key types.NamespacedName) string {
	group := g.groupOf[key]
	delete(g.groupOf, key)
	if delete(g.groups[group], key); len(g.groups[group]) == 0 {
		delete(g.groups, group)
	}
	return group
}

func (g *grouped[T]) in(group string) []T {
	var values []T
	for _, key := range slices.SortedFunc(maps.Keys(g.groups[group]), func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		values = append(values, g.groups[group][key])
	}
	return values
}

func (v *View) setPod(key types.NamespacedName, o *corev1.Pod) {
	v.changedIfUses(v.workloads.pods.remove(key), facts.Uses{Pods: true})
	if o != nil && o.Spec.NodeName != "" {
		v.workloads.pods.put(o.Spec.NodeName, key, o)
		v.changedIfUses(o.Spec.NodeName, facts.Uses{Pods: true})
	}
}

func (v *View) changedIfUses(name string, uses facts.Uses) {
	if n := v.nodes[name]; n != nil && (uses.Pods && n.needs.Uses.Pods || uses.Events && n.needs.Uses.Events) {
		v.changed(name)
	}
}

func (v *View) setPodEvent(key types.NamespacedName, o *corev1.Event) {
	if v.workloads.podEvents.remove(key); o != nil {
		pod := types.NamespacedName{Namespace: o.InvolvedObject.Namespace, Name: o.InvolvedObject.Name}
		v.workloads.podEvents.put(pod.String(), key, o)
		v.changedIfUses(v.workloads.pods.groupOf[pod], facts.Uses{Pods: true})
	}
}

func (v *View) setNodeEvent(key types.NamespacedName, o *corev1.Event, news bool) {
	v.changedIfUses(v.workloads.nodeEvents.remove(key), facts.Uses{Events: true})
	if o != nil {
		v.workloads.nodeEvents.put(o.InvolvedObject.Name, key, v.newEvent(o, news))
		v.changedIfUses(o.InvolvedObject.Name, facts.Uses{Events: true})
	}
}

// newEvent dates an event by the controller's clock or the API server's, never by the node's.
func (v *View) newEvent(o *corev1.Event, news bool) nodeEvent {
	at := v.Now()
	if !news {
		written := o.CreationTimestamp.Time
		for _, fields := range o.ManagedFields {
			if fields.Time != nil {
				written = facts.Later(written, fields.Time.Time)
			}
		}
		if written.Before(at) {
			at = written
		}
	}
	count := max(o.Count, 1)
	if o.Series != nil {
		count = max(count, o.Series.Count)
	}
	return nodeEvent{about: o.InvolvedObject.UID, Event: situation.Event{At: at, Event: facts.Event{
		Type: o.Type, Reason: o.Reason, Message: o.Message, Source: cmp.Or(o.Source.Component, o.ReportingController), Count: int64(count),
	}}}
}

func (v *View) eventsOf(n *node) []situation.Event {
	var events []situation.Event
	for _, e := range v.workloads.nodeEvents.in(n.name) {
		// The kubelet and node-problem-detector give the node's name as its UID.
		if about := string(e.about); about == "" || about == n.name || about == n.facts.UID {
			events = append(events, e.Event)
		}
	}
	return events
}

// podsOf also returns when mere ageing could change one of them.
func (v *View) podsOf(n *node, grace time.Duration, now time.Time) (pods []facts.Pod, next time.Time) {
	rules := stuck.DefaultRules()
	rules.Grace = grace
	for _, pod := range v.workloads.pods.in(n.name) {
		verdict := stuck.Classify(pod, v.workloads.podEvents.in(keyOf(pod).String()), rules, now)
		next = facts.Sooner(next, verdict.Next)
		p := facts.Pod{
			Name: pod.Name, Namespace: pod.Namespace, Labels: pod.Labels, Phase: string(pod.Status.Phase), Terminating: pod.DeletionTimestamp != nil,
			HasClaim: stuck.HasClaim(pod), Stuck: verdict.Stuck, StuckReason: verdict.Reason, StuckMessage: verdict.Message, Wedged: verdict.Wedged, Reason: pod.Status.Reason,
			Ready: slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}),
		}
		if owner := metav1.GetControllerOf(pod); owner != nil {
			p.OwnerKind, p.OwnerName = owner.Kind, owner.Name
		}
		pods = append(pods, p)
	}
	return pods, next
}

// Wanted says which of pods and events some expression names.
func (v *View) Wanted() facts.Uses {
	v.mu.Lock()
	defer v.mu.Unlock()
	return facts.Uses{Pods: v.usePods > 0, Events: v.useEvents > 0}
}
