package exact

import (
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Trouble is where a search is stuck.
type Trouble struct {
	// Base is a placement. A VM that must go somewhere may have no task in it.
	Base *spec.Solution
	// Placed tells that Base breaks no term, but that some of its tasks are Unscheduled.
	Placed bool
	// VMs and Nodes are some that are involved in broken terms, and possibly none.
	VMs   []spec.VM
	Nodes []spec.Node
}

// Finder looks for any plan, or for the proof that there is none. It takes one
// fault of a base at a time, frees a neighbourhood of it and holds the rest by
// assumptions. An unsatisfiable core says what to free next, up to the whole problem.
type Finder struct {
	p         *spec.Problem
	stopOvers bool
	rng       *rand.Rand
	stop      func() bool
	encoder   *encoder // made at the first step
	budget    budget

	faults *faults // those left in the base; nil if there is no base
	repair *repair // of one of them, or nil
	// A repair is given up for another at its deadline, repairWork after it began. That then grows.
	deadline, repairWork int
}

// firstRepairWork is some 40 ms. A third or three times as much solves about as many tight clusters.
const firstRepairWork = 1 << 20

// NewFinder returns a Finder, which must be closed.
func NewFinder(p *spec.Problem, stopOvers bool, seed uint64, stop func() bool) *Finder {
	return &Finder{p: p, stopOvers: stopOvers, rng: rand.New(rand.NewPCG(seed, 0)), stop: stop, repairWork: firstRepairWork}
}

// Close ends the work under way.
func (x *Finder) Close() {
	x.budget.close()
	x.repair = nil
}

// Step works for about that many propagations, and calls trouble whenever it needs
// a base. It returns a proof, or a candidate, or neither.
//
// A candidate has no cost. It mends some of a base's faults and breaks nothing new,
// but that base may be an earlier step's. If the base was Placed, the candidate's
// times are valid but for the tasks that are still Unscheduled.
func (x *Finder) Step(work int, trouble func() Trouble) (*spec.Solution, *spec.Refutation) {
	if x.encoder == nil {
		x.encoder = newEncoder(x.p)
	}
	x.budget.grant(work)
	var candidate *spec.Solution
	for fresh := false; x.budget.left() > 0 && !x.stop(); {
		if x.faults == nil {
			if candidate != nil {
				break
			}
			x.faults, fresh = newFaults(x.encoder, trouble(), x.rng, &x.budget), true
		}
		if x.repair == nil {
			switch fault, status := x.faults.next(x.stop); {
			case status == sat.Satisfiable:
				x.faults = nil
				return x.encoder.base.snapshot(), nil
			case status == sat.Unsatisfiable && len(fault) == 0:
				return nil, &spec.Refutation{Subject: spec.NoOwner}
			case status == sat.Unsatisfiable:
				x.begin(fault)
			}
			continue
		}
		mended, refutation := x.advance()
		if refutation != nil {
			return nil, refutation
		}
		if mended != nil {
			candidate = mended
			// The search has gone on since an earlier step, and may know a better placement.
			if !fresh && !x.faults.timed {
				x.faults = nil
			}
		}
	}
	return candidate, nil
}

// advance works on the repair under way. If that succeeds, its solution becomes the base.
func (x *Finder) advance() (*spec.Solution, *spec.Refutation) {
	r := x.repair
	status := r.run(min(x.budget.left(), x.deadline-x.budget.spent()))
	switch {
	case status == sat.Unsatisfiable && r.conclusive():
		x.Close()
		return nil, &spec.Refutation{Subject: spec.NoOwner, VMs: slices.Sorted(slices.Values(r.vms))}
	case status == sat.Unsatisfiable:
		x.widen()
	case r.best != nil && (status == sat.Satisfiable || x.overdue()):
		x.Close()
		x.encoder.base.load(r.best)
		return r.best, nil
	case x.overdue():
		x.giveUp()
	}
	return nil, nil
}

func (x *Finder) overdue() bool { return x.budget.spent() >= x.deadline }

// giveUp drops the repair and its base.
func (x *Finder) giveUp() {
	if x.overdue() {
		x.repairWork += x.repairWork / 2
	}
	x.Close()
	x.faults = nil
}
