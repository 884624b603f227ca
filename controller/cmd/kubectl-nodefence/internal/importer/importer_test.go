package importer

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/inventory"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lint"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/manifest"
	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

type result struct {
	t        *testing.T
	out, err string
	failed   bool
	inv      *inventory.Inventory
}

// run imports one file, and checks what holds for every import: it lints, and only a Secret has a password.
func run(t *testing.T, o options, v *clusterView, input string) result {
	t.Helper()
	j := &job{options: o, namespace: cluster.DefaultNamespace, catalog: catalog.New(nil), cluster: v}
	var out, messages strings.Builder
	err := j.convert(j.readFiles([]string{"-"}, strings.NewReader(input)), &out, &messages)
	r := result{t, out.String(), strings.Join(strings.Fields(messages.String()), " "), err != nil, nil}
	if strings.Contains(r.out+r.err, "hunter2") || strings.Contains(r.err, "\x1b") {
		t.Errorf("a password or an escape shows in:\n%s\n%s", r.out, r.err)
	}
	r.inv = inventory.FromFiles(manifest.Parse("out", []byte(r.out)), cluster.DefaultNamespace)
	if found := lint.Lint(r.inv); r.out != "" && (found.Count(config.Error) > 0 || len(found) > 0 && !o.noSecrets) {
		t.Errorf("lint finds %v in:\n%s", found, r.out)
	}
	return r
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (r result) says(failed bool, phrases ...string) result {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.err, phrase) {
			r.t.Errorf("no %q in: %s", phrase, r.err)
		}
	}
	if r.failed != failed {
		r.t.Errorf("failed is %t after: %s", r.failed, r.err)
	}
	return r
}

func newNode(name string, labels ...string) corev1.Node {
	n := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		n.Labels[key] = value
	}
	return n
}

// plans compares what would switch a node off, with the parameters that its Jobs would get.
func (r result) plans(n corev1.Node, want ...string) result {
	r.t.Helper()
	var got []string
	compiler := r.inv.NewCompiler(expr.New())
	for _, p := range compiler.ForNode(facts.NewNode(&n, nil)).Plans {
		if p.Broken != "" || p.Trigger.When != config.DefaultTrigger || !p.DryRun && !p.FencesUnasked() {
			r.t.Errorf("%s would not be fenced by %+v", n.Name, p)
		}
		if p.DryRun {
			got = append(got, "dry run")
		}
		for _, s := range p.Steps {
			if s.Action != actionOff {
				continue
			}
			line := s.Name + " " + s.Agent
			if !slices.ContainsFunc(p.Steps, func(on api.PlannedStep) bool { return on.Reverses == s.Name }) {
				line += " off"
			}
			agent, _ := compiler.Catalog().Lookup(s.Agent)
			values := params.Resolve(agent.Spec, s.Source, nil, r.inv).Values
			for _, key := range slices.Sorted(maps.Keys(values)) {
				line += " " + key + "=" + values[key].Text
			}
			got = append(got, line)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("the plan of %s differs:\n%s\n%s", n.Name, diff, r.err)
	}
	return r
}

func TestNoSecretsListsWhatToSupply(t *testing.T) {
	t.Parallel()
	with := run(t, options{from: "csv"}, nil, sample(t, "nodes.csv"))
	without := run(t, options{from: "csv", noSecrets: true}, nil, sample(t, "nodes.csv")).says(false, "secret-fence-method-power-node3: password")
	if !strings.HasPrefix(with.out, without.out) || strings.Contains(without.out, "Secret") {
		t.Errorf("want all but the Secrets, and got:\n%s", without.out)
	}
	const noPasswords = "node,address,username\nnode1,bmc1,fencer\n"
	run(t, options{from: "csv"}, nil, noPasswords).says(true, "<stdin>:2: error: node1 is left out: it has no password")
	run(t, options{from: "csv", noSecrets: true}, nil, noPasswords).says(false, "secret-fence-method-power-node1: password")
}

func TestNamesAreMatchedToNodes(t *testing.T) {
	t.Parallel()
	nodes := []corev1.Node{
		newNode("a.example.com", "kubernetes.io/hostname=a"), newNode("b"), newNode("c.east"), newNode("c.west"), newNode("d.east"), newNode("spare1"),
	}
	v := newClusterView(nodes)
	v.policies = []api.FencePolicy{{ObjectMeta: metav1.ObjectMeta{Name: "csv-redfish"}, Spec: api.FencePolicySpec{Selector: &metav1.LabelSelector{}}}}
	thumbprint := strings.Repeat("AB", 32)
	v.addConfigMaps([]corev1.ConfigMap{{
		ObjectMeta: metav1.ObjectMeta{Name: "fence-method-power-b"}, Data: map[string]string{"method.properties": "address=https://bmc1\nthumbprint=" + thumbprint},
	}})
	run(t, options{from: "csv"}, v, csvHeader+"A,bmc1,u,p\nb.example.com,bmc2,u,p\nc,bmc3,u,p\nd.west,bmc4,u,p\nspare2,bmc5,u,p\n").
		says(true, "c is left out: it may be any of the Nodes c.east, c.west", "d.west is left out: the cluster has no such Node", `(did you mean "spare1"?)`,
			"nothing for 4 Nodes, which this import does not protect: c.east, c.west, d.east, spare1", "replaces the FencePolicy csv-redfish, and so takes it from c.east").
		plans(nodes[0], "power redfish address=bmc1 password=p thumbprint="+thumbprint+" username=u").
		plans(nodes[1], "power redfish address=bmc2 password=p username=u").
		plans(nodes[2]).plans(nodes[4])
	run(t, options{from: "csv"}, v, csvHeader+"a,bmc1,u,p\na.example.com,bmc2,u,p\n").says(true, "<stdin>:3: error: a.example.com is left out: it is listed twice, here and at <stdin>:2")
}

func TestAPolicyThatALaterImportLeavesBehindIsNamed(t *testing.T) {
	t.Parallel()
	v := newClusterView([]corev1.Node{newNode("a"), newNode("b", "was=ipmi")})
	v.policies = []api.FencePolicy{{
		ObjectMeta: metav1.ObjectMeta{Name: "csv-ipmilan"}, Spec: api.FencePolicySpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"was": "ipmi"}}},
	}}
	run(t, fromCSV, v, csvHeader+"a,bmc1,u,p\nb,bmc2,u,p\n").says(true, "in the way of the new one for b", "kubectl delete fencepolicy csv-ipmilan")
	run(t, fromCSV, v, csvHeader+"a,bmc1,u,p\n").says(false, "csv-ipmilan is not replaced, and goes on fencing b")
}

// Ten times the rows should take about ten times as long.
func BenchmarkImport(b *testing.B) {
	for _, rows := range []int{500, 5000} {
		b.Run(fmt.Sprint(rows, "-rows"), func(b *testing.B) {
			sheet, nodes := []byte(csvHeader), []corev1.Node{}
			for i := range rows {
				sheet = fmt.Appendf(sheet, "node%d,bmc%[1]d.example.com,fencer,password-%[1]d\n", i)
				nodes = append(nodes, newNode(fmt.Sprintf("node%d.example.com", i)))
			}
			b.ReportAllocs()
			for b.Loop() {
				j := &job{options: options{from: "csv"}, catalog: catalog.New(nil), cluster: newClusterView(nodes)}
				if err := j.convert([]file{{"nodes.csv", sheet}}, io.Discard, io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestTheWatchdogBacksEachDevice(t *testing.T) {
	r := run(t, options{from: "csv", watchdog: true}, nil, sample(t, "nodes.csv")).says(false)
	if policies, backed := strings.Count(r.out, "kind: FencePolicy"), strings.Count(r.out, "agent: watchdog"); policies == 0 || backed != policies {
		t.Errorf("%d of %d policies have the watchdog:\n%s", backed, policies, r.out)
	}
}
