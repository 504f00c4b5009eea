package problem

import (
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Level is one level of the cost: the sum of the cost terms posted on it.
type Level struct {
	p    *Problem
	rank spec.Rank
}

// NewLevel adds a level to the cost, less important than those before it. An
// objective adds as many as its Cost method returns: three at most.
func (p *Problem) NewLevel() Level {
	p.unconditional("a level of the cost")
	o := &p.out.Objective
	if o.Last-spec.Wishes == spec.MaxObjectiveLevels {
		p.fail("an objective has at most %d levels", spec.MaxObjectiveLevels)
	} else {
		o.Last++
	}
	return Level{p, o.Last}
}

// Wish returns a form of the problem whose terms the plan may break, all for
// one price. Broken wishes count before the objective.
func (p *Problem) Wish(weight int64) *Problem {
	p.out.Objective.HasWishes = true
	kept := p.NewBool()
	Level{p, spec.Wishes}.Add(kept.Not().Times(weight))
	return p.When(kept)
}

// Add has the plan pay the weight of each literal that holds.
func (l Level) Add(fees ...Weighted) {
	l.p.note("cost")
	o := &l.p.out.Objective
	for _, fee := range fees {
		positive, constant := normalized(fee)
		o.Base[l.rank] += constant
		if positive.Weight > 0 {
			o.Fees = append(o.Fees, spec.Fee{Weighted: positive, Rank: l.rank})
		}
	}
}

// AddEnds has the plan pay the end time of each transition that happens.
func (l Level) AddEnds() { l.claim(&l.p.out.Objective.Ends, "end times") }

// AddMoveTimes has the plan pay the duration of each action of a move.
func (l Level) AddMoveTimes() { l.claim(&l.p.out.Objective.MoveTime, "move times") }

func (l Level) claim(rank *spec.Rank, what string) {
	l.p.note("cost")
	if *rank != 0 {
		l.p.fail("%s are counted twice", what)
	}
	*rank = l.rank
}

// AddExcess has the plan pay max(0, price×load − allowance), for a node's final
// load. The allowance is thus in the units of the cost, not of the dimension.
func (l Level) AddExcess(d *Dimension, node model.Node, price, allowance int64) {
	l.p.note("cost")
	e := spec.Excess{
		Rank: l.rank, Node: l.p.node(node), Dimension: d.index,
		Price: l.p.amount(price), Allowance: l.p.amount(allowance),
	}
	if e.Node != spec.NoNode && e.Price > 0 {
		l.p.out.Objective.Excesses = append(l.p.out.Objective.Excesses, e)
	}
}
