package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Prover asks for ever cheaper plans of the whole problem, one level of the cost
// at a time, until there is none.
type Prover struct {
	p       *spec.Problem
	stop    func() bool
	whole   *scope
	encoder *encoder // made at the first step

	rank spec.Rank
	options
	e      *encoding // whose call is under way, or nil
	total  *sat.Total
	limit  int64 // on the rank, in the call under way
	budget budget
	// tooLarge is the cost at which the encoding last was.
	tooLarge *spec.Cost
}

// NewProver returns a Prover, which must be closed, or nil if the problem has more
// than largest pairs of a VM and a node.
func NewProver(p *spec.Problem, largest int, stop func() bool) *Prover {
	if len(p.VMs) > 16*largest {
		return nil
	}
	s := whole(p)
	if s.size(p) > largest {
		return nil
	}
	return &Prover{p: p, stop: stop, whole: s, rank: -1}
}

// Close ends the work under way.
func (x *Prover) Close() {
	x.budget.close()
	x.e = nil
}

// Step works about that much on one rank of the best plan's cost, whose earlier
// ranks must be optimal. It returns the best plan then, and whether that rank is
// optimal too. Realize turns a candidate into a valid solution, or into nil.
func (x *Prover) Step(work int, best *spec.Solution, rank spec.Rank, realize func(*spec.Solution) *spec.Solution) (_ *spec.Solution, optimal bool) {
	if rank != x.rank {
		x.Close()
		x.rank, x.tooLarge = rank, nil
		x.stopOvers = best.Cost[spec.StopOvers] > 0
		x.timed, x.horizon = x.stopOvers, firstHorizon(best)
	}
	x.budget.grant(work)
	for x.budget.left() > 0 && !x.stop() {
		if x.e == nil {
			if x.tooLarge != nil && *x.tooLarge == best.Cost {
				break
			}
			x.start(best)
			continue
		}
		switch x.e.f.Run(x.budget.left()) {
		case sat.Unsatisfiable:
			truncated := x.e.truncated
			x.Close()
			if !truncated {
				return best, true
			}
			x.horizon *= 3
		case sat.Satisfiable:
			found := realize(x.e.decode())
			if found != nil && found.Cost.Less(&best.Cost) {
				best = found
			}
			x.goOn(best)
		case sat.Unknown:
		}
	}
	return best, false
}

func (x *Prover) start(best *spec.Solution) {
	if x.encoder == nil {
		x.encoder = newEncoder(x.p)
	}
	o := &x.p.Objective
	if x.limitEnds = o.Ends <= x.rank; x.limitEnds {
		x.maxEnds, x.horizon = best.Cost[o.Ends]-o.Base[o.Ends], spec.Never
	}
	x.e = x.encoder.open(x.budget.newFormula(x.stop), x.whole, x.options)
	x.e.encodeRules()
	for rank := spec.StopOvers; rank <= x.rank && !x.e.f.Void(); rank++ {
		limit := best.Cost[rank] - o.Base[rank]
		x.total = x.e.total(rank, limit)
		x.total.Limit(limit)
	}
	if x.e.f.Void() {
		x.Close()
		x.tooLarge = &best.Cost
		return
	}
	x.ask(best)
}

// goOn follows a candidate up. One that was not as cheap as its encoding said has
// waits, which only a timed encoding sees.
func (x *Prover) goOn(best *spec.Solution) {
	switch {
	case best.Cost[x.rank] <= x.limit:
		x.ask(best)
	case !x.timed:
		x.Close()
		x.timed = true
	default:
		x.Close()
		x.tooLarge = &best.Cost
	}
}

// ask starts the call for a plan cheaper than best.
func (x *Prover) ask(best *spec.Solution) {
	x.limit = best.Cost[x.rank] - 1
	x.total.Limit(x.limit - x.p.Objective.Base[x.rank])
	x.e.f.Start()
}
