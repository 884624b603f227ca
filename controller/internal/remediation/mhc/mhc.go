// Package mhc reads the requests of Cluster API's MachineHealthCheck, which are in a management cluster.
package mhc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodefence/nodefence/controller/internal/remediation"
	"github.com/nodefence/nodefence/controller/internal/remediation/requests"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/redial"
)

// Options say where the requests are.
type Options struct {
	// Namespace and Cluster name this cluster's Cluster object.
	Namespace, Cluster string
	// Kubeconfig is the management cluster's file, or "" if this cluster manages itself.
	Kubeconfig string
}

// SetCluster reads NAMESPACE/NAME.
func (o *Options) SetCluster(text string) error {
	o.Namespace, o.Cluster, _ = strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(o.Namespace))+len(validation.IsDNS1123Subdomain(o.Cluster)) > 0 {
		return errors.New("write the Cluster's namespace and name, such as fleet/prod")
	}
	return nil
}

// rereadEvery is how soon a kubeconfig that was replaced is noticed.
const rereadEvery = 2 * time.Second

// Run answers the requests about one Cluster's Machines, until ctx ends. Nothing else waits for it, so a management
// cluster that is away, or a kubeconfig that is missing, stops only this.
func Run(ctx context.Context, cluster requests.Cluster, o Options) {
	cluster.Log = cluster.Log.With("cluster", o.Namespace+"/"+o.Cluster)
	var sparing sync.WaitGroup
	defer sparing.Wait()
	sparing.Go(func() { cluster.Spare(ctx, remediation.MachineRequestAnnotation) })
	for ctx.Err() == nil {
		o.answer(ctx, cluster)
	}
}

// answer works until the kubeconfig changes.
func (o Options) answer(ctx context.Context, cluster requests.Cluster) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if o.Kubeconfig != "" {
		was, _ := os.ReadFile(o.Kubeconfig)
		go wait.UntilWithContext(ctx, func(context.Context) {
			if now, _ := os.ReadFile(o.Kubeconfig); !bytes.Equal(now, was) {
				cancel()
			}
		}, rereadEvery)
	}
	source, err := o.source(cluster)
	if err != nil {
		cluster.Log.Error("no MachineHealthCheck is answered until the management cluster's kubeconfig is mended", "error", err)
		<-ctx.Done()
		return
	}
	c := requests.Controller{Cluster: cluster, Source: source}
	c.Run(ctx)
}

func (o Options) source(cluster requests.Cluster) (requests.Source, error) {
	config, err := o.config(cluster.Config)
	if err != nil {
		return requests.Source{}, err
	}
	// Discovery cannot be cancelled, so a cluster that does not answer would hold up the end of a term as leader.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(api.GroupVersion.WithKind("NodeFenceRemediation"), meta.RESTScopeNamespace)
	mapper.Add(machineKind, meta.RESTScopeNamespace)
	management, err := client.New(config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: mapper})
	m := machines{management, cluster.Log}
	return requests.Source{
		Config: config, Client: management, Namespace: o.Namespace, Annotation: remediation.MachineRequestAnnotation,
		Made:      func(r *api.NodeFenceRemediation) bool { return r.Labels[remediation.ClusterLabel] == o.Cluster },
		Requester: m.requester, Replace: m.replace,
	}, err
}

func (o Options) config(own *rest.Config) (*rest.Config, error) {
	if o.Kubeconfig == "" {
		return own, nil
	}
	// The usual loader would fall back on the pod's own cluster.
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: o.Kubeconfig}).Load()
	if err != nil {
		// The parser's error may quote a token.
		return nil, fmt.Errorf("%s is missing, or is no kubeconfig: put one in the key kubeconfig of the Secret that clusterAPI.secretName names", o.Kubeconfig)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", o.Kubeconfig, err)
	}
	redial.Promptly(config)
	config.UserAgent, config.QPS = own.UserAgent, own.QPS
	return config, nil
}
