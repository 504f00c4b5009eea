package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// moveCosts evaluates the prices of moves, by VM and destination.
type moveCosts struct {
	a     *Assignment
	costs []spec.MoveCost
}

// MoveCosts implements spec.CostVisitor.
func (b builder) MoveCosts(costs []spec.MoveCost) {
	if len(costs) == 0 {
		return
	}
	e := &moveCosts{b.Assignment, costs}
	var d Delta
	for _, v := range b.movers.list {
		e.Delta(v, b.host[v], &d)
	}
	b.book(&d, 1)
	for v := 0; v < len(b.p.VMs) && len(b.p.Nodes) > 0; v += 1 + len(b.p.VMs)/16 {
		e.Delta(spec.VM(v), spec.Node(v%len(b.p.Nodes)), d.reset())
		for rank, amount := range d.Cost {
			b.noteGradual(spec.Rank(rank), float64(amount))
		}
	}
	b.addCost(e)
}

func (e *moveCosts) Delta(v spec.VM, n spec.Node, d *Delta) {
	if t := &e.a.p.VMs[v]; t.Keeps() && n != t.Source {
		for _, c := range e.costs {
			d.Cost[c.Rank] += c.Of(v, n)
		}
	}
}

func (*moveCosts) Separable() {}

func (e *moveCosts) Sample(c *Candidates) {
	if movers := e.a.movers.list; len(movers) > 0 {
		c.addVM(movers[e.a.rng.IntN(len(movers))])
	}
}
