package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
)

// freeHeap is the memory below which collecting garbage costs a command more than it saves.
const freeHeap = 96 << 20

// delayGarbageCollection holds the collector back until the process has taken
// freeHeap, and then leaves it to its defaults. Most commands end before that.
func delayGarbageCollection() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent := debug.SetGCPercent(-1)
	debug.SetMemoryLimit(freeHeap)
	runtime.AddCleanup(new(*int), func(percent int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, percent)
}
