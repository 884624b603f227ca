//go:build vms

package vms_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// A podRecord remembers every pod that ran, and saves its log, as Jobs are gone by the time that a test looks.
type podRecord struct {
	client kubernetes.Interface
	mu     sync.Mutex
	ran    map[types.UID]ranPod
}

type ranPod struct {
	*corev1.Pod
	// runningAt is on this machine's clock, like power commands.
	runningAt time.Time
}

func recordPods(ctx context.Context, client kubernetes.Interface) (*podRecord, error) {
	r := &podRecord{client: client, ran: map[types.UID]ranPod{}}
	factory := informers.NewSharedInformerFactory(client, 0)
	_, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(_, object any) { r.see(ctx, object.(*corev1.Pod)) },
	})
	factory.Start(ctx.Done())
	return r, err
}

func (r *podRecord) see(ctx context.Context, pod *corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, seen := r.ran[pod.UID]; !seen && pod.Status.Phase != corev1.PodPending {
		r.ran[pod.UID] = ranPod{pod, time.Now()}
		go r.saveLog(ctx, pod)
	}
}

func (r *podRecord) saveLog(ctx context.Context, pod *corev1.Pod) {
	file, err := os.Create(filepath.Join(logs, "pod-"+pod.Name+".log"))
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	stream, err := r.client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx)
	if err != nil {
		_, _ = file.WriteString(err.Error())
		return
	}
	defer func() { _ = stream.Close() }()
	_, _ = io.Copy(file, stream)
}

func (r *podRecord) find(matches func(*corev1.Pod) bool) (ranPod, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.ran {
		if matches(pod.Pod) {
			return pod, true
		}
	}
	return ranPod{}, false
}
