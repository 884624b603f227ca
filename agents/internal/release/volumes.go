package release

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/sdk"
)

const (
	detachWaitParam   = "detach_wait"
	defaultDetachWait = 30 * time.Second
)

// Params describes the parameters that [Apply] reads. An agent that does not list them gets their defaults.
func Params() []sdk.Param {
	return []sdk.Param{{
		Name: detachWaitParam, Type: sdk.Duration, Default: defaultDetachWait.String(),
		Help: "How long to wait for the released pods' volumes to detach. Those that remain are named, and the fence goes on.",
	}}
}

// awaitDetach returns a remark for the step's message. The pods are gone by now, so nothing here fails the release.
func awaitDetach(ctx context.Context, client *cluster.Client, req sdk.Request, staying []*corev1.Pod) (string, error) {
	limit := defaultDetachWait
	if req.Params.Has(detachWaitParam) {
		limit = req.Params.Duration(detachWaitParam)
	}
	attached, err := attachments(ctx, client, req.Node.Name, staying)
	switch waiting := req.Waited < limit; {
	case err != nil && waiting:
		return "", sdk.NotYet("the pods are released; cannot tell whether their volumes have detached: %v", err)
	case err != nil:
		return fmt.Sprintf("; cannot tell whether the volumes have detached: %v", err), nil
	case len(attached) == 0:
		return "", nil
	case waiting:
		return "", sdk.NotYet("the pods are released; waiting for %s to detach: %s", phrase.Count(len(attached), "volume"), phrase.Some(attached))
	}
	return fmt.Sprintf("; still attached after %s, so check the CSI driver: %s", limit, phrase.Some(attached)), nil
}

// attachments describes the node's VolumeAttachments, except those of the pods that stay.
func attachments(ctx context.Context, client *cluster.Client, node string, staying []*corev1.Pod) ([]string, error) {
	var list storagev1.VolumeAttachmentList
	if err := client.List(ctx, cluster.VolumeAttachments, cluster.Query{Cached: true}, &list); err != nil {
		return nil, err
	}
	kept, err := volumesOf(ctx, client, staying)
	if err != nil {
		return nil, err
	}
	var attached []string
	for _, a := range list.Items {
		volume := a.Spec.Source.PersistentVolumeName
		if a.Spec.NodeName != node || volume != nil && kept[*volume] {
			continue
		}
		entry := "VolumeAttachment " + a.Name
		if volume != nil {
			entry = *volume + " (" + entry + ")"
		}
		if failure := a.Status.DetachError; failure != nil {
			entry += fmt.Sprintf(" %.120q", failure.Message)
		}
		attached = append(attached, entry)
	}
	return attached, nil
}

func volumesOf(ctx context.Context, client *cluster.Client, pods []*corev1.Pod) (map[string]bool, error) {
	volumes := map[string]bool{}
	for _, pod := range pods {
		for _, name := range claimsOf(pod) {
			var claim corev1.PersistentVolumeClaim
			if err := client.Get(ctx, cluster.Claims, pod.Namespace, name, &claim); err != nil && !apierrors.IsNotFound(err) {
				return nil, err
			}
			volumes[claim.Spec.VolumeName] = true
		}
	}
	return volumes, nil
}

func claimsOf(pod *corev1.Pod) []string {
	var names []string
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		case v.Ephemeral != nil:
			names = append(names, pod.Name+"-"+v.Name)
		}
	}
	return names
}
