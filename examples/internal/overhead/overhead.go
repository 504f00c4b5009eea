// Package overhead measures what an example's plugin adds to the time of a large solve.
package overhead

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver"
)

// Measure solves 5,000 nodes and 30,000 VMs, of which some are drained and some
// grow, in turn without and with what add puts in. It reports the median time of
// each, and their ratio.
func Measure(b *testing.B, p plugin.Plugin, add func(*constraint.Instance)) {
	kind, err := generate.Find("drain-grow")
	require.NoError(b, err)
	plain, err := kind.Instance(kind.Defaults)
	require.NoError(b, err)
	extended := plain
	extended.Model, extended.Constraints = plain.Model.Clone(), slices.Clone(plain.Constraints)
	add(&extended)

	var times [2][]time.Duration
	var actions [2]int
	for b.Loop() {
		for i, inst := range []constraint.Instance{plain, extended} {
			began := time.Now()
			result, err := solver.Solve(b.Context(), inst, solver.With(p.Bindings...))
			require.NoError(b, err)
			times[i], actions[i] = append(times[i], time.Since(began)), len(result.Plan.Actions)
		}
	}
	without, with := median(times[0]), median(times[1])
	b.ReportMetric(without, "ms-without")
	b.ReportMetric(with, "ms-with")
	b.ReportMetric(with/without, "ratio")
	b.ReportMetric(float64(actions[1]-actions[0]), "more-actions")
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Millisecond)
}
