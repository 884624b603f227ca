// Package images builds and pushes nodefence's container images.
package images

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/nodefence/nodefence/deploy/internal/build"
	"github.com/nodefence/nodefence/deploy/packaging/oci"
	"github.com/nodefence/nodefence/deploy/packaging/tree"
)

const (
	controller  = "controller"
	executor    = "executor"
	clusterLabs = "clusterlabs"

	// localRegistry names images that are loaded onto nodes and never pulled.
	localRegistry = "localhost"
)

// Names lists the images, which are called nodefence-NAME.
var Names = []string{controller, executor, clusterLabs}

// Options say what to build.
type Options struct {
	build.Release
	Images    []string
	Platforms []build.Platform
	// Dir receives one OCI archive per image.
	Dir string
	// Registry, if set, is pushed to, with the login that Docker's or Podman's config holds.
	Registry string
	// ClusterLabs returns the fence_* programs and what they need, for amd64.
	ClusterLabs func(context.Context) (tree.Tree, error)
}

// An Image is one name for the images of several architectures.
type Image struct {
	Tag   name.Tag
	Index v1.ImageIndex
	// Pinned is the tag with its digest.
	Pinned string
}

// Make writes the archives, then pushes. It pushes nothing unless every image could be built.
func Make(ctx context.Context, o Options, report io.Writer) error {
	built, err := Build(ctx, o, report)
	if err != nil || o.Registry == "" {
		return err
	}
	if err := Push(ctx, o, built); err != nil {
		return err
	}
	fmt.Fprintf(report, "pushed; install with --set-string image.registry=%s,image.tag=%s\n", o.Registry, o.Version)
	return nil
}

// Build writes the archives.
func Build(ctx context.Context, o Options, report io.Writer) (built []Image, err error) {
	tags, err := o.tags()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.Dir, 0o755); err != nil {
		return nil, err
	}
	a := assembler{Options: o, layers: map[string]v1.Layer{}}
	for i, image := range o.Images {
		index, err := a.index(ctx, image)
		if err != nil {
			return nil, fmt.Errorf("building the image %s: %w", image, err)
		}
		digest, err := index.Digest()
		if err != nil {
			return nil, err
		}
		path := filepath.Join(o.Dir, "nodefence-"+image+".tar")
		if err := oci.WriteArchive(path, tags[i], index); err != nil {
			return nil, err
		}
		built = append(built, Image{tags[i], index, fmt.Sprintf("%s@%s", tags[i], digest)})
		fmt.Fprintf(report, "%s  %s\n", path, built[i].Pinned)
	}
	return built, nil
}

// Push pushes what Build made.
func Push(ctx context.Context, o Options, built []Image) error {
	indexes := map[name.Reference]remote.Taggable{}
	for _, image := range built {
		indexes[image.Tag] = image.Index
	}
	if err := remote.MultiWrite(indexes, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing to %s: %w\ncheck REGISTRY, and log in with docker login or podman login; the archives are in %s", o.Registry, err, o.Dir)
	}
	return nil
}

// tags also checks the options, so that a slip shows before the minutes of compiling.
func (o Options) tags() ([]name.Tag, error) {
	registry := strings.TrimSuffix(o.Registry, "/")
	if host, _, _ := strings.Cut(registry, "/"); registry == "" {
		registry = localRegistry
	} else if strings.Contains(registry, "://") || !strings.ContainsAny(host, ".:") {
		// A bare word would be taken for an account on Docker Hub.
		return nil, fmt.Errorf("REGISTRY %q must start with a host that has a dot or a port, without https://", o.Registry)
	}
	if len(o.Images) == 0 {
		return nil, fmt.Errorf("IMAGES is empty: choose from %s", strings.Join(Names, ", "))
	}
	if slices.ContainsFunc(o.Platforms, func(p build.Platform) bool { return p.OS != "linux" }) {
		return nil, fmt.Errorf("images are for Linux: leave the other systems out of IMAGE_PLATFORMS")
	}
	var tags []name.Tag
	for _, image := range o.Images {
		if !slices.Contains(Names, image) {
			return nil, fmt.Errorf("there is no image %q: choose IMAGES from %s", image, strings.Join(Names, ", "))
		}
		if image == clusterLabs && !slices.Contains(o.Platforms, clusterLabsPlatform) {
			return nil, fmt.Errorf("the image %s is for linux/amd64 only: add that to IMAGE_PLATFORMS, or leave the image out of IMAGES", image)
		}
		tag, err := name.NewTag(registry + "/nodefence-" + image + ":" + o.Version)
		if err != nil {
			return nil, fmt.Errorf("REGISTRY %q: %w", o.Registry, err)
		}
		tags = append(tags, tag)
	}
	return tags, nil
}
