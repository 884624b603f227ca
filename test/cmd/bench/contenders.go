package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefence/nodefence/test/lab/devices"
)

// A contender is a way to get a failed node's pods deleted.
type contender string

const (
	nodefence contender = "nodefence"
	// leaseOnly is nodefence for a node that has no keeper.
	leaseOnly contender = "Without keepers"
	// floor is a bare client that is already connected, knows the pods, acts at the earliest moment that the rules
	// allow, and makes only the calls that nobody can avoid.
	floor contender = "Floor"
	// stock waits for Kubernetes to mark the node, taints it, and leaves the pods to Kubernetes. It proves nothing.
	stock contender = "Stock path"
)

// fences reports whether the contender is the product.
func (c contender) fences() bool { return c == nodefence || c == leaseOnly }

// playFloor switches the victim off at that time, unless its watchdog is the proof, and deletes its pods.
func (a *arena) playFloor(ctx context.Context, v *victim, due time.Time) error {
	if v.policy.profile != "" {
		time.Sleep(time.Until(due))
	} else if err := connect(v).switchOff(ctx, due); err != nil {
		return err
	}
	return a.release(ctx, v)
}

// release taints the victim and force-deletes its pods, with no proof.
func (a *arena) release(ctx context.Context, v *victim) error {
	if err := a.taint(ctx, v); err != nil {
		return err
	}
	return each(v.pods, func(_ int, pod string) error {
		return a.ControlPlane.Client().CoreV1().Pods(metav1.NamespaceDefault).Delete(ctx, pod, *metav1.NewDeleteOptions(0))
	})
}

func (a *arena) playStock(ctx context.Context, v *victim) error {
	time.Sleep(time.Until(v.Kubelet.LastHeartbeat().Add(45 * time.Second))) // Kubernetes waits for 50
	if err := v.AwaitNotReady(ctx); err != nil {
		return err
	}
	return a.taint(ctx, v)
}

func (a *arena) taint(ctx context.Context, v *victim) error {
	return a.patch(ctx, v.Name(), fmt.Sprintf(`{"spec":{"taints":[{"key":%q,"value":"nodeshutdown","effect":"NoExecute"}]}}`, corev1.TaintNodeOutOfService))
}

// bareBMC is the least of a Redfish client.
type bareBMC struct {
	client *http.Client
	system string
}

func connect(v *victim) bareBMC {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(v.bmc.CA()))
	return bareBMC{&http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}, v.bmc.URL() + "/redfish/v1/Systems/1"}
}

// switchOff connects at once, acts when it is due, and returns when the machine reads off.
func (b bareBMC) switchOff(ctx context.Context, due time.Time) error {
	defer b.client.CloseIdleConnections()
	off, err := b.readsOff(ctx)
	if err != nil {
		return err
	}
	time.Sleep(time.Until(due))
	if !off {
		if _, err := b.send(ctx, http.MethodPost, "/Actions/ComputerSystem.Reset", `{"ResetType":"ForceOff"}`); err != nil {
			return err
		}
	}
	for off, err = b.readsOff(ctx); !off && err == nil; off, err = b.readsOff(ctx) {
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

func (b bareBMC) send(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.system+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(devices.Username, devices.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (b bareBMC) readsOff(ctx context.Context) (bool, error) {
	reply, err := b.send(ctx, http.MethodGet, "", "")
	if err != nil {
		return false, err
	}
	var system struct{ PowerState string }
	err = json.Unmarshal(reply, &system)
	return system.PowerState == "Off", err
}
