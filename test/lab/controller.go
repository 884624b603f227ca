package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/nodefence/nodefence/test/lab/controlplane"
	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/process"
)

// ControllerName is the name of the controller's program and of its ServiceAccount.
const ControllerName = "nodefence-controller"

// A Controller is one nodefence-controller process. It runs on no node, so no node's failure touches it.
type Controller struct {
	*process.Process // Kill, Stop, Freeze, Thaw, Done, LogTail
	// Address is where it serves /healthz, /readyz and /metrics.
	Address string
	// LogPath is controller.log for the first controller, then controller-2.log and so on.
	LogPath string
	// Witness is nil in a lab without keepers.
	Witness *Witness

	lab   *Lab
	flags []string
}

// StartController starts another controller, under its own ServiceAccount's rights, and waits until it is ready.
func (l *Lab) StartController(ctx context.Context, flags ...string) (*Controller, error) {
	c, err := l.LaunchController(ctx, flags...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if err := c.Await(ctx, c.Ready); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// LaunchController is StartController without the wait.
func (l *Lab) LaunchController(ctx context.Context, flags ...string) (*Controller, error) {
	if !l.options.Keepers {
		return l.launch(ctx, nil, flags)
	}
	witness, err := l.NewWitness()
	if err != nil {
		return nil, err
	}
	if err := l.Client.Create(ctx, witness.placeholder()); err != nil {
		return nil, err
	}
	return l.launch(ctx, witness, flags)
}

func (l *Lab) launch(ctx context.Context, witness *Witness, flags []string) (*Controller, error) {
	bin, err := l.offerExecutor()
	if err != nil {
		return nil, err
	}
	config, err := l.ControlPlane.ServiceAccountConfig(ctx, Namespace, ControllerName)
	if err != nil {
		return nil, err
	}
	c := &Controller{Witness: witness, lab: l, flags: flags}
	if c.Address, err = process.FreeAddress("127.0.0.1"); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	files := filepath.Join(l.Dir(), "controller")
	if earlier := len(l.controllers); earlier > 0 {
		files += fmt.Sprint("-", earlier+1)
	}
	c.LogPath = files + ".log"
	if err := controlplane.WriteKubeconfig(files+".kubeconfig", config); err != nil {
		return nil, err
	}
	notify, err := l.notifyFlags()
	if err != nil {
		return nil, err
	}
	spec := process.Spec{Path: filepath.Join(bin, ControllerName), Log: c.LogPath, Args: []string{
		"-kubeconfig", files + ".kubeconfig", "--namespace", Namespace, "--http-address", c.Address,
		"--executor-image", ExecutorImage, "--clusterlabs-image", ClusterLabsImage,
	}}
	if witness != nil {
		spec.Args = slices.Concat(spec.Args, witness.Flags(), []string{"--state-dir", witness.stateDir})
		spec.Env = []string{"POD_NAME=" + witness.Name}
	}
	spec.Args = slices.Concat(spec.Args, notify, l.options.ControllerFlags, flags)
	if c.Process, err = process.Start(spec); err != nil {
		return nil, fmt.Errorf("starting the controller: %w", err)
	}
	l.controllers, l.cleanups = append(l.controllers, c), append(l.cleanups, c.Kill)
	return c, nil
}

// offerExecutor lets nodes pull the Jobs' images, and returns the folder of nodefence's programs.
func (l *Lab) offerExecutor() (string, error) {
	bin, err := l.Binaries()
	if err != nil {
		return "", err
	}
	l.Fleet.SetImage(ExecutorImage, kubelet.Image{Dir: bin, Entrypoint: []string{"nodefence-executor"}})
	l.Fleet.SetImage(ClusterLabsImage, kubelet.Image{Dir: bin, Entrypoint: []string{"nodefence-executor"}, HostPrograms: true})
	return bin, nil
}

// SetReleaseImages lets nodes pull the chart's images, as the programs in the folder bin. KeeperStandIn runs as the keeper.
func (l *Lab) SetReleaseImages(registry, tag, bin string) error {
	standIns, err := l.keeperStandIn()
	if err != nil {
		return err
	}
	l.Fleet.SetImage(registry+"/"+ControllerName+":"+tag, kubelet.Image{Dir: bin, Entrypoint: []string{ControllerName}, KubeconfigFlag: "-kubeconfig"})
	l.Fleet.SetImage(registry+"/nodefence-executor:"+tag, kubelet.Image{Dir: bin, Entrypoint: []string{"nodefence-executor"}, StandIns: standIns})
	return nil
}

// Controllers returns every controller that was started, oldest first, including those that have ended.
func (l *Lab) Controllers() []*Controller {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.controllers)
}

// Controller returns the newest controller, or nil.
func (l *Lab) Controller() *Controller {
	if all := l.Controllers(); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// Ready returns nil if /readyz says so.
func (c *Controller) Ready(ctx context.Context) error {
	_, err := c.Get(ctx, "/readyz")
	return err
}

// Get fetches a page such as /metrics.
func (c *Controller) Get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}
