package dist

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/nodefence/nodefence/deploy/internal/build"
)

const (
	krewHead = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: nodefence
spec:
  version: v%s
  shortDescription: Check, explain and steer node fencing
  description: |
    Lints fence configs, tests power devices, says why a node is or is not
    being fenced, and requests, confirms or cancels fences.
  caveats: Most commands need the nodefence controller in the cluster.
  platforms:
`
	krewPlatform = `  - selector:
      matchLabels: {os: %s, arch: %q}
    uri: %q
    sha256: "%x"
    bin: %s
`
)

// A plugin is an archive of the CLI.
type plugin struct {
	build.Platform
	file string
	sum  [sha256.Size]byte
}

// krewManifest gives bare file names if there is no URL, which is enough for krew install --archive.
func (o Options) krewManifest(plugins []plugin) []byte {
	manifest := fmt.Appendf(nil, krewHead, o.bareVersion())
	for _, p := range plugins {
		uri := p.file
		if o.URL != "" {
			uri = strings.TrimSuffix(o.URL, "/") + "/" + p.file
		}
		manifest = fmt.Appendf(manifest, krewPlatform, p.OS, p.Arch, uri, p.sum, p.FileName(build.CLI))
	}
	return manifest
}
