package command

import (
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// story draws a timeline as it happens. What is over is written once and stays; what is not is the footer.
type story struct {
	live *console.Live
	kube *cluster.Connection
	told map[toldKey]bool
	// speaking is the fence that the last lines were about.
	speaking string
	// states are the last written for each fence.
	states map[string]string
}

type toldKey struct {
	fence string
	entry incident.Entry
}

func (s *story) show(followed, open []*api.NodeFence, lost bool) error {
	now := time.Now()
	for _, f := range followed {
		s.tell(f, now)
	}
	s.live.Footer(func(p console.Page) {
		for _, f := range open {
			timeline := incident.Timeline(f)
			for _, e := range timeline {
				if e.Running() {
					e.Message = ""
					e.Print(p, timeline[0].At, now)
				}
			}
			p.Blank()
			incident.Summarize(f).Print(p, console.Pad(console.Duration(now.Sub(f.CreationTimestamp.Time))+" in:", 12))
		}
		if lost {
			p.Warnf("the cluster does not answer; still trying")
		}
	})
	return nil
}

func (s *story) tell(f *api.NodeFence, now time.Time) {
	timeline := incident.Timeline(f)
	for _, e := range timeline {
		if key := (toldKey{f.Name, e}); !e.Running() && !s.told[key] {
			s.told[key] = true
			e.Print(s.page(f, now), timeline[0].At, now)
		}
	}
	// A wait has its entry only once it is over, so one that a person may have to end is written down now.
	summary := incident.Summarize(f)
	worthTelling := summary.Stalled || summary.Reason == api.ReasonHold || summary.Outcome != "" ||
		summary.Reason == api.ReasonAwaitingNode && !s.live.Redraws()
	if worthTelling && s.states[f.Name] != summary.State() {
		p := s.page(f, now)
		p.Blank()
		summary.Print(p, console.Label("State"))
		if summary.Stalled || summary.Reason == api.ReasonHold {
			incident.PrintNext(p, incident.NextFor(s.kube, f))
		}
		if summary.Outcome == "" {
			p.Blank()
		}
	}
	s.states[f.Name] = summary.State()
}

// page names the fence, if the last lines were about another.
func (s *story) page(f *api.NodeFence, now time.Time) console.Page {
	p := s.live.Log()
	if s.speaking != f.Name {
		s.speaking = f.Name
		p.Blank()
		incident.Summarize(f).PrintName(p, now)
		p.Blank()
		incident.PrintHeader(p)
	}
	return p
}
