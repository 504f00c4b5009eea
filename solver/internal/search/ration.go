package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// ration spends too few moves on the VMs whose leaving takes most off what the loads cost.
func (s *Search) ration() {
	for moved := true; moved; {
		moved = false
		for _, n := range s.p.AllNodes {
			if s.a.PaysForLoad(n) {
				for _, v := range s.a.Guests(n) {
					s.pending = append(s.pending, rankedVM{v, s.saving(v)})
				}
			}
		}
		sortRanked(s.pending)
		// A move lowers what its node's other VMs would save. The pass ends where one of those comes first.
		for bar := 0.0; len(s.pending) > 0 && s.pending[len(s.pending)-1].key > bar && !s.stop(); {
			ranked := s.pending[len(s.pending)-1].key
			v := s.popPending()
			if saving := s.saving(v); saving < ranked {
				bar = max(bar, saving)
			} else if at, found := s.relief(v); found {
				s.a.Commit(eval.Move(v, at))
				s.a.Keep()
				moved = true
			}
		}
		s.pending = s.pending[:0]
	}
}

func (s *Search) saving(v spec.VM) float64 {
	return -s.a.Price(s.a.ProbeNode(s.a.Host(v), spec.NoVM, v))
}
