package search

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// bulks makes sizes in different dimensions comparable.
type bulks struct {
	// scarcity, by dimension, is 1 on average and higher where less is left in all.
	scarcity []float64
	known    []float32 // by VM; 0 until it is needed
	// fill is the highest share of a dimension that is in use.
	fill float64
}

func newBulks(p *spec.Problem, a *eval.Assignment) bulks {
	b := bulks{scarcity: make([]float64, len(p.Dimensions)), known: make([]float32, len(p.VMs))}
	left, room := make([]float64, len(p.Dimensions)), make([]float64, len(p.Dimensions))
	for _, n := range p.AllNodes {
		for d := 0; d < len(room) && p.Nodes[n].MayBeOn; d++ {
			left[d] += float64(a.Room(n)[d])
			room[d] += float64(p.Dimensions[d].Final[n])
		}
	}
	for _, v := range a.Unplaced() {
		for d, size := range a.Sizes(v) {
			left[d] -= float64(size)
		}
	}
	var total float64
	for d := range b.scarcity {
		fill := min(0.99, (room[d]-left[d])/max(1, room[d]))
		b.scarcity[d], b.fill = 1/(1-fill), max(b.fill, fill)
		total += b.scarcity[d]
	}
	for d := range b.scarcity {
		b.scarcity[d] *= float64(len(b.scarcity)) / total
	}
	return b
}

// bulk returns the size of a VM over all dimensions, in typical VMs. The scarce ones count most.
func (s *Search) bulk(v spec.VM) float64 {
	if s.bulks.known[v] == 0 {
		s.bulks.known[v] = float32(s.measureBulk(v))
	}
	return float64(s.bulks.known[v])
}

func (s *Search) measureBulk(v spec.VM) (bulk float64) {
	perUnit := s.a.PerUnit()
	for d, size := range s.a.Sizes(v) {
		if s.uses(Scarcity) {
			bulk += eval.Times(float64(size)*perUnit[d], s.bulks.scarcity[d])
		} else {
			bulk += eval.Times(size, perUnit[d])
		}
	}
	return bulk / float64(max(1, len(perUnit)))
}

// A rankedVM is a VM and a number to sort it by.
type rankedVM struct {
	vm  spec.VM
	key float64
}

// sortRanked puts the highest key last.
func sortRanked(vms []rankedVM) {
	slices.SortFunc(vms, func(a, b rankedVM) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return int(b.vm - a.vm)
	})
}
