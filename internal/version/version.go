// Package version says which release of nodefence a program is.
package version

import "runtime/debug"

// version is set with -ldflags "-X github.com/nodefence/nodefence/internal/version.version=v1.2.3".
var version string

// String returns the version that the build set, else the module's, else "dev".
func String() string {
	info, _ := debug.ReadBuildInfo()
	return choose(version, info)
}

func choose(linked string, info *debug.BuildInfo) string {
	switch {
	case linked != "":
		return linked
	case info != nil && info.Main.Version != "" && info.Main.Version != "(devel)":
		return info.Main.Version
	}
	return "dev"
}
