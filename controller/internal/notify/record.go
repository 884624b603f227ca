package notify

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// RecordName is the ConfigMap that holds what each receiver has been told. It is written only after a receiver has
// answered, so a new leader may repeat a message, and never drops one.
const RecordName = "nodefence-notified"

// record has an entry for each fence that a receiver has heard of, and for each node whose check it knows to be failing.
type record map[string]entry

type entry struct {
	// Node is left out where the subject names it, so that 5,000 failing checks fit.
	Node string   `json:"node,omitempty"`
	Keys []string `json:"told"`
}

// closed reports whether the end has been told.
func (e entry) closed() bool {
	return slices.Contains(e.Keys, string(Recovered)) || slices.Contains(e.Keys, string(Ended))
}

func (r record) add(told []Notification) {
	for _, n := range told {
		switch n.Event {
		case CheckPassed:
			delete(r, n.subject)
		case CheckFailed:
			r[n.subject] = entry{Keys: []string{n.key}}
		default:
			r[n.subject] = entry{n.Node, append(r[n.subject].Keys, n.key)}
		}
	}
}

// load returns nil if the receiver has no record, or a damaged one.
func (n Notifier) load(ctx context.Context, receiver string) (record, error) {
	var cm corev1.ConfigMap
	if err := n.Client.Get(ctx, client.ObjectKey{Namespace: n.Namespace, Name: RecordName}, &cm); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var told record
	if json.Unmarshal([]byte(cm.Data[receiver]), &told) != nil {
		told = nil
	}
	return told, nil
}

func (n Notifier) save(ctx context.Context, receiver string, told record) error {
	data, _ := json.Marshal(told)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: RecordName}}
		_, err := controllerutil.CreateOrUpdate(ctx, n.Client, cm, func() error {
			if cm.Data == nil {
				cm.Data = map[string]string{}
			}
			cm.Data[receiver] = string(data)
			return nil
		})
		return err
	})
}
