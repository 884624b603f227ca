package kubelet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/nodefence/nodefence/test/lab/controlplane"
)

// injectedPrefix starts the name of the token volume that admission adds. KUBECONFIG stands in for it.
const injectedPrefix = "kube-api-access-"

var errUnsupportedVolume = errors.New("the lab does not simulate this kind of volume")

// mountVolumes lays out one tree for all the pod's containers. Volumes are read once, at this point.
func (p *Pod) mountVolumes(ctx context.Context) error {
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	mounts, err := mountsByPath(p.spec)
	if err != nil {
		return err
	}
	p.mounts = slices.Sorted(maps.Keys(mounts)) // a parent comes before what is mounted inside it
	// A kubelet fetches them all at once.
	contents := map[string]func() (files, error){}
	for _, volume := range p.spec.Spec.Volumes {
		contents[volume.Name] = sync.OnceValues(func() (files, error) { return p.contents(ctx, volume) })
		if volume.Secret != nil || volume.ConfigMap != nil {
			go func(fetch func() (files, error)) { _, _ = fetch() }(contents[volume.Name])
		}
	}
	homes := map[string]string{}
	for _, path := range p.mounts {
		if err := p.mount(ctx, mounts[path], contents[mounts[path].Name], homes); err != nil {
			return fmt.Errorf("MountVolume.SetUp failed for volume %q : %w", mounts[path].Name, err)
		}
	}
	for _, volume := range p.spec.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && homes[volume.Name] == "" {
			if _, err := p.claimDir(ctx, claim.ClaimName); err != nil {
				return err
			}
		}
	}
	return p.writeKubeconfig(ctx)
}

func mountsByPath(pod *corev1.Pod) (map[string]corev1.VolumeMount, error) {
	mounts := map[string]corev1.VolumeMount{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			path := filepath.Join("/", mount.MountPath)
			if other, taken := mounts[path]; taken && (other.Name != mount.Name || other.SubPath != mount.SubPath) {
				return nil, fmt.Errorf("the lab gives a pod's containers one tree, so %s and %s cannot both be at %s", other.Name, mount.Name, path)
			}
			if !strings.HasPrefix(mount.Name, injectedPrefix) {
				mounts[path] = mount
			}
		}
	}
	return mounts, nil
}

// mount makes a real folder where it can, since programs tell those from links. homes says where each volume is so far.
func (p *Pod) mount(ctx context.Context, mount corev1.VolumeMount, fetch func() (files, error), homes map[string]string) (err error) {
	target := p.local(mount.MountPath)
	if homes[mount.Name] == "" {
		home := target
		if mount.SubPath != "" {
			home = filepath.Join(p.dir, "volumes", mount.Name)
		}
		volumes := p.spec.Spec.Volumes
		volume := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if homes[mount.Name], err = p.provide(ctx, volume, fetch, home); err != nil {
			return err
		}
	}
	source := filepath.Join(homes[mount.Name], mount.SubPath)
	if _, err := os.Stat(source); err != nil {
		if err := os.MkdirAll(source, 0o750); err != nil {
			return err
		}
	}
	if source == target {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o750), os.Symlink(source, target))
}

// provide returns the folder of a volume: dir, filled, unless the volume has a life outside the pod.
func (p *Pod) provide(ctx context.Context, volume corev1.Volume, fetch func() (files, error), dir string) (string, error) {
	switch {
	case volume.EmptyDir != nil && volume.EmptyDir.Medium == "" && p.spec.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return filepath.Join(p.lasting(), volume.Name), nil
	case volume.EmptyDir != nil:
		return dir, nil
	case volume.HostPath != nil:
		return filepath.Join(p.node.fleet.dir, "hosts", p.node.name, volume.HostPath.Path), nil
	case volume.PersistentVolumeClaim != nil:
		return p.claimDir(ctx, volume.PersistentVolumeClaim.ClaimName)
	}
	data, err := fetch()
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil { // it may lie in an emptyDir from before a reboot
		return "", err
	}
	return dir, data.write(dir)
}

func (p *Pod) contents(ctx context.Context, volume corev1.Volume) (files, error) {
	switch {
	case volume.Secret != nil:
		return p.secret(ctx, volume.Secret.SecretName, volume.Secret.Items, volume.Secret.Optional)
	case volume.ConfigMap != nil:
		return p.configMap(ctx, volume.ConfigMap.Name, volume.ConfigMap.Items, volume.ConfigMap.Optional)
	case volume.DownwardAPI != nil:
		return p.downward(volume.DownwardAPI.Items)
	case volume.Projected != nil:
		return p.projected(ctx, volume.Projected.Sources)
	}
	return nil, errUnsupportedVolume
}

// lasting holds the emptyDirs of a pod that runs again after a reboot.
func (p *Pod) lasting() string {
	return filepath.Join(p.node.fleet.dir, "empty-dirs", string(p.spec.UID))
}

// write uses a kubelet's layout, which trips up careless readers: KEY -> ..data/KEY, and ..data -> ..TIMESTAMP.
func (f files) write(dir string) error {
	version := time.Now().Format("..2006_01_02_15_04_05.000000000")
	err := errors.Join(os.MkdirAll(filepath.Join(dir, version), 0o750), os.Symlink(version, filepath.Join(dir, "..data")))
	visible := map[string]bool{}
	for path, content := range f {
		file := filepath.Join(dir, version, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, content, 0o400))
		top, _, _ := strings.Cut(path, "/")
		visible[top] = true
	}
	for name := range visible {
		err = errors.Join(err, os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))
	}
	return err
}

func (p *Pod) writeKubeconfig(ctx context.Context) error {
	if !mountsToken(p.spec) || p.onlyPauses() {
		return nil
	}
	token, err := p.token(ctx, "")
	if err != nil {
		return err
	}
	address, err := p.node.apiAddress(p.boot)
	if err != nil {
		return err
	}
	config := &rest.Config{Host: "https://" + address, BearerToken: token}
	config.CAData = p.node.fleet.config.CAData
	p.kubeconfig = filepath.Join(p.dir, "kubeconfig")
	return controlplane.WriteKubeconfigIn(p.kubeconfig, config, p.spec.Namespace)
}

func mountsToken(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool {
			return s.ServiceAccountToken != nil
		})
	})
}

func (p *Pod) onlyPauses() bool {
	return !slices.ContainsFunc(slices.Concat(p.inits, p.containers), func(c *container) bool {
		image, err := p.node.fleet.image(c.spec.Image)
		return err != nil || !image.Pause
	})
}
