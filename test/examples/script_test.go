package examples_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/labtest"
)

func smartPlug(t *testing.T, e *example) {
	n := e.worker("smart-plug", "plugged")
	access, err := n.Access(lab.Script)
	must(t, err)
	e.replace("node1", n.Name())
	e.replace("plug1.example.com", access.Params["address"])
	e.usePassword()
	e.apply()
	db := n.RunStatefulSet()

	n.Hang()
	wantMoved(t, db, n)
	if f := wantRebooted(t, n); f.Status.Proof != api.ProofObserved {
		t.Errorf("the proof is %q", f.Status.Proof)
	}
}

// The image has neither the executor nor the plugin.
func TestAProgramRunsInTheUsersOwnImage(t *testing.T) {
	c, dir := labtest.Shared(t), t.TempDir()
	program := "#!/bin/sh\ncase $1 in repair) echo \"$FENCE_NODE\" >\"$0.done\" ;; *) [ -e \"$0.done\" ] && echo ok || echo broken ;; esac\n"
	must(t, os.WriteFile(filepath.Join(dir, "mend"), []byte(program), 0o700))
	c.Fleet.SetImage("registry.example/mend:v1", kubelet.Image{Dir: dir})
	n := c.AddWith(inPool("own-image", "own-image"))
	c.MustApply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: fence-method-mend, namespace: nodefence-system},
  data: {method.properties: "image=registry.example/mend:v1\nprogram=mend"}}`)
	c.MustApply(policy("own-image", "own-image", "\n  steps: [{name: mend, agent: script, action: repair, method: mend}]"))

	request(t, c, api.NodeFenceSpec{NodeName: n.Name(), PolicyName: "own-image"})
	wantRan(t, n.Phase(api.PhaseRecovered), "mend")
	if got := strings.TrimSpace(read(t, dir, "mend.done")); got != n.Name() {
		t.Errorf("the program repaired %q", got)
	}
}
