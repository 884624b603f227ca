package command

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/history"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/keeperapi"
)

const (
	byBMC      = "{name: power, agent: redfish, secretName: s, params: {address: bmc}}"
	byWatchdog = "{name: reset, agent: watchdog, params: {profile: standard}}"
	byPerson   = "{name: person, agent: manual}"
)

func withFallback(step, fallback string) string {
	return strings.TrimSuffix(step, "}") + ", fallback: [" + fallback + "]}"
}

// withKeepers is three healthy nodes whose keepers are heard, and one policy.
func withKeepers(t *testing.T, trigger, prover string, more ...string) *survey.Survey {
	t.Helper()
	s, roster := cluster3(t, "", "", 0), keeperapi.Witness{Name: "c0", Address: "10.0.0.1:7471"}
	s.Inventory = inventory.FromFiles(manifest.Parse("f", []byte(strings.Join(append(more,
		"{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {username: u, password: p}}",
		fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: nodefence-witnesses}, data: {c0: %q}}", roster.Entry()),
		fmt.Sprintf(`{apiVersion: nodefence.io/v1alpha1, kind: FencePolicy, metadata: {name: p},
  spec: {selector: {}, trigger: {when: %q}, steps: [%s, {name: release, agent: out-of-service}]}}`, cmp.Or(trigger, "lease.stale"), prover),
	), "\n---\n"))), "ns")
	if len(s.Findings) > 0 {
		t.Fatal(s.Findings)
	}
	s.Compiler, s.Leases, s.Records.ByNode = config.New(s.Inventory, s.CEL), map[string]facts.Liveness{}, map[string]*keeperapi.Keeper{}
	for _, name := range []string{"n1", "n2", "n3"} {
		s.Nodes[name] = facts.NewNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{BootID: "boot"}, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}}, nil)
		s.Leases[name] = facts.Liveness{Exists: true, HeardAt: s.Now}
		s.Records.ByNode[name] = &keeperapi.Keeper{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: keeperapi.Status{Hearing: keeperapi.Heard}}
	}
	return s
}

type arrangement func(*survey.Survey)

func hearing(h keeperapi.Hearing, kubeletSilence time.Duration, nodes ...string) arrangement {
	return func(s *survey.Survey) {
		for _, name := range append(nodes, "n1") {
			s.Records.ByNode[name].Status.Hearing = h
			s.Leases[name] = facts.Liveness{Exists: true, HeardAt: s.Now.Add(-kubeletSilence), Silence: kubeletSilence}
		}
	}
}

func inState(state keeperapi.State) arrangement {
	return func(s *survey.Survey) {
		for _, r := range s.Records.ByNode {
			r.Status.Arm, r.Spec.State, r.Spec.Problem = &keeperapi.Request{Profile: "standard"}, state, "systemd holds it"
			if state != keeperapi.Disarmed {
				r.Spec.Arming = &keeperapi.Arming{Request: *r.Status.Arm, BootID: "boot", GrantMillis: 8000, ResetMillis: 2000}
			}
		}
	}
}

func asIs(*survey.Survey)     {}
func hidden(s *survey.Survey) { s.Records = survey.Records{Hidden: true} }

// shows checks a page for texts, however its lines break. One that starts with ! must be absent.
func shows(t *testing.T, name string, print func(console.Page), texts ...string) {
	t.Helper()
	var out strings.Builder
	print(console.NewPage(&out))
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(strings.Join(strings.Fields(out.String()), " "), text) == absent {
			t.Errorf("%s: %q (to be absent: %t) in:\n%s", name, text, absent, &out)
		}
	}
}

func TestWhyTellsOfTheKeeperAndTheWatchdog(t *testing.T) {
	fenced := func(phase api.Phase, reason string) arrangement {
		return func(s *survey.Survey) {
			s.Fences["n1"] = []*api.NodeFence{{Spec: api.NodeFenceSpec{NodeName: "n1", Triggered: true}, Status: api.NodeFenceStatus{Phase: phase, Reason: reason}}}
		}
	}
	for name, c := range map[string]struct {
		trigger, prover string
		arrange         arrangement
		want            []string
	}{
		"heard": {"", byBMC, asIs, []string{"Keeper: heard; if the machine stops, its release will not wait", "!Watchdog:", "1m if silent, 20s if its keeper is too"}},
		"no early release": {"", byBMC, func(s *survey.Survey) { s.Records.ByNode["n1"].Status.NoEarlyRelease = "pdu-a reports no UUID\x1b[2J" },
			[]string{"Keeper: heard; no early release, because pdu-a reports no UUID", "!\x1b"}},
		"not heard":            {"", byBMC, hearing(keeperapi.Unknown, 0), []string{"no witness hears it; is UDP port 7471 blocked? Using the Lease alone."}},
		"not heard, and dead":  {"", byBMC, hearing(keeperapi.Unknown, time.Hour), []string{"Keeper: unknown", "!UDP"}},
		"none":                 {"", byBMC, func(s *survey.Survey) { delete(s.Records.ByNode, "n1") }, []string{"Keeper: none has run"}},
		"no controller":        {"keeper.heard", byBMC, func(s *survey.Survey) { s.Controller.Running = false }, []string{"no controller runs to hear it", "keeper.heard is false"}},
		"a dead kubelet":       {"", byBMC, hearing(keeperapi.Heard, time.Hour), []string{"is true as seen from here", "Keeper: last recorded as heard; a silence takes 18s"}},
		"silent":               {"keeper.silent", byBMC, hearing(keeperapi.Silent, time.Hour), []string{"is true as seen from here", "keeper.silent is true", "Keeper: silent"}},
		"the kubelet is back":  {"keeper.silent", byBMC, hearing(keeperapi.Silent, 0), []string{"no trigger is true", "Keeper: unknown"}},
		"silent, and Ready":    {"!node.ready", byBMC, hearing(keeperapi.Silent, time.Hour), []string{"counts as true, as the node's keeper is silent", "!most of a minute"}},
		"the record trails":    {"", byBMC, fenced(api.PhaseSuspected, api.ReasonGrace), []string{"last recorded as heard; a silence takes 18s", "A silent keeper starts a fence before its trigger is true"}},
		"hidden":               {"!keeper.heard", byWatchdog, hidden, []string{"cannot be judged: you may not list keepers", "Watchdog: not shown", "!no keeper has run"}},
		"armed":                {"keeper.armed", byWatchdog, inState(keeperapi.Armed), []string{"Coverage: protected", "keeper.armed is true", "Watchdog: armed, standard: resets after 10s without witnesses or API server; proof after 16.4s"}},
		"not armed":            {"", withFallback(byBMC, byWatchdog), inState(keeperapi.Disarmed), []string{"Its watchdog is not armed", "Coverage: not armed", "Watchdog: not armed: systemd holds it", "nodefence check n1"}},
		"condemned":            {"", byWatchdog, inState(keeperapi.Condemned), []string{"Watchdog: condemned"}},
		"a person":             {"", byPerson, asIs, []string{"Coverage: manual: its fence waits for a person", "!devices would answer"}},
		"a person is required": {"", byPerson, fenced(api.PhaseHeld, api.ReasonManual), []string{"waits for a person to switch its machine off", "kubectl nodefence confirm n1"}},
	} {
		s := withKeepers(t, c.trigger, c.prover)
		c.arrange(s)
		answer, err := ask(t.Context(), s, "n1")
		if err != nil {
			t.Fatal(err)
		}
		shows(t, name, func(p console.Page) { answer.print(p, s.Now) }, c.want...)
	}
}

func TestStatusCountsTheKeepers(t *testing.T) {
	for name, c := range map[string]struct {
		prover  string
		arrange arrangement
		want    []string
	}{
		"all heard":   {byBMC, asIs, []string{"Keepers: 3 of 3 heard Guards", "!kubectl"}},
		"one unheard": {byBMC, hearing(keeperapi.Unknown, 0), []string{"Keepers: 2 of 3 heard not heard n1", "component=keeper", "!UDP"}},
		"none heard":  {byBMC, hearing(keeperapi.Unknown, 0, "n2", "n3"), []string{"0 of 3 heard; is UDP port 7471 blocked?", "not heard n1, n2"}},
		"one dead":    {byBMC, hearing(keeperapi.Silent, time.Hour), []string{"Keepers: 2 of 2 heard Guards"}},
		"one missing": {byBMC, func(s *survey.Survey) { delete(s.Records.ByNode, "n2") }, []string{"2 of 3 heard no keeper n2"}},
		"hidden":      {byBMC, hidden, []string{"3 of 3 protected", "Keepers: not shown: you may not list"}},
		"armed":       {byWatchdog, inState(keeperapi.Armed), []string{"3 of 3 protected"}},
		"not armed":   {byWatchdog, inState(keeperapi.Disarmed), []string{"0 of 3 protected not armed n1", "cause n1: systemd holds it", "check n1"}},
		"manual":      {byPerson, asIs, []string{"0 of 3 protected manual n1"}},
	} {
		s := withKeepers(t, "", c.prover)
		c.arrange(s)
		shows(t, name, func(p console.Page) { describeCluster(s).print(p, s.Now, false) }, c.want...)
	}
}

func TestThePreviewKnowsAWatchdogAndAPersonFromADevice(t *testing.T) {
	const ownAgent = `{apiVersion: nodefence.io/v1alpha1, kind: FenceAgent, metadata: {name: manual},
  spec: {image: i, description: {name: manual, actions: [{name: "off", effect: Stop, proves: true}]}}}`
	armed := inState(keeperapi.Armed)
	for name, c := range map[string]struct {
		s       *survey.Survey
		arrange arrangement
		hold    bool
		want    []string
	}{
		"a watchdog": {withKeepers(t, "", byWatchdog), armed, false, []string{"has the machine reset itself", "no clean shutdown", "!not armed", "!stays off"}},
		"not armed":  {withKeepers(t, "", byWatchdog), inState(keeperapi.Disarmed), false, []string{"is not armed, so its step would fail: systemd holds it"}},
		"a hold":     {withKeepers(t, "", byWatchdog), armed, true, []string{"it will be blocked: a watchdog cannot keep a machine off", "!stays off", "!no clean shutdown"}},
		"a hold, and a BMC": {withKeepers(t, "", withFallback(byBMC, byWatchdog)), armed, true,
			[]string{"reset not used: a watchdog cannot", "stays off for as long as the fence is held", "!blocked"}},
		"a person":             {withKeepers(t, "", byPerson), asIs, false, []string{"waits for you to switch the machine off", "then stays off", "!at once", "!no clean shutdown"}},
		"a person as fallback": {withKeepers(t, "", withFallback(byBMC, byPerson)), asIs, false, []string{"only if power gives up", "no clean shutdown", "!stays off"}},
		"a FenceAgent":         {withKeepers(t, "", byPerson, ownAgent), asIs, false, []string{"switches the machine off at once", "no clean shutdown"}},
	} {
		c.arrange(c.s)
		r, err := newRequest(c.s, c.s.Nodes["n1"], api.NodeFenceSpec{Hold: c.hold})
		if err != nil {
			t.Fatal(err)
		}
		shows(t, name, func(p console.Page) { requests{r}.preview(p, c.s) }, c.want...)
	}
}

func TestAConfirmWaitsForTheRecordToCatchUp(t *testing.T) {
	s, scheme := withKeepers(t, "", byPerson), runtime.NewScheme()
	if err := keeperapi.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	since := s.Records.ByNode["n2"].DeepCopy()
	since.Status.Hearing = keeperapi.Silent
	s.Client = fake.NewClientBuilder().WithScheme(scheme).WithObjects(s.Records.ByNode["n1"], since).
		WithIndex(since, "metadata.name", func(o client.Object) []string { return []string{o.GetName()} }).Build()
	s.Settings.KeeperTimeout = 100*time.Millisecond - history.HearingLasts - recordWritten
	for node, want := range map[string]string{"n1": "the keeper of n1 is heard, so its machine is running; nothing was changed", "n2": "<nil>"} {
		shows(t, node, func(p console.Page) {
			if got := fmt.Sprint((&steering{Survey: s, aside: p}).requireKeepersSilence(t.Context(), node)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}, "was heard lately")
	}
}
