package exact

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// faults finds what is wrong with a base, one thing at a time. A repair breaks
// nothing new, so what has once been found right is not looked at again.
type faults struct {
	*encoder
	rng    *rand.Rand
	budget *budget
	// timed tells that the faults are Unscheduled tasks. Otherwise they are broken
	// rules, and then unplaced VMs.
	timed     bool
	unchecked []int32
	unplaced  []spec.VM
}

func newFaults(c *encoder, trouble Trouble, rng *rand.Rand, b *budget) *faults {
	f := &faults{encoder: c, rng: rng, budget: b, timed: trouble.Placed}
	c.base.load(trouble.Base)
	c.base.complete()
	b.spend(1 + (len(c.p.VMs)+len(c.p.Atoms)+len(c.rules.items))/tasksPerWork)
	if f.timed {
		return f
	}
	named := &scope{variables: append(collect(trouble.VMs, ofVM), collect(trouble.Nodes, ofNode)...)}
	f.unchecked = append(shuffled(rng, c.rules.touchedBy(named, &c.base)), shuffled(rng, upTo[int32](len(c.rules.items)))...)
	f.unplaced = slices.DeleteFunc(upTo[spec.VM](len(c.p.VMs)), func(v spec.VM) bool { return !c.base.unplaced(v) })
	shuffled(rng, f.unplaced)
	return f
}

// next returns Unsatisfiable and the variables of a fault, or Satisfiable if there
// is none left, or Unknown if the budget runs out first.
func (f *faults) next(stop func() bool) (fault []variable, _ sat.Status) {
	if f.timed {
		for _, t := range f.base.Tasks {
			if t.Start == spec.Unscheduled {
				fault = append(fault, ofActor(t.Actor))
			}
		}
		f.budget.spend(len(f.base.Tasks) / tasksPerWork)
		if fault == nil {
			return nil, sat.Satisfiable
		}
		return fault, sat.Unsatisfiable
	}
	for len(f.unchecked) > 0 {
		if f.budget.left() <= 0 || stop() {
			return nil, sat.Unknown
		}
		r := f.rules.items[f.unchecked[0]]
		if fault, broken := f.check(r, stop); broken {
			return fault, sat.Unsatisfiable // it is checked again, in case the repair has not touched it
		}
		f.unchecked = f.unchecked[1:]
	}
	for ; len(f.unplaced) > 0; f.unplaced = f.unplaced[1:] {
		if v := f.unplaced[0]; f.base.unplaced(v) {
			return []variable{ofVM(v)}, sat.Unsatisfiable
		}
	}
	return nil, sat.Satisfiable
}

// check encodes a rule with nothing free, and returns the variables that it reads.
func (f *faults) check(r rule, stop func() bool) (reads []variable, broken bool) {
	if r.timed {
		return nil, false
	}
	e := f.open(f.budget.newFormula(stop), &scope{}, options{})
	defer f.budget.close()
	e.f.Spend(checkWork)
	e.enforce(r)
	e.f.Start()
	return e.reads, e.f.Run(math.MaxInt32) == sat.Unsatisfiable
}

// checkWork is what it takes to open an encoding.
const checkWork = 4

func shuffled[T any](rng *rand.Rand, items []T) []T {
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
