package remediation

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

var planned = map[string]api.PlannedStep{
	"drain":   {Effect: api.EffectDisrupt},
	"try":     {Effect: api.EffectDisrupt, Optional: true},
	"a":       {Effect: api.EffectStop},
	"b":       {Effect: api.EffectStop},
	"spare":   {Effect: api.EffectStop, FallbackFor: "a"},
	"release": {Effect: api.EffectRelease},
	"a-on":    {Effect: api.EffectRestore, Reverses: "a"},
	"settle":  {Effect: api.EffectObserve},
}

// fenceAt reads steps such as "a:Succeeded* release". A star means changed, and a bang one earlier failure.
func fenceAt(steps string) *api.NodeFence {
	f := &api.NodeFence{Status: api.NodeFenceStatus{Plan: &api.PlanStatus{}}}
	for word := range strings.FieldsSeq(steps) {
		name, state, given := strings.Cut(strings.TrimRight(word, "*!"), ":")
		s := api.StepStatus{PlannedStep: planned[name], State: api.StepPending, Changed: strings.Contains(word, "*"), Failures: int32(strings.Count(word, "!"))}
		if s.Name, s.Stage = name, api.StageFence; given {
			s.State = api.StepState(state)
		}
		f.Status.Steps = append(f.Status.Steps, s)
	}
	return f
}

func TestAnEndedRequestStartsNoHarmAndFinishesItsPowerCycle(t *testing.T) {
	for steps, stop := range map[string]bool{
		"drain a release a-on":                                       true,
		"drain:Running* a release a-on":                              true,
		"a:Running release a-on":                                     true,
		"a:Pending*! release a-on":                                   true,
		"a:Running*! release a-on":                                   true,
		"a:Failed*! release a-on":                                    true,
		"a:Failed! spare release a-on":                               true,
		"a:Succeeded* b release a-on":                                true,
		"a:Succeeded release a-on":                                   true,
		"a:Succeeded* release:Succeeded a-on:Succeeded drain":        true,
		"a:Succeeded release:Succeeded a-on:Skipped settle:Failed":   true,
		"a:Running* release a-on":                                    false,
		"a:Running* spare release a-on":                              false,
		"a:Succeeded*! release a-on":                                 false,
		"a:Succeeded* b:Running* release a-on":                       false,
		"a:Failed! spare:Running* release a-on":                      false,
		"a:Succeeded* release":                                       false,
		"a:Failed! spare:Succeeded* release a-on":                    false,
		"try:Failed! a:Succeeded* release a-on":                      false,
		"a:Succeeded* release:Succeeded a-on:Failed!":                false,
		"a:Succeeded* release:Succeeded a-on drain":                  false,
		"a:Succeeded* release:Succeeded a-on:Succeeded settle":       false,
		"a:Succeeded release:Succeeded a-on:Skipped settle:Running!": false,
	} {
		if got := MustStop(fenceAt(steps)); got != stop {
			t.Errorf("%s: cancelled is %t", steps, got)
		}
	}
	if !MustStop(&api.NodeFence{}) {
		t.Error("a fence that has no plan yet was left to get one")
	}
}

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func requestAtNoon() Situation {
	return Situation{
		Request: &api.NodeFenceRemediation{ObjectMeta: metav1.ObjectMeta{Name: "node1", UID: "u", CreationTimestamp: metav1.NewTime(noon)}},
		Node:    &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node1", UID: "n"}},
		Now:     noon.Add(time.Minute),
	}
}

func TestARequestThatIsOutOfDateGetsNoFenceNowOrLater(t *testing.T) {
	readySince := func(at time.Time) func(*Situation) {
		return func(f *Situation) {
			f.Node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}
		}
	}
	for reason, change := range map[string]func(*Situation){
		api.ReasonStarting:     readySince(noon.Add(-time.Hour)),
		api.ReasonNodeHealthy:  readySince(noon.Add(time.Second)),
		api.ReasonNodeNotFound: func(f *Situation) { f.Node.CreationTimestamp = metav1.NewTime(noon.Add(time.Second)) },
		api.ReasonTimedOut:     func(f *Situation) { f.Requester.TimedOut = true },
		api.ReasonWithdrawn:    func(f *Situation) { f.Request.DeletionTimestamp = &metav1.Time{Time: noon} },
		api.ReasonFenceDeleted: func(f *Situation) { f.Request.Status.FenceName = "gone" },
	} {
		f := requestAtNoon()
		change(&f)
		d := Decide(f)
		later := requestAtNoon()
		later.Request.Status = d.Status
		fences := reason == api.ReasonStarting
		if got := meta.FindStatusCondition(d.Status.Conditions, api.ConditionSucceeded).Reason; got != reason || (d.Post != nil) != fences || d.Open != fences {
			t.Errorf("%s: got the reason %s, the fence %v, and open %t", reason, got, d.Post, d.Open)
		}
		if Decide(later).Post != nil {
			t.Errorf("%s: a fence was posted later", reason)
		}
	}
}

func TestADeletedRequestLingersOnlySoLong(t *testing.T) {
	f := requestAtNoon()
	f.Fence, f.Request.DeletionTimestamp = fenceAt("a:Succeeded* release:Succeeded a-on:Succeeded"), &metav1.Time{Time: noon}
	for after, open := range map[time.Duration]bool{2*time.Minute - time.Second: true, 2 * time.Minute: false} {
		if f.Now = noon.Add(after); Decide(f).Open != open || Decide(f).Recheck != open {
			t.Errorf("after %s, open is %t", after, !open)
		}
	}
}

func TestANodeIsPolledOnlyWhileItsFenceCouldHarmIt(t *testing.T) {
	for steps, polled := range map[string]bool{"a release": true, "a:Succeeded* release:Succeeded": false} {
		f := requestAtNoon()
		if f.Fence = fenceAt(steps); Decide(f).Recheck != polled {
			t.Errorf("%s: polled is %t", steps, !polled)
		}
	}
}

func TestTheLongestNameGivesAValidFenceName(t *testing.T) {
	r := requestAtNoon().Request
	r.Name = strings.Repeat("a", 199) + "." + strings.Repeat("b", 53)
	if problems := validation.IsDNS1123Subdomain(firstFenceName(r)); len(problems) > 0 {
		t.Error(problems)
	}
}
