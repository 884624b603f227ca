package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func debianProgram(ctx context.Context, pkg, program string) (string, error) {
	if path, ok := systemProgram(program); ok {
		return path, nil
	}
	if err := InstallDebian(ctx, pkg); err != nil {
		return "", err
	}
	if path, ok := systemProgram(program); ok {
		return path, nil
	}
	return "", fmt.Errorf("the package %s is installed but holds no program %s", pkg, program)
}

// systemProgram also looks in /usr/sbin, which Debian leaves off an ordinary user's PATH.
func systemProgram(program string) (string, bool) {
	for _, candidate := range []string{program, filepath.Join("/usr/sbin", program)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// InstallDebian installs those of the packages that are missing. That takes root, or sudo without a password.
func InstallDebian(ctx context.Context, packages ...string) error {
	cache, err := cacheDir()
	if err != nil {
		return err
	}
	unlock, err := Lock(ctx, filepath.Join(cache, "apt.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	missing := slices.DeleteFunc(slices.Clone(packages), func(pkg string) bool {
		status, err := exec.CommandContext(ctx, "dpkg-query", "--show", "--showformat=${db:Status-Status}", pkg).Output()
		return err == nil && string(status) == "installed"
	})
	if len(missing) == 0 {
		return nil
	}
	list := strings.Join(missing, " ")
	apt, ok := aptCommand(ctx)
	if !ok {
		return fmt.Errorf("install %s first; on Debian or Ubuntu: sudo apt-get install --no-install-recommends %s", list, list)
	}
	fmt.Fprintf(os.Stderr, "installing %s with apt-get\n", list)
	install := slices.Concat(apt, []string{"install", "--yes", "--no-install-recommends"}, missing)
	if run(ctx, install...) == nil {
		return nil
	}
	// A fresh machine has no package lists, or stale ones.
	if err := run(ctx, slices.Concat(apt, []string{"update"})...); err != nil {
		return err
	}
	return run(ctx, install...)
}

// unpacked are Debian packages that are not installed, as that would start their services.
type unpacked struct {
	packages []string
	// bin is their folder of programs, and libraries are the packages that those need installed.
	bin       string
	libraries []string
}

func (u unpacked) unpack(ctx context.Context, prefix string) error {
	if err := InstallDebian(ctx, u.libraries...); err != nil {
		return err
	}
	if err := os.MkdirAll(prefix, 0o750); err != nil {
		return err
	}
	download := append([]string{"env", "--chdir", prefix, "apt-get", "download"}, u.packages...)
	err := run(ctx, download...)
	if err != nil {
		// A fresh machine has no package lists, or stale ones.
		if apt, ok := aptCommand(ctx); ok && run(ctx, append(apt, "update")...) == nil {
			err = run(ctx, download...)
		}
	}
	if err != nil {
		return err
	}
	archives, _ := filepath.Glob(filepath.Join(prefix, "*.deb"))
	for _, archive := range archives {
		if err := run(ctx, "dpkg-deb", "--extract", archive, prefix); err != nil {
			return err
		}
	}
	return os.Symlink(u.bin, filepath.Join(prefix, "bin"))
}

func aptCommand(ctx context.Context) (argv []string, ok bool) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return nil, false
	}
	argv = []string{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300"}
	if os.Geteuid() == 0 {
		return argv, true
	}
	return append([]string{"sudo", "-n"}, argv...), run(ctx, "sudo", "-n", "true") == nil
}
