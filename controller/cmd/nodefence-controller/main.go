// Command nodefence-controller watches nodes, and fences those whose trigger holds.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodefence/nodefence/controller/internal/jobs"
	"github.com/nodefence/nodefence/controller/internal/manager"
	"github.com/nodefence/nodefence/internal/redial"
	"github.com/nodefence/nodefence/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "nodefence-controller:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) (err error) {
	var o manager.Options
	var level slog.Level
	flags := flag.NewFlagSet("nodefence-controller [uninstall-check]", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the kubeconfig `file`; without one, the pod's own ServiceAccount is used")
	jobFlags(flags, &o.Jobs)
	flags.IntVar(&o.ShareJobsAfter, "share-jobs-after", 2, "how many `nodes` that fail together get Jobs of their own, before the rest share; with 0, no Job is shared")
	flags.StringVar(&o.HTTPAddress, "http-address", ":8080", "where to serve /healthz, /readyz and /metrics")
	flags.StringVar(&o.NotifyDir, "notify-dir", "", "a `folder` whose files webhook and slack hold the URLs to post notifications to")
	flags.StringVar(&o.ClusterName, "cluster-name", "", "a `name` for this cluster in notifications")
	flags.Func("cluster-api-cluster", "this cluster's Cluster, as `namespace/name`, to answer its MachineHealthChecks", o.ClusterAPI.SetCluster)
	flags.StringVar(&o.ClusterAPI.Kubeconfig, "cluster-api-kubeconfig", "", "the management cluster's kubeconfig `file`, if that is another cluster")
	var witnessIP netip.Addr
	flags.TextVar(&witnessIP, "witness-ip", witnessIP, "the `address` at which keepers reach this replica; without one, it is no witness")
	witnessPort := flags.Uint("witness-port", 7470, "the UDP `port` for keepers; 0 takes any that is free")
	flags.TextVar(&o.Witness.Advertise, "witness-advertise", o.Witness.Advertise, "the `address:port` to give keepers in place of those")
	flags.StringVar(&o.Witness.StateDir, "state-dir", "", "a `folder` that outlasts a restart, for the witness's key")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	format := flags.String("log-format", "json", "json or text")
	printVersion := flags.Bool("version", false, "print the version and exit")
	uninstallCheck := len(args) > 0 && args[0] == "uninstall-check"
	if uninstallCheck {
		args = args[1:]
	}
	_ = flags.Parse(args)

	switch {
	case *printVersion:
		fmt.Println("nodefence-controller", version.String())
		return nil
	case flags.NArg() > 0:
		return fmt.Errorf("unknown argument %q: see --help", flags.Arg(0))
	case !slices.Contains([]corev1.PullPolicy{corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}, o.Jobs.PullPolicy):
		return errors.New("--image-pull-policy must be Always, IfNotPresent or Never")
	case *witnessPort > math.MaxUint16 || witnessIP.IsUnspecified() && !o.Witness.Advertise.IsValid():
		return errors.New("--witness-ip must be an address that keepers can reach, such as the pod's, and --witness-port at most 65535")
	case o.ClusterAPI.Kubeconfig != "" && o.ClusterAPI.Cluster == "":
		return errors.New("--cluster-api-kubeconfig needs --cluster-api-cluster: give the Cluster's NAMESPACE/NAME")
	case o.Jobs.ExecutorImage == "" && !uninstallCheck:
		return errors.New("--executor-image is required: give the image that `make images` built")
	}
	o.Witness.Address = netip.AddrPortFrom(witnessIP, uint16(*witnessPort))
	if o.Log, err = newLog(*format, level); err != nil {
		return err
	}
	if o.Config, err = connect(*kubeconfig); err != nil {
		return err
	}
	if uninstallCheck {
		if err = manager.UninstallCheck(ctx, o.Config); err == nil {
			fmt.Println("no fence has anything to put back")
		}
		return err
	}
	o.Log.Info("starting", "version", version.String())
	return manager.Run(ctx, o)
}

func jobFlags(flags *flag.FlagSet, o *jobs.Options) {
	flags.StringVar(&o.Namespace, "namespace", "nodefence-system", "where the configs, Secrets and Jobs are")
	flags.StringVar(&o.ExecutorImage, "executor-image", "", "the `image` with the executor and the built-in agents (required)")
	flags.StringVar(&o.ClusterLabsImage, "clusterlabs-image", "", "the `image` with the ClusterLabs fence_* agents")
	flags.StringVar((*string)(&o.PullPolicy), "image-pull-policy", string(corev1.PullIfNotPresent), "the Jobs' pull policy")
	flags.Func("image-pull-secret", "a pull `secret` for the Jobs; may be repeated", func(name string) error {
		o.PullSecrets = append(o.PullSecrets, name)
		return nil
	})
	flags.StringVar(&o.PriorityClass, "job-priority-class", "", "the Jobs' PriorityClass")
}

func newLog(format string, level slog.Level) (*slog.Logger, error) {
	var handler slog.Handler
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "json":
		handler = slog.NewJSONHandler(os.Stderr, options)
	case "text":
		handler = slog.NewTextHandler(os.Stderr, options)
	default:
		return nil, errors.New("--log-format must be json or text")
	}
	log := slog.New(handler)
	klog.SetSlogLogger(log)
	crlog.SetLogger(logr.FromSlogHandler(handler))
	return log, nil
}

// connect never falls back on ~/.kube/config: a fencer must not reach a cluster by accident.
func connect(kubeconfig string) (config *rest.Config, err error) {
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	} else if config, err = rest.InClusterConfig(); errors.Is(err, rest.ErrNotInCluster) {
		err = errors.New("not running in a pod: pass -kubeconfig FILE")
	}
	if err == nil {
		redial.Promptly(config)
		config.UserAgent = "nodefence-controller/" + version.String()
	}
	return config, err
}
