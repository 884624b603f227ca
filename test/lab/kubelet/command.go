package kubelet

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/test/lab/process"
)

// command turns the container's spec into a local process.
func (c *container) command(image Image, env environment) (process.Spec, error) {
	p := c.pod
	argv := slices.Concat(c.spec.Command, c.spec.Args)
	if len(c.spec.Command) == 0 {
		argv = slices.Concat(image.Entrypoint, c.spec.Args)
	}
	if len(argv) == 0 {
		return process.Spec{}, errors.New("no command specified")
	}
	command := env.expand(argv[0])
	for i, arg := range argv {
		argv[i] = c.relocateArgument(image, env.expand(arg))
	}
	path, err := image.program(command, argv[0])
	local := environment{
		"PATH": strings.Join(image.searchPath(), ":"), "HOSTNAME": p.spec.Name,
		"HOME": p.local("/tmp"), "TMPDIR": p.local("/tmp"),
	}
	if p.kubeconfig != "" {
		local["KUBECONFIG"] = p.kubeconfig
		if image.KubeconfigFlag != "" {
			argv = append(argv, image.KubeconfigFlag, p.kubeconfig)
		}
	}
	for name, value := range env {
		local[name] = c.relocate(image, value)
	}
	spec := process.Spec{Path: path, Args: argv[1:], Dir: p.local(cmp.Or(c.spec.WorkingDir, "/")), Log: p.node.fleet.LogPath(p.spec, c.spec.Name)}
	spec.Isolated = image.Isolated
	for _, name := range slices.Sorted(maps.Keys(local)) {
		spec.Env = append(spec.Env, name+"="+local[name])
	}
	if standIn, ok := image.StandIns[filepath.Base(command)]; ok {
		machine, err := p.node.options.StandInEnv(p.boot.id)
		spec.Path, spec.Env = standIn, append(spec.Env, machine...)
		return spec, err
	}
	// It would get this machine's devices, such as its watchdog.
	if s := c.spec.SecurityContext; s != nil && s.Privileged != nil && *s.Privileged {
		return process.Spec{}, errors.New("the lab runs no privileged container")
	}
	return spec, err
}

// relocateArgument also sees the path in --flag=/path.
func (c *container) relocateArgument(image Image, arg string) string {
	if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
		return flag + "=" + c.relocate(image, value)
	}
	return c.relocate(image, arg)
}

// relocate rewrites a path of the container to where it is on this machine. Any other value stays as it is.
func (c *container) relocate(image Image, value string) string {
	path := filepath.Clean(value)
	if !filepath.IsAbs(value) || path == "/" {
		return value
	}
	if path == c.spec.TerminationMessagePath {
		return c.messageFile()
	}
	for _, mount := range c.pod.mounts {
		if within(path, mount) || within(mount, path) {
			return c.pod.local("/") + value
		}
	}
	if local, ok := image.local(path); ok {
		return local
	}
	return value
}

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// local returns where a path of the pod's containers is in the pod's own tree.
func (p *Pod) local(path string) string {
	return filepath.Join(p.dir, "root", filepath.Join("/", path))
}
