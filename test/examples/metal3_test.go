package examples_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/labtest"
	"github.com/nodefence/nodefence/test/lab/metal3"
)

const metal3Step = "{name: metal3, agent: metal3}"

var metal3CRD sync.Once

// onMetal3 gives the example a node whose host, in a namespace of the node's name, the stand-in operator manages.
func onMetal3(e *example, name string) (*labtest.Node, *metal3.Operator) {
	metal3CRD.Do(func() { e.MustApply(metal3.CRD) })
	e.replace("{name: metal3}", "{name: "+name+"}")
	e.replace(workers, workers+"-"+name)
	n := e.AddWith(lab.NodeOptions{Name: name, Labels: map[string]string{workers + "-" + name: ""}, ProviderID: "metal3://" + name + "/host/host"})
	e.useBMC(n)
	e.MustApply("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + "}\n---" + metal3.Host(name, "host"))
	return n, metal3.Operate(e.t.Context(), e.ControlPlane.Client(), name, "host", n)
}

func metal3HoldLasts(t *testing.T, e *example) {
	n, operator := onMetal3(e, "kept-off")
	rights, err := command.Helm(t.Context(), "template", "nodefence", "../../deploy/chart", "--namespace", lab.Namespace,
		"--set=image.registry=r.invalid,metal3.namespaces={kept-off}", "--show-only=templates/rbac/metal3.yaml")
	must(t, err)
	e.MustApply(string(rights))
	e.apply()

	f := request(t, e.Cluster, api.NodeFenceSpec{NodeName: n.Name(), Hold: true})
	held := n.Fence("be on hold", func(f *api.NodeFence) bool { return f.Status.Reason == api.ReasonHold })
	from := operator.Rounds.Load()
	e.Eventually("the operator to look again", func(context.Context) error {
		if rounds := operator.Rounds.Load() - from; rounds < 3 {
			return fmt.Errorf("it has looked %d times", rounds)
		}
		return nil
	})
	if proofs := held.Status.Proofs; n.PoweredOn() || operator.SwitchedOn.Load() > 0 || len(proofs) != 1 || proofs[0].By != "power" {
		t.Fatalf("the machine got the commands %q, and the proofs are %+v", n.Actions(), proofs)
	}

	n.Edit(f, cancel)
	wantLifted(t, n, operator)
}

func metal3SwitchesOnWithoutTheStep(t *testing.T, e *example) {
	n, operator := onMetal3(e, "unheld")
	e.replace("  - "+metal3Step+"\n", "")
	e.apply()

	request(t, e.Cluster, api.NodeFenceSpec{NodeName: n.Name(), Hold: true})
	e.Eventually("the operator to switch the machine on", func(context.Context) error {
		if operator.SwitchedOn.Load() == 0 || !n.PoweredOn() {
			return fmt.Errorf("it got the commands %q", n.Actions())
		}
		return nil
	})
}

func metal3ByKubeconfig(t *testing.T, e *example) {
	n, operator := onMetal3(e, "managed")
	_, err := command.Kubectl(t.Context(), "apply", "-n", "managed", "-f", "../../deploy/management/metal3", "--kubeconfig", e.Kubeconfig(), "--cache-dir", t.TempDir())
	must(t, err)
	kubectl, err := tools.Path(t.Context(), "kubectl")
	must(t, err)
	var kubeconfig []byte
	e.Eventually("the account's kubeconfig", func(ctx context.Context) error {
		script := exec.CommandContext(ctx, "../../deploy/management/kubeconfig.sh", "lab", "managed", "nodefence-agent-metal3")
		script.Env = []string{"KUBECONFIG=" + e.Kubeconfig(), "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(kubectl) + ":" + os.Getenv("PATH")}
		kubeconfig, err = script.Output()
		return err
	})
	useKubeconfig(e, "managed", string(kubeconfig))

	n.Hang()
	f := wantLifted(t, n, operator)
	if off, on := labtest.Step(t, f, "metal3"), labtest.Step(t, f, "metal3-on"); !off.Changed || !on.Changed || on.StartedAt.Before(f.Status.ReleasedAt) {
		t.Errorf("the hold was %+v, and then %+v", off, on)
	}
}

func metal3IsAway(t *testing.T, e *example) {
	n := e.AddWith(lab.NodeOptions{Name: "unmanaged", Labels: map[string]string{workers + "-unmanaged": ""}, ProviderID: "metal3://away/host/host"})
	e.replace("{name: metal3}", "{name: unmanaged}")
	e.replace(workers, workers+"-unmanaged")
	e.useBMC(n)
	// The BMC's own address stands for a management cluster: it is no API server, and its certificate is not trusted.
	bmc, err := n.Redfish()
	must(t, err)
	useKubeconfig(e, "unmanaged", `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "`+bmc.URL()+`"}}]}`)

	n.Hang()
	f := n.Fence("end", ended)
	n.WantActions("off", "on")
	if s := labtest.Step(t, f, "metal3"); s.State != api.StepFailed || f.Status.ReleasedAt == nil || f.Status.Outcome != api.OutcomeRecovered {
		t.Errorf("the step is %s, and the fence says %s", s.State, f.Status.Message)
	}
}

func useKubeconfig(e *example, secret, kubeconfig string) {
	e.MustApply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: %s}\nstringData: {kubeconfig: %q}", secret, lab.Namespace, kubeconfig))
	e.replace(metal3Step, "{name: metal3, agent: metal3, secretName: "+secret+"}")
	e.apply()
}

// wantLifted waits for the fence to end, after one power cycle. Metal3 and the BMC's step may both have sent each command.
func wantLifted(t *testing.T, n *labtest.Node, operator *metal3.Operator) *api.NodeFence {
	t.Helper()
	f := n.Fence("end", ended)
	if commands := strings.Join(n.Actions(), " "); operator.Held.Load() || !n.PoweredOn() || !strings.Contains(commands, "off on") || strings.Contains(commands, "on off") {
		t.Errorf("the machine got the commands %q, and held is %t", commands, operator.Held.Load())
	}
	n.WantUnmarked()
	return f
}
