package remediation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func machineAtNoon() *Situation {
	f := requestAtNoon()
	f.Request.Labels, f.Request.Spec.ReplaceAfter = map[string]string{ClusterLabel: "prod"}, "10m"
	f.Node.Spec.ProviderID = "lab://1"
	f.Requester.Machine = &Machine{Name: "machine1", ProviderID: "lab://1", Replaceable: true}
	return &f
}

func TestAMachineIsReplacedOnlyAfterItsReleaseAndItsTime(t *testing.T) {
	returned := func(f *Situation) { f.Fence.Status.ReturnedAt = new(metav1.NewMicroTime(f.Now)) }
	deleted := func(f *Situation) { f.Node, f.Health.Node, f.Requester.Machine.Nodeless = nil, nil, true }
	steps := func(steps string) func(*Situation) {
		return func(f *Situation) { f.Fence.Status.Steps = fenceAt(steps).Status.Steps }
	}
	switchedOn := func(ago time.Duration) func(*Situation) {
		return func(f *Situation) {
			steps("a:Succeeded* release:Succeeded a-on:Succeeded")(f)
			f.Fence.Status.Steps[2].FinishedAt = new(metav1.NewMicroTime(f.Now.Add(-ago)))
		}
	}
	// endedOther is the node's only fence, which its deletion ended at noon.
	endedOther := func(hold, released bool, machineCreated time.Time) func(*Situation) {
		return func(f *Situation) {
			other := fenceAt("a release")
			other.Spec.Hold, other.Status.Outcome, other.Status.EndedAt = hold, api.OutcomeNodeDeleted, new(metav1.NewMicroTime(noon))
			if released {
				other.Status.ReleasedAt = other.Status.EndedAt
			}
			deleted(f)
			f.Fence, f.Request.Status, f.Health.Fences, f.Requester.Machine.Created = nil, api.RemediationStatus{}, []*api.NodeFence{other}, machineCreated
		}
	}
	morning := noon.Add(-time.Hour)
	for name, c := range map[string]struct {
		change   func(*Situation)
		replaced bool
	}{
		"still down":          {func(*Situation) {}, true},
		"back, but not Ready": {func(f *Situation) { returned(f); f.look(corev1.ConditionFalse, 0) }, true},
		"its Node deleted":    {deleted, true},

		"switched on long ago":        {switchedOn(10 * time.Minute), true},
		"just switched on":            {switchedOn(10*time.Minute - time.Second), false},
		"owed an on":                  {steps("a:Succeeded* release:Succeeded a-on"), false},
		"owed an on that gave up":     {steps("a:Succeeded* release:Succeeded a-on:Failed!"), false},
		"owed an on by another fence": {func(f *Situation) { f.Health.Fences = []*api.NodeFence{fenceAt("a:Succeeded* release:Succeeded a-on")} }, false},
		"just resumed":                {func(f *Situation) { f.Fence.Status.AttendedAt = new(metav1.NewTime(f.Now.Add(-time.Minute))) }, false},
		"resumed, unknown to a fence": {func(f *Situation) { f.Fence.Status.Attended = true }, false},

		"deleted after another's release": {endedOther(false, true, morning), true},
		"an earlier Machine's deleted":    {endedOther(true, false, noon.Add(time.Second)), true},
		"deleted under another's hold":    {endedOther(true, true, morning), false},
		"deleted before another's proof":  {endedOther(false, false, morning), false},
		"deleted before its release":      {func(f *Situation) { deleted(f); f.Fence.Status.ReleasedAt = nil }, false},
		"deleted after its return":        {func(f *Situation) { deleted(f); returned(f) }, false},
		"deleted, and its fence too":      {func(f *Situation) { deleted(f); f.Fence = nil }, false},
		"deleted, and its fences unseen":  {func(f *Situation) { deleted(f); f.Health.Blind = true }, false},

		"too soon":                 {func(f *Situation) { f.Now = f.Fence.Status.ReleasedAt.Add(10*time.Minute - time.Second) }, false},
		"not asked for":            {func(f *Situation) { f.Request.Spec.ReplaceAfter = "" }, false},
		"not released":             {func(f *Situation) { f.Fence.Status.ReleasedAt = nil }, false},
		"Ready again":              {func(f *Situation) { returned(f); f.look(corev1.ConditionTrue, 0) }, false},
		"back, and silent again":   {func(f *Situation) { returned(f); f.look(corev1.ConditionUnknown, 30*time.Second) }, false},
		"fenced again":             {func(f *Situation) { returned(f); f.look(corev1.ConditionUnknown, time.Hour) }, false},
		"healthy in between":       {func(f *Situation) { f.Request.Status.HealthyAt = new(metav1.NewTime(f.Now)) }, false},
		"cancelled":                {func(f *Situation) { f.Fence.Spec.Cancel = true }, false},
		"under a hold":             {func(f *Situation) { f.Health.Fences = []*api.NodeFence{{Spec: api.NodeFenceSpec{Hold: true}}} }, false},
		"in maintenance":           {func(f *Situation) { f.Health.Node.InMaintenance = true }, false},
		"excluded":                 {func(f *Situation) { f.Node.Labels = map[string]string{facts.ExcludeLabel: "true"} }, false},
		"paused here":              {func(f *Situation) { f.Health.Settings.Paused = "paused" }, false},
		"paused in Cluster API":    {func(f *Situation) { f.Requester.Machine.Replaceable = false }, false},
		"unseen":                   {func(f *Situation) { f.Health.Node = nil }, false},
		"in another cluster":       {func(f *Situation) { f.Node = nil }, false},
		"a dry run without a Node": {func(f *Situation) { f.Node, f.Requester.Machine.Nodeless, f.Request.Spec.DryRun = nil, true, true }, false},
	} {
		f := machineAtNoon()
		f.pass()
		f.Fence.Status.ReleasedAt, f.Fence.Status.StoppedHeartbeat = new(metav1.NewMicroTime(f.Now)), "last"
		f.Fence.Status.Conditions = []metav1.Condition{{Type: api.ConditionSucceeded, Status: metav1.ConditionTrue}}
		f.look(corev1.ConditionUnknown, time.Hour)
		c.change(f)
		if d := f.pass(); d.Replace != c.replaced || (d.Status.ReplacementAskedAt != nil) != c.replaced || d.Open {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestANodeThatOnlyHasTheNameOfTheMachinesIsLeftAlone(t *testing.T) {
	for name, change := range map[string]func(*Situation){
		"another providerID": func(f *Situation) { f.Node.Spec.ProviderID = "lab://2" },
		"no providerID":      func(f *Situation) { f.Node.Spec.ProviderID, f.Requester.Machine.ProviderID = "", "" },
		"another Machine":    func(f *Situation) { f.Node.Annotations = map[string]string{"cluster.x-k8s.io/machine": "machine2"} },
	} {
		f := machineAtNoon()
		change(f)
		f.look(corev1.ConditionUnknown, time.Hour)
		if d := f.pass(); d.Post != nil || d.Replace || meta.FindStatusCondition(d.Status.Conditions, api.ConditionSucceeded).Reason != api.ReasonNodeNotFound {
			t.Errorf("%s: %+v", name, d)
		}
	}
}
