package podrecycle

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/agents/internal/recycle"
	"github.com/nodefence/nodefence/agents/internal/workloads"
	"github.com/nodefence/nodefence/sdk"
)

const (
	podsKey      = "nodefence.io/pods"
	workloadsKey = "nodefence.io/workloads"
	// maxRecorded keeps the longest names within what annotations may hold.
	maxRecorded = 500
)

// A record is saved before the pods go, so that a run that follows a killed one can still report them. It is an Event
// about the Node: that needs no right to change Nodes, and cleans itself up.
type record struct{ event *corev1.Event }

func readRecord(ctx context.Context, client *cluster.Client, node *corev1.Node, fence string) (record, error) {
	name := fmt.Sprintf("nodefence-pod-recycle.%.12x", sha256.Sum256([]byte(string(node.UID)+"/"+fence)))
	event := &corev1.Event{}
	err := client.Get(ctx, cluster.Events, metav1.NamespaceDefault, name, event)
	if !apierrors.IsNotFound(err) {
		return record{event}, err
	}
	return record{&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID},
		Source:         corev1.EventSource{Component: "nodefence"},
		Type:           corev1.EventTypeNormal, Reason: "RecyclingPods", FirstTimestamp: metav1.NewTime(client.Now()),
	}}, nil
}

func (r record) pods() []string {
	return strings.FieldsFunc(r.event.Annotations[podsKey], func(r rune) bool { return r == '\n' })
}

func (r record) workloads() string { return r.event.Annotations[workloadsKey] }

func (r record) add(ctx context.Context, client *cluster.Client, req sdk.Request, plan recycle.Plan) (saved bool, err error) {
	pods := slices.Compact(slices.Sorted(slices.Values(append(r.pods(), plan.Entries...))))
	pods, owners := pods[:min(len(pods), maxRecorded)], workloads.Parse(r.workloads()).AddOwners(plan.Pods).String()
	if len(pods) == len(r.pods()) && owners == r.workloads() {
		return false, nil
	}
	metav1.SetMetaDataAnnotation(&r.event.ObjectMeta, podsKey, strings.Join(pods, "\n"))
	metav1.SetMetaDataAnnotation(&r.event.ObjectMeta, workloadsKey, owners)
	r.event.Message = "Fence " + req.Fence + " recycles " + phrase.Some(pods)
	r.event.LastTimestamp = metav1.NewTime(client.Now())
	r.event.Count++
	err = client.SaveEvent(ctx, req, r.event)
	return err == nil, err
}
