// Package publish makes a whole release, and pushes the parts that belong in a registry.
package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodefence/nodefence/deploy/internal/dist"
	"github.com/nodefence/nodefence/deploy/internal/images"
	"github.com/nodefence/nodefence/deploy/packaging/command"
)

// Make pushes nothing unless everything could be made, and pushes the chart after the images that it names.
// The files go into a folder named for the version, which then holds nothing else.
func Make(ctx context.Context, forImages images.Options, forDist dist.Options, report io.Writer) error {
	registry := strings.TrimSuffix(forImages.Registry, "/")
	if registry == "" {
		return errors.New("a release needs a REGISTRY to push to; make images dist builds without one")
	}
	if u, err := url.Parse(forDist.URL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("DIST_URL %q must be the https:// address at which the files will be published, for krew to find them", forDist.URL)
	}
	built, err := images.Build(ctx, forImages, report)
	if err != nil {
		return err
	}
	forDist.Registry = registry
	files, err := dist.Build(ctx, forDist)
	if err != nil {
		return err
	}
	bills, err := billsOfMaterials(ctx, forDist.Version, built, files)
	if err != nil {
		return err
	}
	maps.Copy(files, bills)
	for _, image := range built {
		files["images.txt"] = fmt.Appendln(files["images.txt"], image.Pinned)
	}
	dir := filepath.Join(forDist.Dir, forDist.Version)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := files.Write(dir, report); err != nil {
		return err
	}
	if err := images.Push(ctx, forImages, built); err != nil {
		return err
	}
	charts := "oci://" + registry + "/charts"
	if _, err := command.Helm(ctx, "push", filepath.Join(dir, forDist.ChartFile()), charts, fmt.Sprint("--plain-http=", onLoopback(registry))); err != nil {
		return fmt.Errorf("%w\nthe images are pushed, but not the chart: log in with docker login or helm registry login, and run this again", err)
	}
	fmt.Fprintf(report, "pushed the images and %s/nodefence; publish the files of %s at %s\n", charts, dir, forDist.URL)
	return nil
}

func onLoopback(registry string) bool {
	host, _, _ := strings.Cut(registry, "/")
	host = (&url.URL{Host: host}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
