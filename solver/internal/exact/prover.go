package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Prover asks for ever cheaper plans of the whole problem, one level of the cost
// at a time, until there is none.
type Prover struct {
	p    *spec.Problem
	stop func() bool

	rank spec.Rank
	options
	e      *encoding // whose call is under way, or nil
	total  *sat.Total
	limit  int64 // on the rank, in the call under way
	credit int
	// hopeless is the cost at which the encoding was last too large.
	hopeless *spec.Cost
}

// NewProver returns a Prover, which must be closed, or nil if the problem has more
// than largest pairs of a VM and a node.
func NewProver(p *spec.Problem, largest int, stop func() bool) *Prover {
	if len(p.VMs) > 16*largest {
		return nil
	}
	if sc := whole(p); sc.size(p) > largest {
		return nil
	}
	return &Prover{p: p, stop: stop, rank: -1}
}

// Close ends the work under way.
func (x *Prover) Close() {
	if x.e != nil {
		x.e.f.Close()
		x.e = nil
	}
}

// Step works about that much on one rank of the best plan's cost, whose earlier
// ranks must be optimal. It returns the best plan then, and whether that rank is
// optimal too. Realize turns a candidate into a valid solution, or into nil.
func (x *Prover) Step(work int, best *spec.Solution, rank spec.Rank, realize func(*spec.Solution) *spec.Solution) (_ *spec.Solution, optimal bool) {
	if rank != x.rank {
		x.Close()
		x.rank, x.hopeless = rank, nil
		x.stopOvers = best.Cost[spec.StopOvers] > 0
		x.timed, x.horizon = x.stopOvers, firstHorizon(best)
	}
	for x.credit += work; x.credit > 0 && !x.stop(); {
		if x.e == nil && !x.start(best) {
			x.credit = min(x.credit, 0)
			break
		}
		var status sat.Status
		switch status, x.credit = x.e.f.Run(max(0, x.credit)); status {
		case sat.Unsatisfiable:
			truncated := x.e.truncated
			if x.Close(); !truncated {
				return best, true
			}
			x.horizon *= 3
		case sat.Satisfiable:
			x.credit -= x.e.f.Size() / 8 // gini checks each model against every clause
			found := realize(x.e.decode())
			if found != nil && found.Cost.Less(&best.Cost) {
				best = found
			}
			if best.Cost[rank] <= x.limit {
				x.ask(best)
			} else if x.Close(); !x.timed {
				x.timed = true // waits matter here
			} else {
				x.hopeless = &best.Cost
			}
		case sat.Unknown:
		}
	}
	return best, false
}

func (x *Prover) start(best *spec.Solution) bool {
	if x.hopeless != nil && *x.hopeless == best.Cost {
		return false
	}
	o := &x.p.Objective
	if x.endsBudget = -1; o.Ends <= x.rank {
		x.endsBudget, x.horizon = best.Cost[o.Ends]-o.Base[o.Ends], spec.Never
	}
	e := encode(x.p, whole(x.p), x.options, x.stop)
	for rank := spec.StopOvers; rank <= x.rank && !e.f.Void(); rank++ {
		limit := best.Cost[rank] - o.Base[rank]
		x.total = e.cost(rank, limit)
		x.total.Limit(limit)
	}
	if x.credit -= clauseWork * e.f.Size(); e.f.Void() {
		x.hopeless = &best.Cost
		return false
	}
	x.e = e
	x.ask(best)
	return true
}

// ask starts the call for a plan cheaper than best.
func (x *Prover) ask(best *spec.Solution) {
	x.limit = best.Cost[x.rank] - 1
	x.total.Limit(x.limit - x.p.Objective.Base[x.rank])
	x.e.f.Start()
}
