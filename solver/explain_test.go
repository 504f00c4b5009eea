package solver_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/problem"
)

func TestExplanations(t *testing.T) {
	for name, test := range map[string]struct {
		build    func() constraint.Instance
		indexes  []int
		deadlock bool
		text     string
	}{
		"no short argument": {
			build: func() constraint.Instance {
				s := newSite(8, 8)
				return s.with(constraint.Root(s.vm("a", 1, 6)), constraint.Online(s.n[1]), constraint.Offline(s.n[2]), constraint.Lonely(s.vm("b", 2, 1)), constraint.Running(s.vm("c", 0, 2)))
			},
			indexes: []int{2, 3},
			text:    "offline(n2) and lonely(b) cannot hold together; no final placement exists",
		},
		"room that no VM can fill": {
			build: func() constraint.Instance {
				s := newSite(slices.Repeat([]int64{21}, 50)...)
				for i := range 500 {
					s.vm("", 1+i%50, 2)
				}
				return s.with(constraint.Running(s.vm("last", 0, 2)))
			},
			indexes: []int{0},
			text:    "the VMs need 1002 of mem; the nodes have only 1000 that VMs of their sizes can fill, given running(last)",
		},
		"a VM that no packing lets in": {
			build: func() constraint.Instance {
				s := newSite(slices.Repeat([]int64{10}, 40)...)
				for i := range 40 {
					s.vm("", 1+i, 6)
					s.vm("", 1+i, 1)
				}
				return s.with(constraint.Running(s.vm("last", 0, 5)))
			},
			indexes: []int{0},
			text:    "the VMs of size 5 or more need 245 of mem; the nodes have only 240 that VMs of their sizes can fill, given running(last)",
		},
		"a VM larger than any node": {
			build: func() constraint.Instance {
				s := newSite(4, 8)
				return s.with(constraint.Offline(s.n[2]), constraint.Running(s.vm("db", 0, 6)))
			},
			indexes: []int{0, 1},
			text:    "db needs 6 of mem, more than any node left to it can give, given offline(n2) and running(db)",
		},
		"a swap of full nodes": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				return s.with(constraint.Online(s.n[1]), constraint.Fence(s.vm("a", 1, 4), s.n[2]), constraint.Fence(s.vm("b", 2, 4), s.n[1]))
			},
			indexes: []int{1}, deadlock: true,
			text: "fence(a, {n2}) cannot hold within the capacities of mem (4 on 2 nodes); a placement exists, but no safe order" +
				" of actions reaches it with one move for each VM (allowing stop-overs, as --stop-overs does, may help)",
		},
		"a continuous constraint broken at the start": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				return s.with(constraint.Online(s.n[1]), constraint.Spread(s.vm("a", 1, 1), s.vm("b", 1, 1)))
			},
			indexes: []int{1},
			text:    "spread(a, b) is continuous and already broken at the start; its discrete form would repair it, and keep(…) would let it get no worse",
		},
		"what frees room is given": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				return s.with(constraint.Ready(s.vm("a", 1, 4)), constraint.Offline(s.n[2]), constraint.Preserve(s.vm("b", 2, 2), "mem", 3), constraint.Running(s.vm("c", 0, 2)))
			},
			indexes: []int{1, 2, 3},
			text:    "the VMs need 5 of mem; offline(n2) leaves 4, given preserve(b, mem, 3) and running(c)",
		},
		"what frees room can be at fault": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				return s.with(constraint.Sleeping(s.vm("a", 1, 1)), constraint.Killed(s.vm("b", 1, 1)), constraint.Offline(s.n[1]))
			},
			indexes: []int{0, 2},
			text:    "a sleeps on n1, which must then stay online, given sleeping(a) and offline(n1)",
		},
		"a boot that balance would not make is given": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				s.SetOnline(s.n[2], false)
				a := s.vm("a", 1, 1)
				inst := s.with(constraint.Ban(a, s.n[1]), constraint.Ban(a, s.n[2]), constraint.Online(s.n[2]))
				inst.Objective = constraint.Balance{Resources: []string{"mem"}}
				return inst
			},
			indexes: []int{0, 1},
			text:    "a has no node left to run on, given ban(a, {n1}) and ban(a, {n2})",
		},
		"a limit on the length": {
			build: func() constraint.Instance {
				s := newSite(4, 4)
				s.lasts(s.vm("a", 1, 1), "migrate", 3)
				inst := s.with(constraint.Offline(s.n[1]))
				inst.MaxEnd = 3
				return inst
			},
			indexes: []int{0}, deadlock: true,
			text: "n1 cannot be emptied and shut down in less than 4 s, given offline(n1); a placement exists, but no safe order of actions reaches it in time (the plan may last 3 s)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			conflict := conflictOf(t, test.build())
			assert.Equal(t, test.indexes, conflict.Indexes)
			assert.Equal(t, test.deadlock, conflict.Deadlock)
			assert.Equal(t, test.text, conflict.String())
		})
	}
}

func TestAConflictThatIsCutShortSaysWhy(t *testing.T) {
	s := newSite(4, 4, 4)
	a, b, c := s.vm("a", 1, 1), s.vm("b", 2, 1), s.vm("c", 3, 1)
	// With no node left for a, the refutation takes no step.
	inst := s.with(constraint.Online(s.n[1]), constraint.Online(s.n[3]), constraint.Offline(s.n[2]), constraint.Spread(a, b, c),
		constraint.Fence(a, s.n[2]))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for why, ctx := range map[string]context.Context{
		"the limit on steps was reached": t.Context(), "the solve was cancelled": ended, "time ran out": late,
	} {
		_, err := solver.Solve(ctx, inst, solver.StepLimit(1))
		var infeasible *solver.InfeasibleError
		require.ErrorAs(t, err, &infeasible)
		assert.False(t, infeasible.Conflict.Minimal)
		assert.Subset(t, infeasible.Conflict.Indexes, []int{2, 4})
		assert.ErrorContains(t, err, why)
	}
}

// undecidable is a constraint that no search soon settles: more pigeons than holes, as clauses.
func undecidable() scripted {
	const holes = 14
	return posting(func(p *problem.Problem) {
		var inHole [holes][]problem.Weighted
		for range holes + 1 {
			var somewhere []problem.Lit
			for h := range inHole {
				in := p.NewBool()
				somewhere, inHole[h] = append(somewhere, in), append(inHole[h], in.Times(1))
			}
			p.Require(somewhere...)
		}
		for _, pigeons := range inHole {
			p.AtMost(1, pigeons...)
		}
	})
}

func TestCountingShrinksAConflictThatIsTooHardToSearch(t *testing.T) {
	c := filled(40, 10, 5).Add(undecidable())
	for n := range model.Node(30) {
		c.Add(constraint.Offline(n))
	}
	_, err := solver.Solve(t.Context(), c.Instance, withProbes())
	var infeasible *solver.InfeasibleError
	require.ErrorAs(t, err, &infeasible)
	assert.False(t, infeasible.Conflict.Minimal)
	assert.Len(t, infeasible.Conflict.Indexes, 21)
	require.ErrorContains(t, err, "a smaller set was too hard to decide")
	assert.False(t, infeasible.Conflict.Interrupted())
}
