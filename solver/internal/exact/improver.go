package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Improver looks for cheaper placements of small parts of a solution. After its
// first call, which indexes the problem, a call takes time in proportion to the
// neighbourhood and the terms that it touches, besides copying the solution. It
// serves one goroutine.
type Improver struct {
	p       *spec.Problem
	encoder *encoder // made at the first call
}

// NewImprover returns an Improver for the solutions of a problem.
func NewImprover(p *spec.Problem) *Improver { return &Improver{p: p} }

// Improve frees the VMs over the nodes and over their own sources and hosts, and
// holds the rest of a valid solution. It also frees the power of those nodes, and
// the choices that their terms are about. VMs that stop over stay as they are.
//
// The candidate, unless nil, is a valid placement that would be cheaper than base
// if no task of either waited for anything but a node to boot or to empty. It has
// no cost and no valid times. Exhausted tells that the neighbourhood has none
// cheaper by that measure. Work and spent are in propagations.
func (x *Improver) Improve(base *spec.Solution, vms []spec.VM, nodes []spec.Node, work int, stop func() bool) (candidate *spec.Solution, exhausted bool, spent int) {
	if x.encoder == nil {
		x.encoder = newEncoder(x.p)
	}
	x.encoder.base.load(base)
	d := descent{budget: budget{limit: work}}
	d.budget.spend(len(base.Tasks) / tasksPerWork)
	f := d.budget.newFormula(func() bool { return d.budget.left() < 0 || stop() })
	defer d.budget.close()
	d.encoding = x.encoder.open(f, x.neighbourhood(vms, nodes), options{})
	d.encodeRules()
	exhausted = true
	last := max(x.p.Objective.Last, x.p.Objective.Ends)
	for rank := spec.Wishes; rank <= last; rank++ {
		if d.f.Void() {
			return d.best, false, d.budget.spent()
		}
		// A level that is hard to prove must leave work for the next, which takes needless moves out.
		reserve := 0
		if rank < last {
			reserve = d.budget.left() / 3
		}
		exhausted = d.minimize(rank, reserve) && exhausted
	}
	return d.best, exhausted && !d.f.Void(), d.budget.spent()
}

// choicesPerVariable bounds the choices that a neighbourhood frees: clauses may link them all.
const choicesPerVariable = 8

func (x *Improver) neighbourhood(vms []spec.VM, nodes []spec.Node) *scope {
	s, b, rules := &scope{}, &x.encoder.base, &x.encoder.rules
	for _, v := range vms {
		if via, _ := b.route(v); via == spec.NoNode {
			s.add(ofVM(v), b)
		}
	}
	for _, n := range nodes {
		s.add(ofNode(n), b)
	}
	most := (1 + choicesPerVariable) * len(s.variables)
	for known := 0; known < len(s.variables); {
		added := &scope{variables: s.variables[known:]}
		known = len(s.variables)
		for _, i := range rules.touchedBy(added, b) {
			for _, l := range rules.subjects[i].lits {
				if x.p.Atoms[l.Atom()].Kind == spec.Choice && !rules.items[i].timed && len(s.variables) < most {
					s.add(ofAtom(x.p, l.Atom()), b)
				}
			}
		}
	}
	return s
}

// A descent is one call of Improve. The base is always its best placement.
type descent struct {
	*encoding
	budget budget
	best   *spec.Solution
}

// minimize lowers a level until no more than reserve is left of the budget, holds
// it there, and reports whether it can go no lower.
func (d *descent) minimize(rank spec.Rank, reserve int) (optimal bool) {
	best := d.price(rank)
	total := d.total(rank, best)
	for optimal = best <= total.Floor(); !optimal; {
		cheaper := d.f.Var()
		total.Limit(best-1, cheaper.Not())
		d.f.Start(cheaper)
		status := d.f.Run(d.budget.left() - reserve)
		if status != sat.Satisfiable {
			optimal = status == sat.Unsatisfiable
			break
		}
		d.best = d.decode()
		d.base.load(d.best)
		best = d.price(rank)
		optimal = best <= total.Floor()
	}
	total.Limit(best)
	return optimal
}

// price returns the scope's part of a level of the base's cost: its encoding with nothing free.
func (d *descent) price(rank spec.Rank) int64 {
	e := d.open(sat.New(func() bool { return false }), &scope{}, options{})
	price := e.f.Total(e.level(rank, d.scope), 0, 0).Floor()
	d.budget.spend(e.f.Work())
	return price
}
