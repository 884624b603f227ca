package watchdog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/deadline"
	"github.com/nodefence/nodefence/agents/internal/mark"
	"github.com/nodefence/nodefence/internal/keeper/inquiry"
	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/sdk"
)

var errNotArmed = errors.New("is not armed")

// machine is a node and its record, as they were read together.
type machine struct {
	agent
	req    sdk.Request
	node   *corev1.Node
	record *keeperapi.Keeper
}

// read fails unless the boot that the Node reports is armed, and the API server would refuse any other.
func (a agent) read(ctx context.Context, req sdk.Request) (m machine, err error) {
	m = machine{agent: a, req: req}
	if m.record, err = a.client.Record(ctx, req.Node.Name); err != nil {
		return m, err
	}
	if m.node, err = a.client.Node(ctx, req.Node); err != nil {
		return m, err
	}
	if err := m.armed(m.node); err != nil {
		return m, err
	}
	if m.record.Spec.Arming.Inferred && !req.Params.Bool(keeperapi.AcceptInferredParam) {
		return m, sdk.Fatal(fmt.Errorf("the watchdog of %s gives only inferred proof: set %s=true to accept that", m.node.Name, keeperapi.AcceptInferredParam))
	}
	switch err := a.client.TryAnnotation(ctx, m.node.Name, keeperapi.BarTestAnnotation); {
	case err == nil:
		return m, fmt.Errorf("the admission policy %s is not in force, so a machine that boots could start its old pods: set the chart's keeper.watchdog.enabled", keeperapi.BarPolicy)
	case !strings.Contains(err.Error(), "'"+keeperapi.BarPolicy+"'"):
		return m, fmt.Errorf("testing the admission policy %s: %w", keeperapi.BarPolicy, err)
	}
	return m, nil
}

func (m machine) armed(node *corev1.Node) error {
	if why := m.record.WhyNotArmed(node.Status.NodeInfo.BootID); why != "" {
		return fmt.Errorf("%s %w: %s", node.Name, errNotArmed, why)
	}
	return nil
}

func (m machine) aboutToArm() bool {
	return m.record != nil && m.record.Status.Arm != nil && m.record.Status.Hearing == keeperapi.Heard && m.record.Spec.Problem == ""
}

// condemn bars other boots first, so that the boot which is condemned stays the one that the Node reports.
func (m *machine) condemn(ctx context.Context) (changed bool, err error) {
	changed, err = m.client.EditNodeFrom(ctx, m.req, m.node, func(node *corev1.Node) error {
		bar, err := mark.Read[mark.Held](node, keeperapi.BarAnnotation)
		if err = errors.Join(err, m.armed(node)); err != nil {
			return err
		}
		bar.Join(mark.Held{Fence: m.req.Fence})
		return bar.Write(node)
	})
	for err == nil && m.record.Spec.State == keeperapi.Armed {
		next := m.record.DeepCopy()
		next.Spec.State, next.Spec.Writes = keeperapi.Condemned, next.Spec.Writes+1
		if err = m.client.SaveRecord(ctx, m.req, next); apierrors.IsConflict(err) {
			err = m.readAgain(ctx) // the controller may only have written its status
		} else if err == nil {
			m.record, changed = next, true
		}
	}
	return changed, err
}

// readAgain fails if anyone has written the record's spec since it was read.
func (m *machine) readAgain(ctx context.Context) error {
	record, err := m.client.Record(ctx, m.node.Name)
	if err != nil {
		return err
	}
	if record == nil || record.UID != m.record.UID || record.Spec.Writes != m.record.Spec.Writes {
		return fmt.Errorf("%s was disarmed meanwhile", m.node.Name)
	}
	m.record = record
	return nil
}

// look asks the witnesses once.
func (m machine) look(ctx context.Context) (sdk.Result, error) {
	w, err := reach(m.record)
	if err != nil {
		return sdk.Result{}, err
	}
	defer w.Close()
	f, arming := w.ask(ctx), m.record.Spec.Arming
	result := sdk.Result{Verified: true, Outputs: map[string]string{keeperapi.StateOutput: "armed"}}
	switch condemned := m.record.Spec.State == keeperapi.Condemned; {
	case !f.Enough:
		return sdk.Result{}, m.tooFew(f)
	case f.Reset && condemned:
		return m.prove(ctx, f)
	case f.Reset:
		result.Message, result.Outputs[keeperapi.StateOutput] = m.quietFor(f)+", so it has been reset", keeperapi.WasReset
	case condemned:
		result.Message = m.quietFor(f) + ", and proof takes " + arming.ProofAfter().String()
	default:
		result.Observed, result.Message = sdk.Running, fmt.Sprintf("%s is armed with %s, %s", m.node.Name, arming.Device, arming.Terms())
	}
	return result, nil
}

func (m machine) quietFor(f inquiry.Finding) string {
	return fmt.Sprintf("most of the witnesses of %s have granted it nothing for %s", m.node.Name, f.Quiet.Truncate(100*time.Millisecond))
}

func (m machine) tooFew(f inquiry.Finding) error {
	arming := m.record.Spec.Arming
	return fmt.Errorf("too few witnesses: %d of the %d with which %s armed answer, and proof takes %d; see that they run, and that Jobs reach their UDP port",
		f.Answers, len(arming.Witnesses), m.node.Name, arming.Majority())
}

// slowWitness is how much longer than it should the proof may take, for a witness that restarts or sees the record late.
const slowWitness = 10 * time.Second

func (m machine) awaitReset(ctx context.Context) (sdk.Result, error) {
	w, err := reach(m.record)
	if err != nil {
		return sdk.Result{}, err
	}
	defer w.Close()
	wait := m.record.Spec.Arming.ProofAfter()
	for until := time.Now().Add(wait + slowWitness); ; {
		f := w.ask(ctx)
		if f.Reset {
			return m.prove(ctx, f)
		}
		m.req.Progress("%s is condemned; its watchdog has reset it once the witnesses have granted nothing for %s", m.node.Name, wait)
		switch {
		case time.Now().Before(until) && deadline.Sleep(ctx, min(wait-f.Quiet, time.Second)):
		case f.Enough:
			return sdk.Result{}, fmt.Errorf("%s, and proof takes %s", m.quietFor(f), wait)
		default:
			return sdk.Result{}, m.tooFew(f)
		}
	}
}

// prove reads everything again after the witnesses' answers. A record that is still condemned shows that the keeper
// never disarmed.
func (m machine) prove(ctx context.Context, f inquiry.Finding) (sdk.Result, error) {
	var lease coordinationv1.Lease
	if err := m.client.Get(ctx, cluster.Leases, corev1.NamespaceNodeLease, m.node.Name, &lease); err != nil && !apierrors.IsNotFound(err) {
		return sdk.Result{}, err
	}
	node, err := m.client.Node(ctx, m.req.Node)
	if err = errors.Join(err, m.readAgain(ctx)); err != nil {
		return sdk.Result{}, err
	}
	switch renewed := lease.Spec.RenewTime; {
	case f.NodeTime.IsZero():
		return sdk.Result{}, fmt.Errorf("%s was reset, but may have booted again: the witnesses that answer have restarted since they heard it, so that is no proof", node.Name)
	case m.armed(node) != nil || renewed != nil && f.Booted(renewed.Time):
		return sdk.Result{}, sdk.Fatal(fmt.Errorf("%s was reset, but its kubelet was heard after its keeper, so it may have booted again and started pods: that is no proof", node.Name))
	case node.Annotations[keeperapi.BarAnnotation] == "":
		return sdk.Result{}, fmt.Errorf("the bar was lifted from %s", node.Name)
	}
	arming := m.record.Spec.Arming
	return sdk.Result{
		Observed: sdk.Stopped, Verified: true, Inferred: arming.Inferred,
		Message: fmt.Sprintf("%s, so %s has reset it if it still ran", m.quietFor(f), arming.Device),
	}, nil
}
