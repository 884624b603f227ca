package main

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/devices/redfishmock"
	"github.com/nodefence/nodefence/test/lab/kubelet"
)

// A cast describes nodes that are going to fail. Only those that the product fences are given their policy.
type cast struct {
	contender   contender
	policy      policy
	nodes, pods int
	// kept gives each a keeper, and stateful a StatefulSet with a volume in place of the pods.
	kept, stateful bool
	// place, if set, puts some other workload on each.
	place func(*victim) error
}

// A victim is one of a cast.
type victim struct {
	*lab.Node
	contender contender
	policy    policy
	kept      bool
	bmc       *redfishmock.BMC
	pods      []string
	set       *lab.StatefulSet
}

// addVictims returns once they are as nodes that have run for a while: heard, armed and checked.
func (a *arena) addVictims(ctx context.Context, c cast) ([]*victim, error) {
	options := make([]lab.NodeOptions, c.nodes)
	for i := range options {
		options[i] = lab.NodeOptions{Name: fmt.Sprint("victim", a.victims.Add(1)), Heartbeat: kubelet.Heartbeat{Interval: c.policy.heartbeat}}
		if c.kept {
			options[i].Labels = map[string]string{keeperLabel: ""}
		}
	}
	nodes, err := a.AddNodes(ctx, options...)
	if err != nil {
		return nil, err
	}
	victims := make([]*victim, c.nodes)
	return victims, each(nodes, func(i int, n *lab.Node) (err error) {
		v := &victim{Node: n, contender: c.contender, policy: c.policy, kept: c.kept}
		victims[i] = v
		if v.bmc, err = n.Redfish(); err != nil {
			return err
		}
		switch {
		case c.place != nil:
			err = c.place(v)
		case c.stateful:
			err = a.addStatefulSet(ctx, v)
		default:
			v.pods, err = a.addPods(ctx, n, c.pods)
		}
		if err == nil {
			// Or another victim's pod could move to it.
			err = a.patch(ctx, n.Name(), `{"spec":{"unschedulable":true}}`)
		}
		if err == nil && c.kept {
			err = n.AwaitHeard(ctx)
		}
		if err != nil || !c.contender.fences() {
			return err
		}
		return a.protect(ctx, v)
	})
}

func (a *arena) addStatefulSet(ctx context.Context, v *victim) (err error) {
	v.pods = []string{v.Name() + "-0"}
	v.set, err = a.AddStatefulSet(ctx, lab.StatefulSetOptions{Name: v.Name(), Node: v.Name(), Volume: true})
	return err
}

func (a *arena) protect(ctx context.Context, v *victim) error {
	if v.policy.action != "" {
		if err := v.AddMethod(ctx, lab.Redfish, "bmc", lab.ConfigOptions{}); err != nil {
			return err
		}
	}
	if err := a.cover(ctx, v.Name(), v.policy); err != nil {
		return err
	}
	if v.policy.profile != "" {
		if err := v.AwaitArmed(ctx); err != nil {
			return err
		}
	}
	if err := a.check(ctx, v); err != nil || !v.kept || v.policy.action == "" {
		return err
	}
	return v.AwaitEarlyRelease(ctx)
}

func (a *arena) cover(ctx context.Context, node string, p policy) error {
	return a.patch(ctx, node, fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, policyLabel, p.name))
}

// check does now what the controller would at its own pace. One that comes before the controller has seen the config fails.
func (a *arena) check(ctx context.Context, v *victim) error {
	return lab.Await(ctx, "a check of "+v.Name()+" to pass", func(ctx context.Context) error {
		check := &api.NodeFence{ObjectMeta: metav1.ObjectMeta{GenerateName: v.Name() + "-"}, Spec: api.NodeFenceSpec{NodeName: v.Name(), Check: true}}
		if err := a.Client.Create(ctx, check); err != nil {
			return err
		}
		ended, err := v.AwaitFence(ctx, "end", func(f *api.NodeFence) bool { return f.UID == check.UID && f.Status.EndedAt != nil })
		if err == nil && ended.Status.Outcome != api.OutcomeCheckPassed {
			err = fmt.Errorf("%s: %s", ended.Status.Outcome, ended.Status.Message)
		}
		return err
	})
}

// awaitFenced makes sure that it was nodefence, on proof, that deleted the pods of those that it covers.
func awaitFenced(ctx context.Context, victims []*victim) error {
	for _, v := range victims {
		if !v.contender.fences() {
			continue
		}
		if _, err := v.AwaitFence(ctx, "release on proof", func(f *api.NodeFence) bool {
			return f.Status.ReleasedAt != nil && f.Status.Proof == api.ProofObserved
		}); err != nil {
			return err
		}
	}
	return nil
}
