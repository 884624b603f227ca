package core

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestWordingSteersNothing(t *testing.T) {
	eachTranscript(t, func(h *harness, _ string, scenes []scene) {
		h.decided = func(in Facts, d Decision) {
			blank := in
			blank.Fences = nil
			for _, f := range in.Fences {
				f = f.DeepCopy()
				f.Status.Phase, f.Status.Reason, f.Status.Message = "", "", ""
				blank.Fences = append(blank.Fences, f)
			}
			other := Decide(blank, h.world(), h.memory, h.now)
			// A fence gets one write a decision, so putting its words back puts a finalizer off until the next.
			for _, w := range d.Fences {
				if w.Op == SetFinalizers && slices.ContainsFunc(other.Fences, func(o FenceWrite) bool { return o.Op == SetStatus && o.Fence.Name == w.Fence.Name }) {
					other.Fences = append(other.Fences, w)
				}
			}
			// And a harmless status is put off only while it is the one write, so it goes along with another fence's words.
			if len(d.Fences) == 0 && len(other.Fences) > 1 {
				other.Fences = slices.DeleteFunc(other.Fences, func(w FenceWrite) bool {
					return w.Op == SetStatus && w.safeOnCache(in) && w.Fence.Status.OnFence == w.Was.Status.OnFence
				})
			}
			if want, got := withoutWording(d.Writes), withoutWording(other.Writes); !same(&want, &got) {
				h.t.Fatalf("at %s the writes depend on the stored phase, reason or message (-with +without):\n%s", h.now.Sub(epoch), cmp.Diff(want, got))
			}
		}
		for _, s := range scenes {
			h.happen(s.event, s.block)
		}
	})
}

// withoutWording drops the words from each write, and the writes that change nothing else.
func withoutWording(w Writes) Writes {
	strip := func(f *api.NodeFence) *api.NodeFence {
		f = f.DeepCopy()
		f.Status.Phase, f.Status.Reason, f.Status.Message = "", "", ""
		for i := range f.Status.Conditions {
			f.Status.Conditions[i].Reason, f.Status.Conditions[i].Message = "", ""
		}
		return f
	}
	if w.Checks != nil {
		w.Checks = new(slices.Clone(*w.Checks))
		for i := range *w.Checks {
			(*w.Checks)[i].Failure = "" // it quotes the fence's message
		}
	}
	all := w.Fences
	w.Fences = nil
	for _, f := range all {
		if f.Op != SetStatus || !same(strip(f.Fence), strip(f.Was)) {
			w.Fences = append(w.Fences, FenceWrite{Op: f.Op, Fence: strip(f.Fence)})
		}
	}
	slices.SortStableFunc(w.Fences, func(a, b FenceWrite) int { return int(a.Op - b.Op) })
	return w
}
