package engine

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/exact"
	"github.com/reseat-go/reseat/solver/internal/search"
)

// prover has the exact engine lower the first open level of the cost, or prove that it cannot.
type prover struct {
	*run
	exact *exact.Prover
}

func (p prover) Step(work int) finding {
	solution, proved := p.exact.Step(work/search.PropagationWork, p.Solution, p.openRank(), p.search.Realize)
	return finding{solution: solution, proved: proved}
}

// proving is the phase in which the prover works alone, for a few steps.
type proving struct {
	prover
	stepWork []int
}

// prove returns the phase that follows the polish.
func (r *run) prove() phase {
	if r.optimal() {
		return tidying{r}
	}
	largest, stepWork := tinySize, []int{tinyWork}
	switch {
	case r.Goal == BestPlan:
		largest, stepWork = proofSize, []int{8 * firstStep, 32 * firstStep, 128 * firstStep}
	case r.openRank() < r.p.Objective.TimeRank():
		// A plan that is not the best by its wishes or its balance invites churn: the
		// next solve would move more VMs. A small problem is worth settling for good.
		stepWork = slices.Repeat(stepWork, tinySteps)
	case len(r.Solution.Tasks) > tinyPlan:
		return tidying{r}
	}
	x := exact.NewProver(r.p, largest, r.stop)
	if x == nil {
		return r.optimize(nil)
	}
	r.closers = append(r.closers, x.Close)
	return &proving{prover{r, x}, stepWork}
}

func (g *proving) work() finding { return g.Step(g.stepWork[0]) }

func (g *proving) accept(found finding) phase {
	rank := g.openRank()
	g.adopt(found.solution, "asked the exact engine")
	if found.proved {
		g.adoptProof(rank)
	}
	g.stepWork = g.stepWork[1:]
	if g.optimal() || len(g.stepWork) == 0 {
		return g.optimize(g.prover)
	}
	return g
}
