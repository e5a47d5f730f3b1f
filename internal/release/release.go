// Package release names this build.
package release

import (
	"cmp"
	"runtime/debug"
)

// version is set when a release is built.
var version string

// Version returns the release's name, or "dev".
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Path == "retake" && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}
