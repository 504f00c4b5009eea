package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// The penalised cost is one number to steer by, in which a typical move costs 1.
// Plans are always compared by their cost itself, level by level.
const (
	// rankStep is how much more a typical cost counts than one of the next level.
	rankStep = 16.0
	// tieWorth is what the level that only breaks ties counts for.
	tieWorth = 0.05
)

// scale makes the levels of a cost comparable.
type scale struct {
	typical [spec.Ranks]mean    // of what evaluators charge at once
	worth   [spec.Ranks]float64 // of a unit of cost
	gradual [spec.Ranks]bool
	// pricesPlacements marks the levels that have more than fees.
	pricesPlacements [spec.Ranks]bool
	// MoveTime is the duration of a typical move.
	MoveTime float64
	// MoveWorth is what each second of a move costs, and WaitWorth each second of a wait.
	MoveWorth, WaitWorth float64
}

func (a *Assignment) measureScale() {
	o := &a.p.Objective
	a.MoveTime = a.typicalMove()
	importance := 1.0
	// Where moves are counted on a level of their own, that is what a typical move costs.
	if rank, counted := a.p.MovesRank(); counted && !a.pricesPlacements[rank] {
		for range o.Last - rank {
			importance /= rankStep
		}
	}
	tie := tieWorth * importance
	for rank := range slices.Backward(a.worth[:o.Last+1]) {
		a.worth[rank] = importance / a.Typical(spec.Rank(rank))
		importance *= rankStep
	}
	if o.Ends > o.Last {
		a.worth[o.Ends] = tie / a.MoveTime
	}
	a.WaitWorth, a.MoveWorth = a.worth[o.Ends], a.worth[o.Ends]
	if o.MoveTime != 0 {
		a.MoveWorth += a.worth[o.MoveTime]
	}
}

func (a *Assignment) typicalMove() float64 {
	var time mean
	for v := 0; v < len(a.p.VMs); v += 1 + len(a.p.VMs)/32 {
		nodes := a.p.Candidates(spec.VM(v))
		if t := &a.p.VMs[v]; t.Runs() && len(nodes) > 0 && nodes[v%len(nodes)] != t.Home() {
			if way, err := a.ways.Quickest(spec.VM(v), nodes[v%len(nodes)]); err == nil {
				time.add(float64(way.Time()))
			}
		}
	}
	return time.or(1)
}

// noteGradual tells that a single move can change a level by about so much.
func (s *scale) noteGradual(rank spec.Rank, typical float64) {
	s.typical[rank].add(typical)
	if typical > 0 {
		s.gradual[rank], s.pricesPlacements[rank] = true, true
	}
}

// Gradual reports whether single moves change a level by themselves, time aside. If
// not, it falls only in steps: as a node is emptied, or a wish is granted.
func (s *scale) Gradual(rank spec.Rank) bool { return s.gradual[rank] }

// Typical returns about what one change adds to a level of the cost.
func (s *scale) Typical(rank spec.Rank) float64 { return s.typical[rank].or(s.MoveTime) }

// Worth returns a cost as one number.
func (s *scale) Worth(cost *spec.Cost) (worth float64) {
	for rank, amount := range cost {
		if amount != 0 {
			worth += Times(amount, s.worth[rank])
		}
	}
	return worth
}

// Price returns what a change adds to the penalised cost.
func (a *Assignment) Price(d *Delta) float64 { return a.Worth(&d.Cost) + a.Penalty(d) }

// Penalised returns the cost plus the weighted violations.
func (a *Assignment) Penalised() float64 { return a.Worth(&a.cost) + a.penalty }

// mean averages the positive values that it is given.
type mean struct{ sum, count float64 }

func (m *mean) add(value float64) {
	if value > 0 {
		m.sum += Times(1, value) // the caller's product is inlined
		m.count++
	}
}

func (m *mean) or(fallback float64) float64 {
	if m.count == 0 {
		return fallback
	}
	return m.sum / m.count
}

// Times is for a product that is then added to. The conversion forbids a fused
// multiply-add, which would give other plans on some processors.
func Times[T ~int | ~int32 | ~int64 | ~float64](a T, b float64) float64 {
	return float64(float64(a) * b)
}
