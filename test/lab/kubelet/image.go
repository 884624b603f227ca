package kubelet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PauseImage is known to every fleet. Its containers run no process.
const PauseImage = "lab.invalid/pause:dev"

// An Image is a folder that stands in for a container image's root.
type Image struct {
	Dir string
	// Entrypoint is the command of containers that give none.
	Entrypoint []string
	// KubeconfigFlag, such as "-kubeconfig", hands the pod's kubeconfig to a program that ignores $KUBECONFIG.
	// It stands in for the in-cluster config, which is read from a path that the lab cannot move.
	KubeconfigFlag string
	// HostPrograms adds this machine's PATH and /usr/sbin, as if the image were built on its distribution.
	HostPrograms bool
	// StandIns replace programs that would ask this machine's kernel about the node. It maps their base names to paths.
	StandIns map[string]string
	// Isolated makes each container PID 1 of namespaces of its own, which takes root or user namespaces.
	Isolated bool
	// Pause makes containers that are Running, without a process, until they are stopped.
	Pause bool
}

// SetImage makes an image available on every node, also to pods that are already failing to pull it.
func (f *Fleet) SetImage(name string, image Image) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.images[name] = image
}

func (f *Fleet) image(name string) (Image, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	image, ok := f.images[name]
	if !ok {
		return Image{}, fmt.Errorf("failed to pull image %q: the lab has no such image", name)
	}
	return image, nil
}

func (i Image) searchPath() []string {
	var dirs []string
	if i.Dir != "" {
		dirs = append(dirs, i.Dir)
	}
	if i.HostPrograms {
		dirs = append(append(dirs, filepath.SplitList(os.Getenv("PATH"))...), "/usr/sbin")
	}
	return dirs
}

// local returns where an absolute path of the image is on this machine, if the image has it.
func (i Image) local(path string) (string, bool) {
	local := filepath.Join(i.Dir, path)
	_, err := os.Stat(local)
	return local, i.Dir != "" && err == nil
}

// program finds what a command runs. relocated is the command after relocation.
func (i Image) program(command, relocated string) (string, error) {
	if strings.Contains(command, "/") {
		if relocated == command && !i.HostPrograms {
			return "", fmt.Errorf("exec: %q: no such file or directory", command)
		}
		return relocated, nil
	}
	for _, dir := range i.searchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, command)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("exec: %q: executable file not found in $PATH", command)
}
