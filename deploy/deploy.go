// Package deploy holds what is installed in a cluster.
package deploy

import (
	"embed"
	"io/fs"

	"github.com/nodefence/nodefence/crds"
)

//go:embed manifests/*.yaml
var files embed.FS

// Manifests returns the CRDs, the namespace, the rights and the admission policies, in the order to apply them.
func Manifests() [][]byte {
	var out [][]byte
	for _, tree := range []embed.FS{crds.Files, files} {
		names, _ := fs.Glob(tree, "manifests/*.yaml")
		for _, name := range names {
			data, _ := tree.ReadFile(name)
			out = append(out, data)
		}
	}
	return out
}
