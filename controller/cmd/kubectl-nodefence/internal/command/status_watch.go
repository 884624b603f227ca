package command

import (
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// watchCluster surveys again and again, and rests for longer where a survey takes longer.
func (o statusOptions) watchCluster(cmd *cobra.Command, s *survey.Survey) error {
	const leastRest, restPerWork = 2 * time.Second, 5
	out, rest := cmd.OutOrStdout(), leastRest
	live := console.NewLive(out)
	var shown Cluster
	for {
		c := describeCluster(s)
		if c.Controller.Running {
			c.Controller.RenewedAt = time.Time{} // it is no news
		}
		changed := !reflect.DeepEqual(c, shown)
		if shown = c; o.format != console.Text && changed {
			if err := o.format.WriteNext(out, c); err != nil {
				return err
			}
		} else if o.format == console.Text && (changed || live.Redraws()) {
			live.Screen()
			p := live.Log()
			p.In(p.Faint).Textf("--- %s", s.Now.Format(time.TimeOnly))
			c.print(p, s.Now, o.all)
		}
		select {
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		case <-time.After(rest):
		}
		began := time.Now()
		var err error
		if s, err = takeStatus(cmd.Context(), s.Kube); err != nil {
			return err
		}
		rest = max(leastRest, restPerWork*time.Since(began))
	}
}

// watchNode follows the node's fences until none is under way.
func (o statusOptions) watchNode(cmd *cobra.Command, s *survey.Survey, n Node) error {
	live := console.NewLive(cmd.OutOrStdout())
	followed := lists.Only(s.Fences[n.Name], incident.UnderWay)
	show := o.stream(cmd.OutOrStdout())
	if o.format == console.Text {
		n.printHealth(live.Log(), s.Now)
		if len(followed) == 0 {
			live.Log().Fieldf("Fence", "none is under way; waiting for one")
		}
		show = (&story{live: live, kube: s.Kube, told: map[toldKey]bool{}, states: map[string]string{}}).show
		defer live.Log()
	}
	return incident.Follow(cmd.Context(), s.Client, n.Name, followed, func(fences *incident.Fences) error {
		for _, f := range fences.All() {
			same := func(other *api.NodeFence) bool { return other.UID == f.UID }
			if !f.Spec.Check && !slices.ContainsFunc(s.Fences[n.Name], same) && !slices.ContainsFunc(followed, same) {
				followed = append(followed, f)
			}
		}
		var open []*api.NodeFence
		for i, f := range followed {
			var gone bool
			if followed[i], gone = fences.Latest(f); !gone && incident.UnderWay(followed[i]) {
				open = append(open, followed[i])
			}
		}
		if err := show(followed, open, fences.Lost); err != nil || len(followed) == 0 || len(open) > 0 {
			return err
		}
		return incident.ErrDone
	})
}

// stream writes each fence again whenever it has changed.
func (o statusOptions) stream(w io.Writer) func(followed, open []*api.NodeFence, lost bool) error {
	sent := map[string]Fence{}
	return func(followed, _ []*api.NodeFence, _ bool) (err error) {
		for _, f := range followed {
			if now := describeFence(f); err == nil && !reflect.DeepEqual(now, sent[f.Name]) {
				sent[f.Name], err = now, o.format.WriteNext(w, now)
			}
		}
		return err
	}
}
