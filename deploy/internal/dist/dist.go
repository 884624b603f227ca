// Package dist makes the files of a release: archives of the programs, the chart, a krew manifest and checksums.
package dist

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/deploy/internal/build"
)

// Options say what to make.
type Options struct {
	build.Release
	Platforms []build.Platform
	Dir       string
	// URL is where the files will be published, if that is known.
	URL string
	// Registry, if set, is the chart's default for image.registry.
	Registry string
}

// Files holds contents by their names.
type Files map[string][]byte

// Make writes the files. It writes none unless all could be made.
func Make(ctx context.Context, o Options, report io.Writer) error {
	files, err := Build(ctx, o)
	if err != nil {
		return err
	}
	return files.Write(o.Dir, report)
}

// Build makes all but the checksums.
func Build(ctx context.Context, o Options) (Files, error) {
	files := Files{}
	var plugins []plugin
	for _, platform := range o.Platforms {
		name, content, err := o.archive(ctx, build.CLI, platform, build.CLI)
		if err != nil {
			return nil, err
		}
		files[name] = content
		plugins = append(plugins, plugin{platform, name, sha256.Sum256(content)})
		if platform.OS != "linux" {
			continue
		}
		if name, content, err = o.archive(ctx, "nodefence", platform, build.Controller, build.Executor, build.Agents, build.Keeper); err != nil {
			return nil, err
		}
		files[name] = content
	}
	files["nodefence.yaml"] = o.krewManifest(plugins) // krew wants the plugin's name
	var err error
	files[o.ChartFile()], err = o.chart(ctx)
	return files, err
}

// Write adds the checksums, and writes everything into a folder.
func (files Files) Write(dir string, report io.Writer) error {
	files["SHA256SUMS"] = checksums(files)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o644); err != nil {
			return err
		}
		fmt.Fprintln(report, filepath.Join(dir, name))
	}
	return nil
}

func (o Options) archive(ctx context.Context, prefix string, platform build.Platform, programs ...string) (name string, content []byte, err error) {
	files, err := o.Programs(ctx, "", platform, programs...)
	if err != nil {
		return "", nil, err
	}
	if files["LICENSE"], err = o.License(); err != nil {
		return "", nil, err
	}
	pack, suffix := files.TarGz, ".tar.gz"
	if platform.OS == "windows" {
		pack, suffix = files.Zip, ".zip"
	}
	content, err = pack()
	return strings.Join([]string{prefix, o.Version, platform.OS, platform.Arch}, "_") + suffix, content, err
}

func (o Options) bareVersion() string { return strings.TrimPrefix(o.Version, "v") }

func checksums(files Files) (list []byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = fmt.Appendf(list, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	return list
}
