// Package incident reads, follows and amends NodeFences, and shows them to people.
package incident

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/lists"
	"github.com/nodefence/nodefence/controller/internal/fence"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func byAge(a, b *api.NodeFence) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), began(a).Compare(began(b)), cmp.Compare(a.Name, b.Name))
}

func began(f *api.NodeFence) time.Time {
	return cmp.Or(timeOf(f.Status.SuspectedAt), f.CreationTimestamp.Time)
}

// UnderWay reports whether a NodeFence is an incident that has not ended, or whose late undo is stuck.
func UnderWay(f *api.NodeFence) bool {
	return !f.Spec.Check && (f.Status.EndedAt == nil || fence.Of(f).Stalled())
}

// Seen reports whether the status answers the present spec.
func Seen(f *api.NodeFence) bool {
	return slices.ContainsFunc(f.Status.Conditions, func(c metav1.Condition) bool { return c.ObservedGeneration >= f.Generation })
}

// PlanName is the plan that a fence runs, or has asked for.
func PlanName(f *api.NodeFence) string {
	if p := f.Status.Plan; p != nil {
		return p.Name
	}
	return f.Spec.PolicyName
}

// Current returns the fences under way, or else the last that ended.
func Current(fences []*api.NodeFence) []*api.NodeFence {
	current := lists.Only(fences, UnderWay)
	if last := lists.Last(fences, func(f *api.NodeFence) bool { return !f.Spec.Check }); len(current) == 0 && last != nil {
		current = append(current, last)
	}
	return current
}

// Request returns a NodeFence that is ready to post.
func Request(spec api.NodeFenceSpec) *api.NodeFence {
	prefix := strings.TrimRight(spec.NodeName[:min(len(spec.NodeName), 50)], ".-") + "-"
	f := &api.NodeFence{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}, Spec: spec}
	if spec.Check {
		f.GenerateName, f.Labels = prefix+"check-", map[string]string{api.ManagedByLabel: api.ManagedBy}
	}
	return f
}

// List returns the NodeFences of a node, or of all if that is "", oldest first.
func List(ctx context.Context, c client.Reader, node string) ([]*api.NodeFence, error) {
	var list api.NodeFenceList
	if err := c.List(ctx, &list, ofNode(node)); err != nil {
		return nil, err
	}
	fences := lists.Map(list.Items, func(f api.NodeFence) *api.NodeFence { return &f })
	slices.SortFunc(fences, byAge)
	return fences, nil
}

func ofNode(node string) *client.ListOptions {
	options := &client.ListOptions{}
	if node != "" {
		client.MatchingFields{"spec.nodeName": node}.ApplyToList(options)
	}
	return options
}

// Amend changes the spec of the very fence that was shown to the user, and updates f.
func Amend(ctx context.Context, c client.Client, f *api.NodeFence, change func(*api.NodeFenceSpec)) error {
	// The controller writes the status all the while.
	return retry.RetryOnConflict(wait.Backoff{Steps: 40, Duration: 10 * time.Millisecond, Jitter: 4}, func() error {
		var stored api.NodeFence
		if err := c.Get(ctx, client.ObjectKeyFromObject(f), &stored); client.IgnoreNotFound(err) != nil {
			return err
		} else if stored.UID != f.UID {
			return fmt.Errorf("the fence %s was deleted meanwhile", f.Name)
		}
		stored.DeepCopyInto(f)
		change(&f.Spec)
		return c.Patch(ctx, f, client.MergeFromWithOptions(&stored, client.MergeFromWithOptimisticLock{}))
	})
}

// Suspects reports whether a fence is under way because a trigger took its node for failed.
func Suspects(f *api.NodeFence) bool { return UnderWay(f) && f.Spec.Triggered }
