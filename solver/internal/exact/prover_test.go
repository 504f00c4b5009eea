package exact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// prove returns the best plan, starting from any.
func (d *driver) prove(best *spec.Solution) *spec.Solution {
	x := NewProver(d.p, 4000, never)
	defer x.Close()
	for rank := spec.Wishes; rank <= d.p.Objective.Last; rank++ {
		if rank == spec.Wishes && !d.p.Objective.HasWishes {
			continue
		}
		var optimal bool
		best, optimal = x.Step(100_000_000, best, rank, d.realize)
		require.True(d.t, optimal)
	}
	return best
}

// serialized has two VMs of 2 s and 3 s leave a node, one at a time.
func serialized(t require.TestingT) (*driver, *spec.Solution) {
	c := emptyCluster(3, 8)
	long, short := c.run(0, 3, 2), c.run(0, 2, 2)
	c.run(1, 4, 2)
	c.add(constraint.Ban(long, c.nodes[0]), constraint.Ban(short, c.nodes[0]), constraint.Serialize(long, short))
	d := newDriver(t, c.Instance)
	slow := &spec.Solution{Truth: []bool{true}, Tasks: []spec.Task{
		{Actor: spec.ActorOf(0), From: 0, To: 1, Way: spec.Way{Length: 3}},
		{Actor: spec.ActorOf(1), From: 0, To: 2, Way: spec.Way{Length: 2}, Start: 3},
	}}
	slow.Cost = d.cost(slow)
	return d, slow
}

func TestAProofCountsTheWaits(t *testing.T) {
	d, slow := serialized(t)
	best := d.prove(slow)
	d.verify(best)
	assert.Equal(t, int64(2+5), best.Cost[spec.FirstObjective])
}

func BenchmarkTinyProof(b *testing.B) {
	d, slow := serialized(b)
	best := d.prove(slow)
	b.ReportAllocs()
	for b.Loop() {
		d.prove(best)
	}
}
