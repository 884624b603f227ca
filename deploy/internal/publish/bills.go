package publish

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/nodefence/nodefence/deploy/internal/dist"
	"github.com/nodefence/nodefence/deploy/internal/images"
	"github.com/nodefence/nodefence/deploy/packaging/command"
	"github.com/nodefence/nodefence/internal/tools"
)

// billsOfMaterials has Syft read each archive of programs, and each image for each architecture.
func billsOfMaterials(ctx context.Context, version string, built []images.Image, files dist.Files) (dist.Files, error) {
	syft, err := tools.Path(ctx, "syft")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bills")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	sources, err := saveImages(dir, built)
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".zip") {
			sources[name] = "file"
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				return nil, err
			}
		}
	}
	bills := dist.Files{}
	for name, kind := range sources {
		scan := exec.CommandContext(ctx, syft, "scan", "--from", kind, name, "--source-name", name, "--source-version", version, "--output", "spdx-json")
		scan.Dir, scan.Env = dir, append(os.Environ(), "SYFT_CHECK_FOR_APP_UPDATE=false")
		if bills[name+".spdx.json"], err = command.Output(scan); err != nil {
			return nil, err
		}
	}
	return bills, nil
}

// saveImages returns Syft's word for the kind of each file that it wrote.
func saveImages(dir string, built []images.Image) (map[string]string, error) {
	sources := map[string]string{}
	for _, b := range built {
		manifest, err := b.Index.IndexManifest()
		if err != nil {
			return nil, err
		}
		for _, entry := range manifest.Manifests {
			image, err := b.Index.Image(entry.Digest)
			if err != nil {
				return nil, err
			}
			name := strings.Join([]string{path.Base(b.Tag.RepositoryStr()), b.Tag.TagStr(), entry.Platform.OS, entry.Platform.Architecture}, "_") + ".image"
			if err := tarball.WriteToFile(filepath.Join(dir, name), b.Tag, image); err != nil {
				return nil, err
			}
			sources[name] = "docker-archive"
		}
	}
	return sources, nil
}
