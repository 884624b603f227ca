// Package crds holds the generated CustomResourceDefinitions. The Go types are in the package v1alpha1.
package crds

import "embed"

// Files holds one YAML file per definition, under manifests/.
//
//go:embed manifests/*.yaml
var Files embed.FS
