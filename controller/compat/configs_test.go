package compat_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nodefence/nodefence/internal/lab/labtest"
)

// wantConfigsUnderstood lints the stored FencePolicies, FenceAgents and ConfigMaps as the cluster holds them.
func wantConfigsUnderstood(t *testing.T, c *labtest.Cluster) {
	bin, err := c.Binaries()
	must(t, err)
	lint := exec.CommandContext(t.Context(), filepath.Join(bin, "kubectl-nodefence"), "lint", "--kubeconfig", c.Kubeconfig())
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
