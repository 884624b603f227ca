// Package installed holds what the plain manifests put in a cluster, less the controller and the keepers,
// which a lab runs itself.
package installed

import (
	_ "embed"
	"io/fs"

	"github.com/nodefence/nodefence/crds"
)

//go:embed rights.yaml
var rights []byte

//go:embed watchdog.yaml
var watchdog []byte

// Manifests returns the CRDs, the namespace, the rights and the admission policies, in the order to apply them.
func Manifests() (all [][]byte) {
	// The pattern is fixed and the files are compiled in, so nothing can fail.
	names, _ := fs.Glob(crds.Files, "manifests/*.yaml")
	for _, name := range names {
		data, _ := crds.Files.ReadFile(name)
		all = append(all, data)
	}
	return append(all, rights)
}

// Watchdog returns what keeper.watchdog.enabled adds for keepers that stay in the lab's namespace: the bar, and their priority level.
func Watchdog() [][]byte { return [][]byte{watchdog} }
