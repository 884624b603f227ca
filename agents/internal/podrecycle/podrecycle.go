// Package podrecycle is the agent that deletes a node's stuck pods.
package podrecycle

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/agents/internal/recycle"
	"github.com/nodefence/nodefence/agents/internal/workloads"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// podsOutput names every recycled pod with its reason, one a line. The message has room for only a few.
const podsOutput = "recycled"

type agent struct{ client *cluster.Client }

// New returns the agent for the client's cluster.
func New(client *cluster.Client) sdk.Agent { return agent{client} }

func (agent) Describe() sdk.Spec {
	return sdk.Spec{
		Name:    "pod-recycle",
		Summary: "Deletes stuck pods on a node, so that their controllers make new ones.",
		Params:  slices.Concat(recycle.Params(), workloads.IgnoreParams()),
		Actions: []sdk.Action{{Name: "recycle", Effect: sdk.Disrupt, Timeout: time.Minute, Help: "Deletes the node's stuck pods."}},
	}
}

func (a agent) Check(ctx context.Context, req sdk.Request) (sdk.Result, error) {
	_, plan, err := a.find(ctx, req)
	return sdk.Result{Message: summary(req, "would recycle", plan.Entries, plan.Left)}, err
}

func (a agent) Run(ctx context.Context, req sdk.Request) (result sdk.Result, err error) {
	node, plan, err := a.find(ctx, req)
	if err != nil {
		return result, err
	}
	r, err := readRecord(ctx, a.client, node, req.Fence)
	if err != nil {
		return result, err
	}
	if result.Changed, err = r.add(ctx, a.client, req, plan); err != nil {
		return result, err
	}
	deleted, err := plan.Delete(ctx, a.client, req)
	result.Changed = result.Changed || len(deleted) > 0
	recycled := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.pods(), plan.Entries))))
	result.Message = summary(req, "recycled", recycled, plan.Left)
	result.Outputs = workloads.Outputs(req, r.workloads())
	if err == nil {
		result.Outputs[podsOutput] = phrase.Fit(recycled, "\n")
	}
	return result, err
}

func (a agent) find(ctx context.Context, req sdk.Request) (*corev1.Node, recycle.Plan, error) {
	ignore, err := workloads.ReadIgnore(req.Params)
	if err != nil {
		return nil, recycle.Plan{}, err
	}
	node, pods, err := a.client.NodeAndPods(ctx, req.Node)
	if err != nil {
		return nil, recycle.Plan{}, err
	}
	plan, err := recycle.Find(ctx, a.client, req.Params, slices.DeleteFunc(pods, ignore.Pod))
	return node, plan, err
}

func summary(req sdk.Request, verb string, pods, left []string) string {
	message := "no pod to recycle on " + req.Node.Name
	switch {
	case len(pods) > 0:
		message = verb + " " + text.Count(len(pods), "pod") + ": " + phrase.Some(pods)
	case slices.Contains(req.Params.List("ignore_nodes"), req.Node.Name):
		message += ", which is in ignore_nodes"
	}
	return message + phrase.Remark("left", left)
}
