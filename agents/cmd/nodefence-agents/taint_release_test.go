package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/conformance"
	"github.com/nodefence/nodefence/test/lab/devices/vspheresim"
)

func startProvedGuest(t *testing.T) *guest {
	g := startGuest(t)
	g.vm.CrashHost(vspheresim.HostDown)
	g.proved()
	return g
}

func TestTaintIsLiftedOnceTheNodeIsReadyAndTheVMConnected(t *testing.T) {
	g := startProvedGuest(t)
	g.check("release").says("would taint", "1 pod")
	g.untouched()
	g.kill() // the release has a Job of its own
	g.set("grace=1h").run("release").reads(sdk.Unknown).changed(true)
	g.released()

	g.vm.RestoreHost()
	g.run("undo").waits("to be Ready")
	g.setReady(corev1.ConditionTrue)
	g.vm.SetConnectionState(vspheresim.Inaccessible)
	g.run("undo").waits("to be connected")
	g.check("undo").reads(sdk.Unknown).says("would be waiting")
	g.released()
	g.vm.SetConnectionState(vspheresim.Connected)
	g.run("undo").reads(sdk.Unknown).changed(true)
	same(t, "on the node", g.holds())
	loggedOut(t, g.vcenter)
}

func TestTaintLooksAgainBeforeItReleases(t *testing.T) {
	t.Parallel()
	for says, change := range map[string]func(*guest){
		"connected and poweredOn":       func(g *guest) { g.vm.FailOver() },
		"HA is restarting":              func(g *guest) { g.vm.SetFailoverInProgress(true) },
		"is Ready":                      func(g *guest) { g.setReady(corev1.ConditionTrue) },
		"has moved from host":           func(g *guest) { g.vm.FailOver(); g.vm.CrashHost(vspheresim.HostDown) },
		"partition cannot be ruled out": func(g *guest) { g.set("evidence=auto"); g.vm.SetHAState(vspheresim.NoHA) },
	} {
		t.Run(says, func(t *testing.T) {
			g := startProvedGuest(t)
			change(g)
			g.run("release").waits("the proof no longer stands", says).changed(false)
			g.untouched()
			loggedOut(t, g.vcenter)
		})
	}
}

func TestTaintDeletesNoPodOnAnOldLook(t *testing.T) {
	g := startProvedGuest(t)
	g.onProceed = func() error {
		g.vm.FailOver()
		time.Sleep(1100 * time.Millisecond) // lets the look grow old; a longer pause does as well
		return nil
	}
	g.run("release").waits("the proof no longer stands")
	same(t, "on the node", g.holds(), outOfService, "pod")
}

func TestTaintWaitsForVolumesWithoutVoidingItsProof(t *testing.T) {
	g := startProvedGuest(t)
	attachments := plane.Client().StorageV1().VolumeAttachments()
	node, name := g.object(), fmt.Sprintf("csi-%x", sha256.Sum256([]byte("handle"+"csi.lab.invalid"+g.node.Name)))
	node.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "kubernetes.io/csi/csi.lab.invalid^handle"}}
	_, err := plane.Client().CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
	must(t, err)
	_, err = attachments.Create(t.Context(), &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "csi.lab.invalid", NodeName: g.node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("disk")},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	eventually(t, "a release names the volume that sticks", func() bool {
		return strings.Contains(g.set("detach_wait=100ms").run("release").reads(sdk.Unknown).Message, "still attached")
	})
	g.onProgress = func(string) { _ = attachments.Delete(t.Context(), name, metav1.DeleteOptions{}) }
	o := g.set("detach_wait=1h").run("release").reads(sdk.Unknown)
	o.expect(!strings.Contains(o.Message, "disk") && strings.Contains(g.transcript(), "to detach"), "a wait that ends with the volume gone")
	g.released()
}

func TestAKilledTaintAgentEndsTheSameWhenRunAgain(t *testing.T) {
	g := startProvedGuest(t)
	killAt := func(write int32) {
		g.proceeds.Store(0)
		g.onProceed = func() error {
			if g.proceeds.Load() == write {
				g.kill()
			}
			return nil
		}
	}
	killAt(2)
	g.run("release").retried("crashed")
	same(t, "on the node", g.holds(), outOfService, "pod")
	g.run("release").reads(sdk.Unknown)
	g.released()

	g.vm.RestoreHost()
	g.setReady(corev1.ConditionTrue)
	killAt(1)
	g.run("undo").retried("crashed")
	g.run("undo").reads(sdk.Unknown)
	same(t, "on the node", g.holds())
}

func TestTaintUndoLeavesWhatOthersDid(t *testing.T) {
	g := startProvedGuest(t)
	node := g.object()
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}}
	_, err := plane.Client().CoreV1().Nodes().Update(t.Context(), node, metav1.UpdateOptions{})
	must(t, err)
	g.run("release").reads(sdk.Unknown)
	g.vm.RestoreHost()
	g.setReady(corev1.ConditionTrue)
	g.run("undo").reads(sdk.Unknown).says("someone else")
	g.released()

	must(t, plane.Client().CoreV1().Nodes().Delete(t.Context(), g.node.Name, metav1.DeleteOptions{}))
	g.run("undo").reads(sdk.Unknown).says("nothing to undo")
}

func TestTaintConforms(t *testing.T) {
	g := startGuest(t)
	conformance.Test(t, conformance.Config{
		Command: g.command(), Env: append(g.env, asProgram), Name: g.agent, Node: g.node, Params: g.params,
		AllowChanges: true, Divert: map[string]string{"server": "{host}:{port}"},
		Snapshot:     func(context.Context) (string, error) { return fmt.Sprint(g.holds(), g.object().Annotations), nil },
		UndoSnapshot: func(context.Context) (string, error) { return fmt.Sprint(g.taints(), g.object().Annotations), nil },
		Prepare: func(context.Context, string) error {
			g.vm.CrashHost(vspheresim.HostDown)
			return nil
		},
		PrepareUndo: func(context.Context, string) error {
			g.vm.RestoreHost()
			g.setReady(corev1.ConditionTrue)
			return nil
		},
	})
}
