package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/incident"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/survey"
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/pause"
)

func newPause(kube *cluster.Connection) *cobra.Command {
	var (
		scope  pauseScope
		reason string
		length time.Duration
	)
	cmd := &cobra.Command{
		Use:   "pause [NODE... | -l SELECTOR]",
		Short: "Stop all fencing, or that of some nodes",
		Long: `Stop everything but probing, for the whole cluster or for some nodes. No step
starts, no workload is released and nothing is undone until resume, or until
the time given with --for has passed. A command that a device has already been
sent is not called back. This never asks, and never shortens a pause.

It sets the annotation nodefence.io/paused, which a GitOps sync leaves alone, on
each Node or on the ConfigMap fence-cluster-config. That holds your name, and
status shows it. -l pauses the nodes that match now, and none that come later.`,
		Example: `  kubectl nodefence pause --reason "switch upgrade"
  kubectl nodefence pause node1
  kubectl nodefence pause -l rack=r7 --for 2h --reason "new firmware"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("for") && length < time.Second {
				return console.Usagef("--for must be a second or more, such as 30m or 2h")
			}
			ctx, p := cmd.Context(), console.NewPage(cmd.OutOrStdout())
			targets, err := scope.find(ctx, kube, args)
			if err != nil {
				return err
			}
			user, now, _ := cluster.UserAndTime(ctx, targets[0].client) // a name is not worth failing a pause for
			note := signed(reason, user, now)
			if length > 0 {
				note = pause.Until(note, now.Add(length))
			}
			var paused []string
			var failures []error
			for _, t := range targets {
				if t.outlasts(now, length) && (reason == "" || length > 0) {
					t.printKept(p, len(targets) > 1, length > 0)
				} else if err := t.annotate(ctx, &note); err != nil {
					failures = append(failures, err)
				} else {
					paused = append(paused, t.name)
				}
			}
			if len(paused) > 0 {
				p.Textf("Paused %s: %s", strings.Join(paused, ", "), note)
			}
			if err := errors.Join(failures...); err != nil {
				return err
			}
			for _, t := range targets {
				for _, f := range t.fences {
					p.Hang("  ", fmt.Sprintf("%s stops where it is: %s", f.Name, incident.Summarize(f).State()))
				}
			}
			incident.PrintNext(p, []cluster.Next{kube.Next("To resume", append([]string{"resume"}, scope.words(args)...)...)})
			return nil
		},
	}
	scope.addTo(cmd, kube)
	cmd.Flags().StringVar(&reason, "reason", "", "why, for whoever finds it paused")
	// Prometheus' durations have days, which status prints too.
	cmd.Flags().VarPF((*model.Duration)(&length), "for", "", "end by itself after this long, such as 30m or 2h").DefValue = "0"
	return cmd
}

// signed is never "false", which would be no pause, and never ends as a pause with an end does.
func signed(reason, user string, now time.Time) string {
	signature := now.Format(time.RFC3339)
	if user != "" {
		signature = user + ", " + signature
	}
	if reason == "" {
		return signature
	}
	return fmt.Sprintf("%s (%s)", console.Clean(reason), signature)
}

// outlasts reports whether the target has a pause that lasts at least that long, where 0 is for ever.
func (t *pauseTarget) outlasts(now time.Time, length time.Duration) bool {
	end := pause.End(t.object.GetAnnotations())
	return pause.Holds(t.object.GetAnnotations(), now) && (end.IsZero() || length > 0 && !end.Before(now.Add(length)))
}

func (t *pauseTarget) printKept(p console.Page, named, longer bool) {
	lead := "Already paused"
	if named {
		lead = t.name + " is already paused"
	}
	if longer {
		lead += " for longer, which only resume shortens"
	}
	p.Textf("%s: %s", lead, t.object.GetAnnotations()[pause.Annotation])
}

// madeHere marks a cluster config that exists only to carry a pause.
const madeHere = "nodefence.io/made-by-pause"

// pauseTarget is a node, or the whole cluster.
type pauseTarget struct {
	kube   *cluster.Connection
	client client.Client
	name   string
	// object carries the annotation. It has no UID if it does not exist.
	object client.Object
	// fences are those under way, if the user may list them.
	fences []*api.NodeFence
}

func clusterConfig(kube *cluster.Connection) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: kube.Namespace(), Name: config.ClusterConfigName}}
}

// checkNamespace keeps anyone from trusting a pause that no controller would read.
func (t *pauseTarget) checkNamespace(ctx context.Context) error {
	other, err := survey.ControllerElsewhere(ctx, t.client, t.kube.Namespace())
	if other != "" {
		return fmt.Errorf("nodefence runs in the namespace %s, not in %s, so nothing was changed: pass -n %[1]s", other, t.kube.Namespace())
	}
	return err
}

// offerToHelm lets the chart take the ConfigMap over once it is given a config. Helm refuses one that does not name its
// release, and nobody removes that of a pause which ends by itself. Until then Helm ignores it.
func (t *pauseTarget) offerToHelm(ctx context.Context, cm *corev1.ConfigMap) {
	const releaseName = "meta.helm.sh/release-name"
	var controller appsv1.Deployment
	release := "nodefence" // as the manual names it, for a user who may not look
	if t.client.Get(ctx, client.ObjectKey{Namespace: cm.Namespace, Name: facts.LeaderLease}, &controller) == nil {
		release = controller.Annotations[releaseName]
	}
	if release != "" {
		cm.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm"}
		cm.Annotations[releaseName], cm.Annotations["meta.helm.sh/release-namespace"] = release, cm.Namespace
	}
}

// annotate sets the pause's note, or removes it if that is nil.
func (t *pauseTarget) annotate(ctx context.Context, note *string) error {
	cm, _ := t.object.(*corev1.ConfigMap)
	switch {
	case t.object.GetUID() == "":
		cm.Annotations = map[string]string{api.PausedAnnotation: *note, madeHere: "true"}
		t.offerToHelm(ctx, cm)
		err := t.client.Create(ctx, cm)
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("there is no namespace %s: pass nodefence's with -n", cm.Namespace)
		}
		return err
	case note == nil && cm != nil && cm.Annotations[madeHere] != "" && len(cm.Data)+len(cm.BinaryData) == 0:
		return t.client.Delete(ctx, cm, client.Preconditions{ResourceVersion: &cm.ResourceVersion})
	}
	value, _ := json.Marshal(note)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, api.PausedAnnotation, value)
	return t.client.Patch(ctx, t.object, client.RawPatch(types.MergePatchType, patch))
}
