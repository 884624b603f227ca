package facts_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
)

func TestANodeIsJoiningUntilItHasBeenReady(t *testing.T) {
	created := time.Unix(1e9, 0)
	at := func(age time.Duration, status corev1.ConditionStatus) corev1.NodeCondition {
		return corev1.NodeCondition{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(created.Add(age))}
	}
	starting, silent := at(0, corev1.ConditionFalse), at(2*time.Minute, corev1.ConditionUnknown)
	for name, c := range map[string]struct {
		seen []corev1.NodeCondition
		want bool
	}{
		"reboots while it joins":      {[]corev1.NodeCondition{starting, silent}, false},
		"returns late, still unready": {[]corev1.NodeCondition{starting, silent, at(time.Hour, corev1.ConditionFalse)}, false},
		"joins and dies":              {[]corev1.NodeCondition{starting, at(time.Minute, corev1.ConditionTrue), silent}, true},
		"first seen silent":           {[]corev1.NodeCondition{silent, silent}, true},
		"first seen unready, and old": {[]corev1.NodeCondition{at(time.Hour, corev1.ConditionFalse)}, true},
	} {
		var got *facts.Node
		for _, ready := range c.seen {
			got = facts.NewNode(&corev1.Node{
				ObjectMeta: metav1.ObjectMeta{UID: "1", CreationTimestamp: metav1.NewTime(created)},
				Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}},
			}, got)
		}
		if got.EverReady != c.want {
			t.Errorf("%s: everReady is %v", name, got.EverReady)
		}
	}
}
