package incident_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestTheTimelineTellsWhatBlockedAFence(t *testing.T) {
	const posted = 1_000_000
	at := func(second int64) *metav1.MicroTime { return new(metav1.NewMicroTime(time.Unix(posted+second, 0))) }
	const suspected, grace = "0: suspected: lease.stale", "0 to 10: grace period and patience"
	for name, c := range map[string]struct {
		waits []api.Wait
		want  []string
	}{
		"nothing":             {nil, []string{suspected, grace}},
		"a wait that is over": {[]api.Wait{{Message: "storm", Since: *at(10), Until: at(40)}}, []string{suspected, grace, "10 to 40: blocked: storm"}},
		"one that goes on": {
			[]api.Wait{{Message: "storm", Since: *at(10), Until: at(40)}, {Message: "budget", Since: *at(40)}},
			[]string{suspected, grace, "10 to 40: blocked: storm", "40 to now: still blocked: budget"},
		},
		"a pause before the fence": {[]api.Wait{{Message: "paused", Since: *at(-60), Until: at(0)}}, []string{"-60 to 0: blocked: paused", suspected, grace}},
		"text from the cluster":    {[]api.Wait{{Message: "two\nlines", Since: *at(10), Until: at(11)}}, []string{suspected, grace, "10 to 11: blocked: two lines"}},
	} {
		var got []string
		for _, e := range incident.Timeline(&api.NodeFence{
			Spec:   api.NodeFenceSpec{Triggered: true, Reason: "lease.stale"},
			Status: api.NodeFenceStatus{SuspectedAt: at(0), StartedAt: at(10), Waits: c.waits},
		}) {
			span := fmt.Sprint(e.At.Unix() - posted)
			if e.Running() {
				span += " to now"
			} else if !e.Until.IsZero() {
				span += fmt.Sprint(" to ", e.Until.Unix()-posted)
			}
			got = append(got, span+": "+e.Words())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
