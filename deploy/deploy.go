// Package deploy holds what is installed in a cluster. The chart is the source, and the plain manifests are made from it.
package deploy

import (
	"embed"
	"io/fs"

	"github.com/nodefence/nodefence/crds"
)

//go:generate go run ./internal/cmd/manifests

//go:embed manifests/namespace.yaml manifests/rbac manifests/admission.yaml
var files embed.FS

// Manifests returns the CRDs, the namespace, the rights and the admission policies, in the order to apply them.
func Manifests() [][]byte {
	return append(
		read(crds.Files, "manifests/*.yaml"),
		read(files, "manifests/namespace.yaml", "manifests/rbac/*.yaml", "manifests/admission.yaml")...,
	)
}

// read has no errors to report: the patterns are fixed and the files are compiled in.
func read(tree embed.FS, patterns ...string) (out [][]byte) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(tree, pattern)
		for _, name := range names {
			data, _ := tree.ReadFile(name)
			out = append(out, data)
		}
	}
	return out
}
