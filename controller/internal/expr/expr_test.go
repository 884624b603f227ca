package expr_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
)

var vars = facts.Vars{
	Node: &facts.Node{Name: "db1", Roles: []string{"db"}, Labels: map[string]string{"rack": "4"},
		Taints: []facts.Taint{{Key: "gpu"}}, Conditions: map[string]facts.Condition{"Ready": {Status: "Unknown"}}},
	Lease:  facts.Lease{Exists: true},
	Events: []facts.Event{{Reason: "KernelOops", Count: 3}},
	Pods:   []facts.Pod{{Name: "b", Wedged: true}, {Name: "a", HasClaim: true}},
	Fence:  facts.Fence{Inputs: map[string]string{"mode": "on"}},
	Steps:  map[string]facts.Step{"power": {Attempts: 2}},
}

func TestExpressionsSeeEveryVariable(t *testing.T) {
	for source, want := range map[string]string{
		"!node.ready || lease.stale":                                                            "true",
		"'db' in node.roles && node.taints.exists(t, t.key == 'gpu')":                           "true",
		"node.conditions['Ready'].status":                                                       "Unknown",
		"node.annotations[?'bmc'].orValue('none')":                                              "none",
		"events.exists(e, e.reason == 'KernelOops' && e.count > 3)":                             "false",
		"pods.filter(p, p.wedged && !p.hasClaim).size()":                                        "1",
		"fence.inputs.mode + string(steps.power.attempts)":                                      "on2",
		"node.name.replace('db', 'bmc').replace('c', 'C', 1)":                                   "bmC1",
		"pods.map(p, p.name).sort().reverse().join('+') + ['x'].join()":                         "b+ax",
		"'%s-%d'.format([node.labels.rack, [[1], [1, 2]].flatten().distinct().slice(1, 2)[0]])": "4-2",
	} {
		e := expr.New()
		if err := e.CheckString(source, expr.Scope{InStep: true, Steps: []string{"power"}}); err != nil {
			t.Errorf("%s: %v", source, err)
		}
		if got, err := e.String(source, vars); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestMistakesAreFoundBeforeAnyFence(t *testing.T) {
	inStep := expr.Scope{InStep: true, Steps: []string{"power"}}
	for _, c := range []struct {
		source string
		scope  expr.Scope
		want   string
	}{
		{"!node.redy", inStep, `column 6: undefined field 'redy' (did you mean "ready"?)`},
		{"leese.stale", inStep, `did you mean "lease"`},
		{"node.ready\u00a0&& lease.stale", inStep, `column 11: the character "\u00a0"`},
		{"node.name == \u2018db1\u2019", inStep, "type plain spaces and quotes"},
		{"node.ready &&", inStep, "does not compile"},
		{"node.name", inStep, "gives string, not true or false"},
		{" ", inStep, "is empty"},
		{"now() > timestamp(0)", inStep, "undeclared reference to 'now'"},
		{"fence.proven", expr.Scope{}, "fence exists only in a step"},
		{"steps.powr.changed", inStep, `no step "powr" (did you mean "power"?)`},
		{"true" + strings.Repeat(" ", expr.MaxLength), inStep, "the limit is 4096"},
		{strings.Repeat("(", 1000) + "true" + strings.Repeat(")", 1000), inStep, "recursion"},
	} {
		if err := expr.New().CheckBool(c.source, c.scope); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %q", c.source, err, c.want)
		}
	}
}

func TestAMissingKeyIsAnErrorAndNotFalse(t *testing.T) {
	if _, err := expr.New().Bool("node.labels['zone'] == 'a'", vars); err == nil || !strings.Contains(err.Error(), `"zone" in`) {
		t.Errorf("got %v", err)
	}
}

func TestWhatAnExpressionReadsIsKnown(t *testing.T) {
	e := expr.New()
	for source, want := range map[string]facts.Uses{
		"!node.ready": {}, "pods.size() > events.size()": {Pods: true, Events: true}, "[1].all(pods, pods > 0)": {},
		"fence.requested": {}, "fence.proven": {Progress: true}, "steps.power.changed": {Progress: true},
	} {
		if got := e.Uses(source); got != want {
			t.Errorf("%s: got %+v", source, got)
		}
	}
	for source, want := range map[string]bool{
		"node.name": false, "node.labels['bmc']": true, "node.annotations.bmc": true, "[node][0].labels.bmc": true,
		"node.labels['node-restriction.kubernetes.io/bmc']": false,
	} {
		if got := e.ReadsNodeWritable(source); got != want {
			t.Errorf("%s: writable by the node is %v", source, got)
		}
	}
	if got := e.Reads("'db' in node.roles && pods.size() > 0"); !slices.Equal(got, []string{"node.roles", "pods"}) {
		t.Errorf("got %q", got)
	}
}

func TestExplainGivesEachOperandWithItsValues(t *testing.T) {
	got, err := expr.New().Explain("node.ready || lease.stale || node.labels['rack'] == '5'", vars)
	want := `[node.ready is false lease.stale is false node.labels["rack"] == "5" is false (node.labels["rack"] = "4")]`
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARunawayExpressionIsStoppedUnderAMemoryCap(t *testing.T) {
	const memoryCap = 128 << 20
	long := "'" + strings.Repeat("x", 700) + "'"
	for source, want := range map[string]string{
		"lists.range(999).all(a, lists.range(999).all(b, lists.range(999).all(c, true)))": "cost limit",
		"lists.range(100000000).size()":                                            "exceeds",
		long + ".replace('', " + long + ").replace('', " + long + ")":              "size limit",
		"lists.range(900).map(i, '').join(" + long + ".replace('', " + long + "))": "size limit",
		"[[1]]" + strings.Repeat(".map(l, [l, l])", 24) + ".flatten(30).size()":    "size limit",
		long + ".replace('x', 'twelve bytes')":                                     "the limit is 8192",
	} {
		e := expr.New()
		e.Uses(source)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := e.String(source, vars)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > memoryCap {
			t.Errorf("%.60s: got %v after allocating %d MiB; want %q", source, err, used>>20, want)
		}
	}
}

func TestComparisonsAreRightAndBounded(t *testing.T) {
	for _, source := range []string{
		"[[1]] == [[1]] && [1] != [2] && !(node.name != 'db1') && node.labels[?'rack'] == optional.of('4')",
		"'rack' in node.labels && node.name in ['db1'] && !('x' in node.roles) && sets.contains(node.roles, ['db'])",
		"node.name.indexOf('b') == 1 && [3, 4].lastIndexOf(4) == 1 && [3, 4].sum() == 7 && [3, 4].min() == 3 && [3, 4].isSorted()",
	} {
		if got, err := expr.New().Bool(source, vars); !got || err != nil {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
	if _, err := expr.New().Bool("node.labels['zone'] != 'a'", vars); err == nil {
		t.Error("!= hid a missing key")
	}
	doubled := "[[1]]" + strings.Repeat(".map(l, [l, l])", 21)
	for _, source := range []string{"L == L", "L[0] in L", "sets.contains(L, L)", "optional.of(L) != optional.of(L)"} {
		if _, err := expr.New().Bool(strings.ReplaceAll(source, "L", doubled), vars); err == nil || !strings.Contains(err.Error(), "size limit") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func BenchmarkPods(b *testing.B) {
	for _, scale := range []int{1, 10} {
		e, v := expr.New(), facts.Vars{Pods: make([]facts.Pod, 110*scale)}
		b.Run(fmt.Sprintf("%dx", scale), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Bool("pods.filter(p, p.wedged && !p.hasClaim).size() >= 2", v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
