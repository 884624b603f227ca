package core

import (
	"reflect"
	"slices"
	"testing"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/attemptapi"
)

// eachField calls back with a T in which only one field is set, for each field, also of T's own structs.
func eachField[T any](t *testing.T, try func(name string, only T)) {
	var visit func(of reflect.Type, path []int)
	visit = func(of reflect.Type, path []int) {
		for i := range of.NumField() {
			field, at := of.Field(i), append(slices.Clone(path), i)
			if field.Type.Kind() == reflect.Struct && field.Type.Name() != "Time" && field.Type.Name() != "MicroTime" {
				visit(field.Type, at)
				continue
			}
			var only T
			fill(t, reflect.ValueOf(&only).Elem().FieldByIndex(at))
			try(field.Name, only)
		}
	}
	visit(reflect.TypeFor[T](), nil)
}

// fill makes a value differ from its zero.
func fill(t *testing.T, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.CanInt():
		v.SetInt(1)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case v.Type() == reflect.TypeOf(epoch):
		v.Set(reflect.ValueOf(epoch))
	case v.Kind() == reflect.Struct:
		fill(t, v.Field(0))
	default:
		t.Fatalf("teach fill to make a %s", v.Type())
	}
}

func statusWrite(status api.NodeFenceStatus) Writes {
	return Writes{Fences: []FenceWrite{{Op: SetStatus, Was: &api.NodeFence{}, Fence: &api.NodeFence{Status: status}}}}
}

// onNode are facts about a Node that an empty status belongs to.
func onNode() (in Facts) {
	in.Node = &facts.Node{}
	return in
}

func TestOnlyListedFieldsOfTheStatusAreSafeOnTheCache(t *testing.T) {
	safe := []string{
		"Phase", "Type", "Reason", "Message", "Step", "Attempt", "Conditions", "Waits", "NodeUID", "ObservedRetry", "Checked", "Plan", "Steps",
		"LastHeardAt", "SuspectedAt", "StartedAt", "ReleasedAt", "Interrupted", "WasSilent", "Flapping", "ShutdownReport", "Attended", "AttendedAt",
	}
	eachField(t, func(name string, status api.NodeFenceStatus) {
		if got, want := statusWrite(status).SafeOnCache(onNode()), slices.Contains(safe, name); got != want {
			t.Errorf("setting status.%s is safe on the cache: %t, want %t", name, got, want)
		}
	})
}

func TestOnlyListedWritesAreSafeOnTheCache(t *testing.T) {
	safe := []string{"Launches", "Discards", "FreeSlots", "FreeReservations", "Attempts", "Record"}
	eachField(t, func(name string, w Writes) {
		if name == "Fences" {
			w.Fences = []FenceWrite{{Op: Create, Fence: &api.NodeFence{}}}
		}
		if got, want := w.SafeOnCache(onNode()), slices.Contains(safe, name); got != want {
			t.Errorf("writing %s is safe on the cache: %t, want %t", name, got, want)
		}
	})
}

func TestAListedFieldIsNotSafeOnTheCacheWithEveryValue(t *testing.T) {
	var permit Writes
	permit.Jobs.Attempts = []*attemptapi.FenceAttempt{{Spec: attemptapi.Spec{Task: attemptapi.Task{Effect: api.EffectStop}, Permit: &attemptapi.Permit{}}}}
	off := api.StepStatus{}
	off.OffAt = "a heartbeat"
	for what, w := range map[string]Writes{
		"a permit to switch off":             permit,
		"a plan made from the node's marks":  statusWrite(api.NodeFenceStatus{Plan: &api.PlanStatus{Kind: plan.KindNode}}),
		"a step that rests on the heartbeat": statusWrite(api.NodeFenceStatus{Steps: []api.StepStatus{off}}),
	} {
		if w.SafeOnCache(onNode()) {
			t.Errorf("%s is taken to be safe on the cache", what)
		}
	}
}
