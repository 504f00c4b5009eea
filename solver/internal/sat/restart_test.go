package sat

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Giving up the assumptions of each core must end in the answer that a call with none gives.
func TestCallsAfterAConflictStayRight(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		relaxed, plain := New(func() bool { return false }), New(func() bool { return false })
		var vars, assumptions []Lit
		for range 8 {
			vars = append(vars, relaxed.Var())
			plain.Var()
			assumptions = append(assumptions, vars[len(vars)-1])
		}
		for range 24 {
			clause := make([]Lit, 2+random.IntN(2))
			for i := range clause {
				clause[i] = vars[random.IntN(len(vars))] ^ Lit(random.IntN(2))
			}
			relaxed.Add(clause...)
			plain.Add(clause...)
		}
		plain.Start()
		want := plain.Run(1 << 30)
		for {
			relaxed.Start(assumptions...)
			got := relaxed.Run(1 << 30)
			if got == Satisfiable || len(relaxed.Core()) == 0 {
				require.Equal(t, want, got, "seed %d", seed)
				break
			}
			dropped := relaxed.Core()[0]
			assumptions = slices.DeleteFunc(assumptions, func(l Lit) bool { return l == dropped })
		}
	}
}
