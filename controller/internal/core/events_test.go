package core

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// event is a sentence that a transcript may use. Its word is what the pattern captures, or else the block under it.
type event struct {
	pattern string
	happen  func(h *harness, word string)
}

var events = []event{
	{`the policy is`, (*harness).setPolicy},
	{`the setting is (.*)`, func(h *harness, line string) { h.settings = line; h.compile() }},
	{`(\w+) pass(?:es)?`, func(h *harness, length string) { h.pass(must(time.ParseDuration(length))) }},

	{`the node hangs`, func(h *harness, _ string) { h.hung = true }},
	{`the node has a keeper`, func(h *harness, _ string) { h.keeper = true }},
	{`the keeper stops`, func(h *harness, _ string) { h.keeperLost = h.now }},
	{`the device at (\S+) stops answering`, func(h *harness, address string) { h.deadAddress = api.Value(address) }},
	{`the node heartbeats again`, func(h *harness, _ string) { h.revive() }},
	{`the node heartbeats, but is not Ready`, func(h *harness, _ string) { h.unready = true; h.revive() }},
	{`the node has booted`, func(h *harness, _ string) { h.boots++; h.revive() }},
	{`the node gets the label (\S+)`, func(h *harness, key string) { h.node.Labels[key] = "true"; h.readNode() }},
	{`the node loses the label (\S+)`, func(h *harness, key string) { delete(h.node.Labels, key); h.readNode() }},
	{`the Node is deleted`, func(h *harness, _ string) { h.node = nil; h.readNode() }},
	{`(\d+) other nodes are down`, func(h *harness, count string) { h.failing = must(strconv.Atoi(count)) }},

	{`the device reads (on|off)`, func(h *harness, power string) { h.off, h.deviceDead = power == "off", false }},
	{`the device stops answering`, func(h *harness, _ string) { h.deviceDead = true }},
	{`step (\S+) succeeds`, func(h *harness, step string) { h.finish(step, true, true) }},
	{`the agent asks for its undo after (\w+)`, func(h *harness, wait string) { h.undoAfter = api.NewDuration(must(time.ParseDuration(wait))) }},
	{`step (\S+) fails`, func(h *harness, step string) { h.finish(step, false, false) }},
	{`step (\S+) sends its command, and fails`, func(h *harness, step string) { h.finish(step, false, true) }},

	{`a person asks for a fence`, func(h *harness, _ string) { h.request(api.NodeFenceSpec{}) }},
	{`a person asks for a fence with a hold`, func(h *harness, _ string) { h.request(api.NodeFenceSpec{Hold: true}) }},
	{`a health check asks for the plan (\S+)`, (*harness).remediate},
	{`a person asks for a check`, func(h *harness, _ string) { h.request(api.NodeFenceSpec{Check: true}) }},
	{`a person approves (\S+)`, func(h *harness, step string) {
		h.tell(func(s *api.NodeFenceSpec) { s.Approved = append(s.Approved, step) })
	}},
	{`a person cancels`, func(h *harness, _ string) { h.tell(func(s *api.NodeFenceSpec) { s.Cancel = true }) }},
	{`a person (sets|unsets) the hold`, func(h *harness, verb string) { h.tell(func(s *api.NodeFenceSpec) { s.Hold = verb == "sets" }) }},
	{`a person deletes the fence`, func(h *harness, _ string) {
		h.tell(func(*api.NodeFenceSpec) {})
		h.in.Fences[len(h.in.Fences)-1].DeletionTimestamp = new(metav1.NewTime(h.now))
	}},
	{`a person retries`, func(h *harness, _ string) { h.tell(func(s *api.NodeFenceSpec) { s.Retry++ }) }},
	{`a person confirms`, func(h *harness, _ string) {
		h.tell(func(s *api.NodeFenceSpec) { s.Confirm = &api.Confirm{By: "ops", At: metav1.NewTime(h.now)} })
	}},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var patterns = func() (compiled []*regexp.Regexp) {
	for _, e := range events {
		compiled = append(compiled, regexp.MustCompile("^"+e.pattern+"$"))
	}
	return compiled
}()

func (h *harness) happen(sentence, block string) {
	for i, e := range events {
		if match := patterns[i].FindStringSubmatch(sentence); match != nil {
			e.happen(h, append(match, block)[1])
			h.settle()
			return
		}
	}
	h.t.Fatalf("there is no such event as %q: use one from events_test.go, or add it there", sentence)
}

func (h *harness) setPolicy(spec string) {
	p := &api.FencePolicy{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Spec: api.FencePolicySpec{Selector: &metav1.LabelSelector{}}}
	if err := yaml.UnmarshalStrict([]byte(spec), &p.Spec); err != nil {
		h.t.Fatal(err)
	}
	h.policies = []*api.FencePolicy{p}
	h.compile()
}

func (h *harness) revive() {
	h.hung = false
	h.heartbeat()
	h.readNode()
}

func (h *harness) request(spec api.NodeFenceSpec) {
	spec.NodeName = nodeName
	h.store(Create, &api.NodeFence{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("request-", len(h.in.Fences)+1)}, Spec: spec})
}

// remediate asks for a copy of the policy under another name, which has no trigger.
func (h *harness) remediate(name string) {
	p := &api.FencePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.FencePolicySpec{Selector: &metav1.LabelSelector{}, Steps: h.policies[0].Spec.Steps}}
	h.policies = append(h.policies, p)
	h.compile()
	h.store(Create, &api.NodeFence{
		ObjectMeta: metav1.ObjectMeta{Name: "remediation", Labels: map[string]string{api.ManagedByLabel: api.ManagedBy}},
		Spec:       api.NodeFenceSpec{NodeName: nodeName, PolicyName: name},
	})
}

// tell edits the newest fence.
func (h *harness) tell(change func(*api.NodeFenceSpec)) {
	newest := &h.in.Fences[len(h.in.Fences)-1]
	*newest = (*newest).DeepCopy()
	(*newest).Generation++
	change(&(*newest).Spec)
}
