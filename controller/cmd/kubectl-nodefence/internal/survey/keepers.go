package survey

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/history"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/internal/text"
)

// RecordsHidden is what stands in for all that the records would say.
const RecordsHidden = "you may not list keepers.internal.nodefence.io"

// Records are the keepers' records.
type Records struct {
	ByNode map[string]*keeperapi.Keeper
	// Hidden says that the user may not list them.
	Hidden bool
}

// readRecords reads all, or one node's. A cluster without their CRD has none.
func readRecords(ctx context.Context, c client.Reader, node string) (Records, error) {
	var list keeperapi.KeeperList
	var options []client.ListOption
	if node != "" {
		options = append(options, client.MatchingFields{"metadata.name": node})
	}
	err := c.List(ctx, &list, options...)
	records := Records{ByNode: map[string]*keeperapi.Keeper{}, Hidden: apierrors.IsForbidden(err)}
	for i, record := range list.Items {
		records.ByNode[record.Name] = &list.Items[i]
	}
	if records.Hidden || meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		err = nil
	}
	return records, err
}

func (r Records) heard(node string) bool {
	return r.ByNode[node] != nil && r.ByNode[node].Status.Hearing == keeperapi.Heard
}

// Hearing is what the controller last noted of a node's keeper. Nobody corrects that while no controller runs.
func (s *Survey) Hearing(n *facts.Node) (h facts.Hearing) {
	record, kubelet := s.Records.ByNode[n.Name], s.Leases[n.Name]
	if h.Armed = record.ArmedIn(n.BootID()); record == nil || !s.Controller.Running {
		return h
	}
	h.Heard = record.Status.Hearing == keeperapi.Heard
	// A later renewal of the Lease ends a silence at once, though the record has yet to say so.
	if h.Silent = record.Status.Hearing == keeperapi.Silent && kubelet.Stale(history.HearingLasts); h.Silent {
		h.Silence = history.HearingLasts
	}
	return h
}

// RecordLag is how long after a keeper's last heartbeat its record still says that it is heard.
func (s *Survey) RecordLag() time.Duration { return s.Settings.KeeperTimeout + history.HearingLasts }

// StaysHeard watches a node's record for a while, and reports whether its keeper was heard throughout.
func (s *Survey) StaysHeard(ctx context.Context, node string, patience time.Duration) (bool, error) {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		records, err := readRecords(ctx, s.Client, node)
		return !records.heard(node), err
	})
	if wait.Interrupted(err) {
		return true, ctx.Err()
	}
	return false, err
}

// Witnesses returns the roster.
func (s *Survey) Witnesses() []keeperapi.Witness {
	if cm := s.ConfigMap(keeperapi.RosterName); cm != nil {
		return keeperapi.Roster(cm.Data)
	}
	return nil
}

// WhyUnheard names the likeliest reason why a keeper that runs is not heard.
func (s *Survey) WhyUnheard() string {
	var ports []string
	for _, w := range s.Witnesses() {
		if port := strconv.Itoa(int(w.AddrPort().Port())); !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	switch len(ports) {
	case 0:
		return "no controller is listed as a witness."
	case 1:
		return "is UDP port " + ports[0] + " blocked?"
	}
	return "are the UDP ports " + text.Some(ports, 5) + " blocked?"
}

// SeeKeepers leads to the keepers' pods, which may be in a namespace of their own.
func (s *Survey) SeeKeepers() cluster.Next {
	return s.Kube.NextKubectl("See whether the keepers run", "get", "pods", "-A", "-o", "wide", "-l", "app.kubernetes.io/component=keeper")
}

// Keeper is a node's keeper and watchdog, as its record has them.
type Keeper struct {
	// Heard, Silent and Armed are the CEL variable's.
	Heard   bool   `json:"heard"`
	Silent  bool   `json:"silent"`
	Armed   bool   `json:"armed"`
	Message string `json:"message"`
	// Watchdog is missing if the node's plans do not use it.
	Watchdog string `json:"watchdog,omitempty"`
}

// Keeper describes a node's.
func (s *Survey) Keeper(n *facts.Node) *Keeper {
	h := s.Hearing(n)
	return &Keeper{h.Heard, h.Silent, h.Armed, console.Clean(s.hearingWords(n, h)), console.Clean(s.watchdogWords(n))}
}

func (s *Survey) hearingWords(n *facts.Node, h facts.Hearing) string {
	switch record := s.Records.ByNode[n.Name]; {
	case s.Records.Hidden:
		return "not shown: " + RecordsHidden
	case record == nil:
		return "none has run on this node. Using the Lease alone."
	case !s.Controller.Running:
		return "unknown: no controller runs to hear it"
	case h.Silent:
		return "silent, and so is the kubelet"
	case !h.Heard && !s.Heartbeats(n):
		return "unknown: it is not heard, but was not seen to fall silent together with the kubelet. Using the Lease alone."
	case !h.Heard:
		return fmt.Sprintf("unknown: it has run here, but no witness hears it; %s Using the Lease alone.", s.WhyUnheard())
	case !s.Heartbeats(n) || slices.ContainsFunc(s.Fences[n.Name], incident.Suspects):
		return fmt.Sprintf("last recorded as heard; a silence takes %s or more to show here", console.Duration(s.RecordLag()))
	case record.Status.NoEarlyRelease != "":
		return "heard; no early release, because " + record.Status.NoEarlyRelease
	}
	return "heard; if the machine stops, its release will not wait for the Lease"
}

func (s *Survey) watchdogWords(n *facts.Node) string {
	record := s.Records.ByNode[n.Name]
	switch {
	case record != nil && record.Spec.State == keeperapi.Condemned:
		return "condemned: the witnesses grant it nothing, so it resets; its fence disarms it afterwards"
	case record.ArmedIn(n.BootID()) && record.Spec.Arming.Inferred:
		return "armed, " + record.Spec.Arming.Terms() + ", which is only inferred"
	case record.ArmedIn(n.BootID()):
		return "armed, " + record.Spec.Arming.Terms()
	case !slices.ContainsFunc(s.Compiler.ForNode(n).Plans, func(p *plan.Plan) bool { return p.Arm != nil }):
		return ""
	case s.Records.Hidden:
		return "not shown: " + RecordsHidden
	}
	return "not armed: " + s.WhyNotArmed(n)
}

// WhyNotArmed says why a node cannot be counted on to reset itself, or returns "".
func (s *Survey) WhyNotArmed(n *facts.Node) string {
	if s.Records.Hidden {
		return "it may be armed, but " + RecordsHidden
	}
	record := s.Records.ByNode[n.Name]
	if record != nil && record.Status.Arm != nil && !record.ArmedIn(n.BootID()) && !s.Heartbeats(n) {
		return "the node is down, and arms again when it is back"
	}
	return record.WhyNotArmed(n.BootID())
}

// Print writes its fields. A deleted Node has none.
func (k *Keeper) Print(p console.Page) {
	if k == nil {
		return
	}
	p.Fieldf("Keeper", "%s", k.Message)
	if !k.Armed {
		p = p.In(p.Warn)
	}
	if k.Watchdog != "" {
		p.Fieldf("Watchdog", "%s", k.Watchdog)
	}
}
