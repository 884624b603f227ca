package deploy_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodefence/nodefence/deploy/internal/manifests"
	"github.com/nodefence/nodefence/deploy/packaging/command"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func render(t *testing.T, values string) (string, error) {
	file := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(file, []byte(values), 0o600))
	out, err := command.Helm(t.Context(), "template", "nodefence", "chart", "--namespace=fencing", "--values", file)
	return string(out), err
}

func TestPlainManifestsAreWhatTheChartGives(t *testing.T) {
	t.Parallel()
	want, err := manifests.Render(t.Context(), "..")
	must(t, err)
	got, checkout := map[string]string{}, os.DirFS("..")
	for _, start := range []string{manifests.Dir, "crds/kustomization.yaml", manifests.LabRights, manifests.LabWatchdog} {
		must(t, fs.WalkDir(checkout, start, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(checkout, name)
			got[name] = string(content)
			return err
		}))
	}
	if diff := cmp.Diff(got, want); diff != "" {
		t.Errorf("edit the chart, not the manifests, and run make manifests:\n%s", diff)
	}
}

func TestValuesReachTheManifests(t *testing.T) {
	t.Parallel()
	const registry = "image: {registry: r.invalid}\n"
	for name, c := range map[string]struct {
		values       string
		want, absent []string
	}{
		"defaults": {
			registry, []string{`"r.invalid/nodefence-executor:v0.0.0-dev"`, "kind: PodDisruptionBudget", "--job-priority-class=nodefence-critical"},
			[]string{"name: fence-cluster-config", "nodefence-system", "privileged", "hostNetwork", "--watchdog-device", "nodefence-bar", "kind: NetworkPolicy", "kind: PriorityLevelConfiguration"},
		},
		"no keepers":                 {registry + "keeper: {enabled: false}", nil, []string{"kind: DaemonSet", "--witness-ip", "name: nodefence-keeper"}},
		"values from before keepers": {registry + "keeper: null", []string{"kind: Deployment"}, []string{"kind: DaemonSet", "--witness-ip"}},
		"keepers on the host's network": {
			registry + "keeper: {hostNetwork: true, namespace: keepers, port: 9000, networkPolicy: {create: true}}",
			[]string{"hostNetwork: true", "enforce: privileged", "--witness-port=9000", "{protocol: UDP, port: 9000}", `CONTROLLER_NAMESPACE, value: "fencing"`},
			[]string{"privileged: true", "7470", "    from:"},
		},
		"the watchdog in a namespace that exists": {
			registry + "replicas: 5\nkeeper: {namespace: keepers, createNamespace: false, watchdog: {enabled: true, device: /dev/watchdog1}}",
			[]string{"--watchdog-device=/dev/watchdog1", "hostNetwork: true", "name: nodefence-bar", "control-plane, operator: DoesNotExist", "priorityClassName: system-node-critical"},
			[]string{"kind: Namespace\n"},
		},
		"a registry with a port and a last slash": {
			"image: {registry: 'r.invalid:5000/a/b/', tag: v1.2.3}", []string{`"r.invalid:5000/a/b/nodefence-clusterlabs:v1.2.3"`}, nil,
		},
		"whole references need no registry": {
			"image: {controller: 'a.invalid/c@sha256:00', executor: a.invalid/e, clusterlabs: a.invalid/l}", []string{`"a.invalid/c@sha256:00"`, `"a.invalid/l"`}, nil,
		},
		"pull secrets": {
			"image: {registry: r.invalid, pullSecrets: [one, two]}", []string{`- name: "one"`, "--image-pull-secret=one", "--image-pull-secret=two"}, nil,
		},
		"config of every type": {
			registry + "config: {dry_run: true, paused: false, max_armed: 0, flap_limit: 1000000, max_concurrent: 10%, roles: [worker, gpu]}",
			[]string{"    dry_run=true\n    flap_limit=1000000\n    max_armed=0\n    max_concurrent=10%\n    paused=false\n    roles=worker gpu\n"}, nil,
		},
		"a management cluster": {
			registry + "keeper: {enabled: false}\nclusterAPI: {cluster: fleet/prod, secretName: management}",
			[]string{"--cluster-api-cluster=fleet/prod", "--cluster-api-kubeconfig=/etc/nodefence/cluster-api/kubeconfig", "mountPath: /etc/nodefence/cluster-api", `secretName: "management", optional: true`},
			[]string{"machines/status", "baremetalhosts"},
		},
		"a cluster that manages itself": {
			registry + "clusterAPI: {cluster: fleet/prod}\nmetal3: {namespaces: [hosts]}",
			[]string{`{name: nodefence-cluster-api, namespace: "fleet"}`, "aggregate-to-manager", `{name: nodefence-agent-metal3, namespace: "hosts"}`, "name: nodefence-metal3"},
			[]string{"--cluster-api-kubeconfig"},
		},
		"a config key that was removed": {registry + "config: {dry_run: null}", nil, []string{"name: fence-cluster-config"}},
		"parts left out": {
			registry + "crds: {install: false}\nuninstallCheck: false\npriorityClass: {create: false, name: ''}\npodDisruptionBudget: {create: false}\nflowSchemas: {create: false}", nil,
			[]string{"kind: CustomResourceDefinition", "kind: Job", "kind: PriorityClass", "priorityClassName", "--job-priority-class", "kind: PodDisruptionBudget", "kind: FlowSchema"},
		},
		"labels cannot break the selector": {
			registry + "podLabels: {app.kubernetes.io/name: other, team: storage}", []string{"team: storage"}, []string{"name: other"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := render(t, c.values)
			must(t, err)
			for _, text := range c.want {
				if !strings.Contains(out, text) {
					t.Errorf("the manifests lack %q", text)
				}
			}
			for _, text := range c.absent {
				if strings.Contains(out, text) {
					t.Errorf("the manifests hold %q", text)
				}
			}
		})
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for values, words := range map[string]string{
		"{}":                                     "set image.registry",
		"image: {registry: 'https://r.invalid'}": "registry",
		"image: {registry: r.invalid}\nclusterAPI: {cluster: prod}":          "clusterAPI/cluster",
		"image: {registry: r.invalid}\nclusterAPI: {secretName: management}": "set clusterAPI.cluster",
		"image: {registry: r.invalid}\nreplicaCount: 3":                      "replicaCount",
		"image: {registry: r.invalid}\nconfig: {roles: \"a\\npaused=true\"}": "roles",
		"image: {registry: r.invalid}\npriorityClass: {name: ''}":            "set priorityClass.name",
	} {
		_, err := render(t, values)
		wantError(t, err, words)
	}
	const watchdog = "watchdog: {enabled: true}"
	for keeper, words := range map[string]string{
		"port: 80":                     "keeper/port",
		"watchdog: {device: /dev/sda}": "keeper/watchdog/device",
		"namespace: fencing":           "the release's namespace",
		"hostNetwork: true":            "set keeper.namespace",
		watchdog:                       "set keeper.namespace",
		watchdog + ", enabled: false":  "needs keeper.enabled",
		watchdog + ", namespace: own, resources: {limits: {memory: 1Gi}}": "remove keeper.resources.limits",
	} {
		_, err := render(t, "image: {registry: r.invalid}\nreplicas: 3\nkeeper: {"+keeper+"}")
		wantError(t, err, words)
	}
	_, err := render(t, "image: {registry: r.invalid}\nkeeper: {namespace: own, "+watchdog+"}")
	wantError(t, err, "replicas is 2: set it to 3 or 5")
}
