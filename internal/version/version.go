// Package version tells which build of reseat is running.
package version

import "runtime/debug"

// String returns the version that the go command gave the main module.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
