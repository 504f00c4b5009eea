package search

import "github.com/reseat-go/reseat/solver/internal/spec"

// affords reports whether the sums, such as a budget of moves, let all the VMs move.
func (s *State) affords(vms []spec.VM) bool {
	spent := map[int32]int64{}
	for _, v := range vms {
		for _, atom := range s.p.AtomsOf.Of(v) {
			for _, o := range s.p.Occurrences.Of(atom) {
				if s.p.Atoms[atom].Kind != spec.Moves {
					break
				}
				if spent[o.Sum] += o.Weight; s.sums[o.Sum]+spent[o.Sum] > s.p.Sums[o.Sum].Limit {
					return false
				}
			}
		}
	}
	return true
}

// ration spends the few moves that there are on those that lower the excess most.
func (s *State) ration(stop func() bool) {
	for moved := true; moved; {
		moved, s.culprits = false, s.culprits[:0]
		for _, n := range s.p.AllNodes {
			if s.excessAt(n, spec.NoVM) > 0 {
				s.listed = s.appendGuests(s.listed[:0], n)
				for _, v := range s.listed {
					s.culprits = append(s.culprits, culprit{v, s.excessOf(v)})
				}
			}
		}
		s.sortCulprits()
		// A move lowers what its node's other VMs would gain: they wait for the next pass.
		bar := 0.0
		for _, c := range s.culprits {
			if stop() || c.promise <= bar {
				break
			}
			if gain := s.excessOf(c.vm); gain < c.promise {
				bar = max(bar, gain)
			} else if at, found := s.relief(c.vm); found {
				s.apply(relocate(c.vm, at))
				moved = true
			}
		}
	}
}

// excessOf returns what v's leaving would take off the excess of its host.
func (s *State) excessOf(v spec.VM) (gain float64) {
	for _, i := range s.p.ExcessesAt.Of(s.host[v]) {
		e := &s.p.Objective.Excesses[i]
		gain -= float64(s.excessChange(e, -s.p.Dimensions[e.Dimension].After[v]))
	}
	return gain
}
