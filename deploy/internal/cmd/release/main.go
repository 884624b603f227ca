// Command release is behind `make images`, `make dist` and `make release`. It runs in the root of the checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/nodefence/nodefence/deploy/internal/build"
	"github.com/nodefence/nodefence/deploy/internal/dist"
	"github.com/nodefence/nodefence/deploy/internal/images"
	"github.com/nodefence/nodefence/deploy/internal/publish"
)

var (
	version        = flag.String("version", "", "the version of the programs, the images and the chart")
	imagePlatforms = flag.String("image-platforms", "", "OS/ARCH pairs for the images")
	distPlatforms  = flag.String("dist-platforms", "", "OS/ARCH pairs for the archives")
	dir            = flag.String("dir", "", "the folder to write to")
	goFlags        = flag.String("go-flags", "", "flags for go build")
	names          = flag.String("images", strings.Join(images.Names, " "), "the images to build")
	registry       = flag.String("registry", "", "where to push the images")
	url            = flag.String("url", "", "where the archives will be published")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, strings.Join(flag.Args(), " "))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, what string) error {
	release, err := build.New(".", *version, strings.Fields(*goFlags)...)
	if err != nil {
		return err
	}
	imageTargets, err := build.ParsePlatforms(*imagePlatforms)
	if err != nil {
		return err
	}
	distTargets, err := build.ParsePlatforms(*distPlatforms)
	if err != nil {
		return err
	}
	forImages := images.Options{
		Release: release, Images: build.Words(*names), Platforms: imageTargets, Dir: filepath.Join(*dir, "images"), Registry: *registry,
		ClusterLabs: images.DebianClusterLabs,
	}
	forDist := dist.Options{Release: release, Platforms: distTargets, Dir: *dir, URL: *url}
	switch what {
	case "images":
		return images.Make(ctx, forImages, os.Stdout)
	case "dist":
		return dist.Make(ctx, forDist, os.Stdout)
	case "publish":
		return publish.Make(ctx, forImages, forDist, os.Stdout)
	}
	return errors.New("usage: release [flags] images|dist|publish")
}
