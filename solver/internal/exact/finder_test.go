package exact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func never() bool { return false }

// decide gives the search no work to spend, so that the Finder does it all.
func decide(p *spec.Problem, b *bound.Bound, small int) (*spec.Solution, *spec.Refutation) {
	s, x := search.New(p, b, 0, 0), NewFinder(p, false, 0, never)
	defer x.Close()
	x.small = small
	s.Construct(never)
	for range 60 {
		if solution := s.First(0, false, never); solution != nil {
			return solution, nil
		}
		candidate, refutation := x.Step(100_000, s)
		if refutation != nil {
			return nil, refutation
		}
		if candidate != nil {
			if solution := s.Realize(candidate); solution != nil {
				return solution, nil
			}
		}
	}
	return nil, nil
}

func TestNeighbourhoodsGrowToTheAnswerOfTheWholeProblem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wild := rapid.IntRange(0, 2).Draw(t, "wild")
		inst, _ := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 14).Draw(t, "nodes"), wild)
		built, err := build.Problem(t.Context(), inst, build.Options{})
		require.NoError(t, err)
		b, refutation := bound.Compute(built.Spec, false)
		if refutation != nil {
			t.Skip("nothing to encode")
		}
		var found, refuted bool
		for _, small := range []int{0, largestScope} {
			solution, refutation := decide(built.Spec, b, small)
			if found, refuted = found || solution != nil, refuted || refutation != nil; solution != nil {
				p, err := built.Plan(solution)
				require.NoError(t, err)
				require.NoError(t, constraint.Verify(inst, p))
			}
		}
		assert.False(t, refuted && (found || wild == 0), "a problem that has a plan was refuted")
	})
}
