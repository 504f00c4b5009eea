package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/reseat-go/reseat/model"
)

// freeHeap is the memory below which collecting garbage costs a command more than it saves.
const freeHeap = 96 << 20

// delayGarbageCollection has the collector wait until the process has taken
// freeHeap, for as long as its defaults would run it sooner.
func delayGarbageCollection() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(freeHeap)
		restoreOnceLarge(debug.SetGCPercent(-1))
	}
}

// restoreOnceLarge runs again after each collection, until it has restored the defaults.
func restoreOnceLarge(gcPercent int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() < freeHeap/2 {
		runtime.AddCleanup(new(*int), restoreOnceLarge, gcPercent)
		return
	}
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(math.MaxInt64)
}

// recycleAfterReading frees what it took to read a large model. The solver then
// reuses that memory, which is quicker than new pages from the system, and does
// not have the collector run beside it.
func recycleAfterReading(m *model.Model) {
	const large = 4000
	if m.VMCount() >= large {
		runtime.GC()
	}
}
