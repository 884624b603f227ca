package deploy_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/internal/keeperapi"
	"github.com/nodefence/nodefence/test/lab"
)

const armEveryNode = `
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: all}
spec:
  selector: {}
  trigger: {when: lease.stale}
  steps:
  - {name: reset, agent: watchdog, params: {profile: standard}}
  - {name: release, agent: out-of-service}
`

// chartWithoutKeepers returns a copy of the chart that has not even their CRD.
func chartWithoutKeepers(t *testing.T) string {
	chart := copyOfChart(t)
	for _, name := range []string{"templates/rbac/keeper.yaml", "templates/keeper/daemon-set.yaml", "files/crds/internal.nodefence.io_keepers.yaml"} {
		must(t, os.Remove(filepath.Join(chart, name)))
	}
	return chart
}

func TestNoUpgradeRollbackOrUninstallResetsAnArmedNode(t *testing.T) {
	t.Parallel()
	c, ctx := startEmptyCluster(t, "fencing"), t.Context()
	install := func(chart, values string) {
		must(t, c.helm("upgrade", "--install", "nodefence", chart, "--create-namespace", "--set", anyPorts,
			"--set", "image.registry=r.invalid,config.check_interval=0s,config.lease_timeout=30s,"+values))
	}
	const watchdog = "replicas=3,keeper.watchdog.enabled=true,keeper.namespace=keepers,"
	keys := map[keeperapi.Key]bool{}
	awaitNewKeepersArmed := func() {
		t.Helper()
		records := c.awaitRecords("be new, and armed", func(k keeperapi.Keeper) bool { return k.Spec.State == keeperapi.Armed && !keys[k.Spec.Key] })
		for _, record := range records {
			keys[record.Spec.Key] = true
		}
	}
	awaitAllStopped := func() {
		t.Helper()
		c.awaitRecords("disarm", func(k keeperapi.Keeper) bool { return k.Spec.State == keeperapi.Disarmed })
		c.kubectl("wait", "pods", "--all", "--for=delete", "--namespace=keepers", "--timeout", lab.Patience.String())
		for number := 1; number <= nodeCount; number++ {
			if node := c.Node(fmt.Sprint("node", number)); node.Watchdog.Counting() || len(node.Actions()) > 0 {
				t.Fatalf("%s had %v, and its watchdog counting is %t", node.Name(), node.Actions(), node.Watchdog.Counting())
			}
		}
	}

	install(chartWithoutKeepers(t), "image.tag=v1.0.0,keeper.enabled=false")
	install("chart", watchdog+"image.tag=v1.0.0")
	must(t, c.Apply(ctx, []byte(armEveryNode)))
	awaitNewKeepersArmed()
	if !strings.Contains(c.kubectl("get", "--raw", "/metrics"), `apiserver_flowcontrol_dispatched_requests_total{flow_schema="nodefence-keeper-in-keepers",priority_level="nodefence-keepers"}`) {
		t.Error("the keepers' writes did not go through their own priority level")
	}

	install("chart", watchdog+"image.tag=v1.1.0")
	awaitNewKeepersArmed()

	must(t, c.helm("rollback", "nodefence", "1"))
	awaitAllStopped()

	install("chart", watchdog+"image.tag=v1.1.0")
	awaitNewKeepersArmed()
	// These keepers run in the release's namespace, under other rights.
	install("chart", "image.tag=v1.1.0")
	awaitAllStopped()

	install("chart", watchdog+"image.tag=v1.1.0")
	awaitNewKeepersArmed()
	wantError(t, c.helm("uninstall", "nodefence"), "nodefence-uninstall-check")
	must(t, c.helm("uninstall", "nodefence", "--no-hooks"))
	// Every keeper disarms at once now, which is what these are for.
	c.kubectl("get", "prioritylevelconfiguration/nodefence-keepers", "flowschema/nodefence-keeper-in-keepers")
	awaitAllStopped()

	// As in docs/install.md.
	const kinds = "serviceaccounts,clusterroles,clusterrolebindings,roles,rolebindings,networkpolicies,flowschemas,prioritylevelconfigurations"
	c.kubectl("delete", "namespaces,"+kinds, "--all-namespaces", "--selector", "app.kubernetes.io/name=nodefence,app.kubernetes.io/component=keeper", "--wait=false")
	must(t, lab.Await(ctx, "nothing of the keepers to be left", func(context.Context) error {
		if left := c.kubectl("get", kinds, "--all-namespaces", "--output=name"); strings.Contains(left, "keeper") {
			return fmt.Errorf("there are %s", left)
		}
		return nil
	}))
}
