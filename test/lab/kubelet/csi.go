package kubelet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CSIDriver is the driver whose VolumeAttachments the fleet marks as attached. They hold no finalizer,
// so a detach is over as soon as the attach-detach controller asks for it.
const CSIDriver = "csi.lab.invalid"

func (f *Fleet) attacher(ctx context.Context) (cache.SharedIndexInformer, error) {
	storage := f.admin.StorageV1()
	informer := newInformer(storage.RESTClient(), "volumeattachments", &storagev1.VolumeAttachment{}, fields.Everything())
	return informer, handle(informer, func(attachment *storagev1.VolumeAttachment, gone bool) {
		if gone || attachment.Spec.Attacher != CSIDriver || attachment.Status.Attached || attachment.DeletionTimestamp != nil {
			return
		}
		go retry(ctx, func() error {
			patch := []byte(`{"status":{"attached":true}}`)
			_, err := storage.VolumeAttachments().Patch(ctx, attachment.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			return client.IgnoreNotFound(err)
		})
	})
}

// claimDir returns the folder behind a claim, which all nodes share, once its volume is attached to this one.
func (p *Pod) claimDir(ctx context.Context, claimName string) (string, error) {
	n := p.node
	var volume *corev1.PersistentVolume
	err := n.call(ctx, func(ctx context.Context) error {
		claim, err := n.core.PersistentVolumeClaims(p.spec.Namespace).Get(ctx, claimName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if claim.Spec.VolumeName == "" {
			return fmt.Errorf("claim %s is not bound", claimName)
		}
		volume, err = n.core.PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		return err
	})
	if err != nil {
		return "", err
	}
	if csi := volume.Spec.CSI; csi != nil {
		name := corev1.UniqueVolumeName("kubernetes.io/csi/" + csi.Driver + "^" + csi.VolumeHandle)
		p.useVolume(name)
		err = n.await(ctx, func() bool { return n.online() && n.readyToMount(name) })
	}
	return filepath.Join(n.fleet.dir, "volumes", volume.Name), err
}

// readyToMount also waits until this boot has reported the volume in use, so that it cannot be detached under a running pod.
// A real kubelet waits so only for a volume that it had not mounted before its reboot.
func (n *Node) readyToMount(name corev1.UniqueVolumeName) bool {
	object := n.object()
	return object != nil && object.Status.NodeInfo.BootID == n.boot.id && slices.Contains(object.Status.VolumesInUse, name) &&
		slices.ContainsFunc(object.Status.VolumesAttached, func(v corev1.AttachedVolume) bool { return v.Name == name })
}

func (p *Pod) useVolume(name corev1.UniqueVolumeName) {
	if slices.Contains(p.volumesInUse, name) {
		return
	}
	p.volumesInUse = append(p.volumesInUse, name)
	p.node.change(func() { p.node.volumesInUse[name]++ })
	p.node.statusChanged.ring()
}

func (p *Pod) releaseVolumes() {
	n := p.node
	for _, name := range p.volumesInUse {
		n.change(func() {
			if n.volumesInUse[name]--; n.volumesInUse[name] == 0 {
				delete(n.volumesInUse, name)
			}
		})
		n.statusChanged.ring()
	}
}
