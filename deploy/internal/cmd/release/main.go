// Command release is behind `make images` and `make dist`. It runs in the root of the checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/nodefence/nodefence/deploy/internal/build"
	"github.com/nodefence/nodefence/deploy/internal/dist"
	"github.com/nodefence/nodefence/deploy/internal/images"
)

var (
	version   = flag.String("version", "", "the version of the programs, the images and the chart")
	platforms = flag.String("platforms", "", "OS/ARCH pairs")
	dir       = flag.String("dir", "", "the folder to write to")
	goFlags   = flag.String("go-flags", "", "flags for go build")
	names     = flag.String("images", strings.Join(images.Names, " "), "the images to build")
	registry  = flag.String("registry", "", "where to push the images")
	url       = flag.String("url", "", "where the archives will be published")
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
	targets, err := build.ParsePlatforms(*platforms)
	if err != nil {
		return err
	}
	switch what {
	case "images":
		return images.Make(ctx, images.Options{
			Release: release, Images: build.Words(*names), Platforms: targets, Dir: *dir, Registry: *registry, ClusterLabs: images.DebianClusterLabs,
		}, os.Stdout)
	case "dist":
		return dist.Make(ctx, dist.Options{Release: release, Platforms: targets, Dir: *dir, URL: *url}, os.Stdout)
	}
	return errors.New("usage: release [flags] images|dist")
}
