package operatortest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/command"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/internal/notify"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

// hook is a webhook that never answers until it is opened.
type hook struct {
	screen
	open, asked atomic.Bool
}

func (h *hook) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var m notify.Message
	if h.asked.Store(true); !h.open.Load() {
		<-r.Context().Done()
	} else if json.Unmarshal(body, &m) == nil {
		for _, n := range m.Notifications {
			fmt.Fprintln(h, n.Event, n.Node, n.Workloads)
		}
	}
}

func TestANightWithADeadBMCIsToldAndCanBeReadInTheMorning(t *testing.T) {
	h := &hook{}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	options := lab.Options{Notify: server.URL + "/s3cret", ControlPlane: controlplane.Options{SpareCPU: true}}
	o := newOperator(t, labtest.Own(t, options, append([]string{"paused=true"}, labtest.Unguarded...)...))
	hears := func(words ...string) {
		t.Helper()
		o.Eventually("the webhook", func(context.Context) error { return lacks(h.String(), words...) })
	}
	n := o.Add("node1")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{labtest.Stale}})
	n.RunStatefulSet()
	bmc, err := n.Redfish()
	must(t, err)
	o.run("check node1", 0)
	bmc.SetUnreachable(true)
	n.Crash()
	o.until("why node1", "Held (Paused)", "Last error: power: cannot reach", "Stuck pods: default/node1-0 (StatefulSet/node1) Keeper:")

	o.Settings(labtest.Unguarded...)
	failed := []string{"Coverage: check failed Stuck pods", "Check: failed", "ago, in the fence " + n.Phase(api.PhaseGaveUp).Name + ": power: cannot reach"}
	o.run("why node1", 0, failed...)
	o.Eventually("a post", func(context.Context) error { return lacks(fmt.Sprint(h.asked.Load()), "true") })
	// The fence goes on while that post hangs, and then the leader dies with it.
	o.run("retry node1 --reason a|`b`<i>", 0)
	n.Fence("give up again", func(f *api.NodeFence) bool { return f.Status.ObservedRetry == 1 && f.Status.Phase == api.PhaseGaveUp })
	o.Controller().Kill()
	h.open.Store(true)
	_, err = o.StartController(t.Context())
	must(t, err)
	const db = "[default/StatefulSet/node1]"
	hears("NeedsPerson node1 " + db)

	o.run("confirm node1 --yes --reason unplugged", 0)
	hears("Released node1 "+db, "LeftOff node1 "+db)
	n.Fence("see the replacement", func(f *api.NodeFence) bool { return len(f.Status.Pods) == 1 && f.Status.Pods[0].ReadyAt != nil })
	o.run("why node1", 0, "Coverage: check failed Keeper:")
	n.Restore()
	f := n.Phase(api.PhaseRecovered)
	o.run("status node1", 0, append(failed[1:], "Coverage: check failed", "kubectl nodefence check node1")...)
	bmc.SetUnreachable(false)
	o.run("check node1", 0)
	o.run("status node1", 0, "Coverage: protected", "Check: passed")
	hears("Recovered node1")

	o.wantOwnerTold("node1", "Pod node1-0 was deleted", "its node node1 was fenced", f.Name)
	o.run("history", 0, f.Name+" node1 release Recovered")
	o.run("history node9", 1, "no node")
	t.Log(o.run("report "+f.Name+" -o markdown", 0, "| Confirmed | `admin` |", "| `admin` | confirm | `unplugged` |", "`` a\\|`b`<i> ``", "`node1-spare`", "| blocked: `the cluster is paused"))
	r := decode[command.Report](o, "report "+f.Name)
	if pod := r.Pods[0]; len(r.People) != 2 || r.SwitchedOff || *pod.DownSeconds < int64(f.Status.ReleasedAt.Sub(f.Status.LastHeardAt.Time).Seconds())-1 {
		t.Errorf("down for %d s in %+v", *pod.DownSeconds, r)
	}
	forged := `[{"op": "add", "path": "/spec/interventions/-", "value": {"verb": "Cancel", "by": "alice", "at": "2026-01-31T03:00:00Z"}}]`
	must(t, lacks(fmt.Sprint(o.Client.Patch(t.Context(), f, client.RawPatch(types.JSONPatchType, []byte(forged)))), "your own user name"))
	for _, c := range o.Controllers() {
		if log, _ := os.ReadFile(c.LogPath); strings.Contains(string(log), "s3cret") {
			t.Errorf("%s holds the URL", c.LogPath)
		}
	}
}

// wantOwnerTold looks for the event as kubectl describe does, by UID.
func (o *operator) wantOwnerTold(statefulSet string, words ...string) {
	var owner appsv1.StatefulSet
	must(o.t, o.Client.Get(o.t.Context(), client.ObjectKey{Namespace: "default", Name: statefulSet}, &owner))
	o.Eventually("the event", func(ctx context.Context) error {
		var events corev1.EventList
		if err := o.Client.List(ctx, &events, client.MatchingFields{"involvedObject.uid": string(owner.UID), "reason": "NodeFenced"}); len(events.Items) != 1 {
			return fmt.Errorf("there are %d: %w", len(events.Items), err)
		}
		return lacks(events.Items[0].Message, words...)
	})
}

func TestAPauseTakesASelectorAndEndsByItself(t *testing.T) {
	o := shared(t)
	for _, name := range []string{"rack10", "rack2", "rack3"} {
		o.AddWith(lab.NodeOptions{Name: name, Labels: map[string]string{"rack": "r8"}}).MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{whenSick}})
	}
	o.run("pause rack3 --reason disks", 0)
	o.run("pause -l rack=r8 --for 1h --reason firmware", 0, "rack3 is already paused for longer", "Paused rack2, rack10: firmware (admin,", "[until ", "resume -l rack=r8")
	o.run("status rack10", 0, "firmware (admin,", "[until ")
	o.run("resume -l rack=r8", 0, "Lifted the pause on rack2, rack3, rack10.")
	o.run("pause -l rack=none", 1, "no node matches")
	o.run("pause rack2 --for 0d1s", 0)
	o.until("status rack2", "protected")
	o.run("resume rack2", 0, "There is no pause to lift")
}

func TestANodeThatDiesDuringItsPauseIsShownAndItsReportSaysSo(t *testing.T) {
	o := shared(t)
	n := o.Add("forgot1")
	n.MustProtect(lab.Redfish, lab.ConfigOptions{Node: []string{labtest.Stale}})
	o.run("pause forgot1 --reason fans", 0)
	n.Hang()
	must(t, n.AwaitNotReady(t.Context()))
	o.until("why forgot1", "it is silent, but the node is paused", "Node: silent, and not Ready", "so that it can be fenced")
	if out := o.run("why forgot1", 0) + o.run("status forgot1", 0); strings.Contains(out, "maintenance") {
		t.Errorf("a pause is called maintenance:\n%s", out)
	}
	o.run("resume forgot1", 0, "may be fenced at once: forgot1")
	n.Phase(api.PhaseRecovered)
	r := decode[command.Report](o, "report forgot1")
	if e := r.Timeline[1]; e.Event != incident.Blocked || !strings.Contains(e.Message, "the node is paused: fans (admin") || !e.Until.After(e.At) {
		t.Errorf("want the pause after the last heartbeat: %+v", r.Timeline)
	}
}
