package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// drawAssignment returns the start of a problem that has every kind of term and cost.
func drawAssignment(t *rapid.T) *Assignment {
	seed := rapid.Uint64().Draw(t, "seed")
	inst, _ := planted.Instance(seed, rapid.IntRange(3, 20).Draw(t, "nodes"), rapid.IntRange(0, 6).Draw(t, "wild"))
	var options build.Options
	if rapid.Bool().Draw(t, "vocabulary") {
		inst.Objective = vocabulary{seed: seed}
		options.Bindings = append(options.Bindings, inject.Objective(injectVocabulary))
	}
	built, err := build.Problem(t.Context(), inst, options)
	require.NoError(t, err)
	return New(built.Spec, built.Spec.NewWays(), rand.New(rand.NewPCG(seed, 0)), OneVM/2)
}

// anyChange returns a random change that the assignment can take, be it ever so bad.
func anyChange(a *Assignment) Change {
	for range 1000 {
		v, n := spec.VM(a.rng.IntN(len(a.p.VMs))), spec.Node(a.rng.IntN(len(a.p.Nodes)))
		via, atom, t := spec.Node(a.rng.IntN(len(a.p.Nodes))), a.rng.IntN(len(a.p.Atoms)), &a.p.VMs[v]
		way, err := a.ways.Quickest(v, n)
		switch choice := a.rng.IntN(10); {
		case choice == 0 && a.p.Nodes[n].Free():
			return Flip(a.Idle(n))
		case choice == 1 && a.p.Atoms[atom].Kind == spec.Choice:
			return Flip(a.Choice(int32(atom)))
		case !t.Runs() || !a.p.Nodes[n].MayBeOn || !a.p.Nodes[via].MayBeOn || n == t.Home() && !a.p.Allows(v, n):
		case choice == 2:
			return Move(v, Nowhere())
		case n == t.Home():
			return Move(v, a.Home(v))
		case choice == 3 && t.Keeps() && via != n && via != t.Source:
			return Move(v, Spot{n, via, spec.Way{Length: 2 * int(t.Duration)}})
		case err == nil:
			return Move(v, Direct(n, way))
		}
	}
	return Move(0, a.Spot(0))
}

// measured returns the same placement with evaluators that have measured it from
// scratch, and have never been asked for a delta.
func measured(a *Assignment) *Assignment {
	fresh := newStart(a.p, a.ways, a.rng, a.least)
	for i := range a.p.VMs {
		v := spec.VM(i)
		if fresh.host[v] != spec.NoNode {
			fresh.detach(v, fresh.Spot(v))
		}
		if a.host[v] != spec.NoNode {
			fresh.attach(v, a.Spot(v))
		}
	}
	fresh.idleOn, fresh.truth = slices.Clone(a.idleOn), slices.Clone(a.truth)
	fresh.measure()
	return fresh
}

func violations(a *Assignment) (list []Violation) {
	for t := range a.terms {
		list = append(list, a.Violation(Term(t)))
	}
	return list
}

func requireSame(t *rapid.T, want, got *Assignment) {
	require.Equal(t, want.Cost(), got.Cost())
	require.Equal(t, violations(want), violations(got))
	require.ElementsMatch(t, want.Violated(), got.Violated())
	require.Equal(t, want.Truth(), got.Truth())
	require.ElementsMatch(t, want.Switched(), got.Switched())
	require.InDelta(t, want.Penalised(), got.Penalised(), 1e-6*(1+math.Abs(want.Penalised())))
	require.Equal(t, want.spare, got.spare)
	require.Equal(t, want.traffic, got.traffic)
}

func TestADeltaIsWhatApplyingAndMeasuringGive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignment(t)
		for range 30 {
			c := anyChange(a)
			if c.VM == spec.NoVM || c.Spot.Node == spec.NoNode || c.Spot.Via != spec.NoNode {
				a.Commit(c)
				requireSame(t, measured(a), a)
				continue
			}
			a.Unplace(c.VM)
			before := measured(a)
			d := a.Probe(c.VM, c.Spot.Node)
			a.timeDelta(c.VM, c.Spot, d)
			before.book(d, 1)
			a.Commit(c)
			after := measured(a)
			require.Equal(t, after.Cost(), before.Cost())
			require.Equal(t, violations(after), violations(before))
			requireSame(t, after, a)
		}
	})
}

func TestRollbackRestoresEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignment(t)
		start := measured(a)
		for range 50 {
			a.Commit(anyChange(a))
		}
		a.Rollback(0)
		requireSame(t, start, a)
		assert.Equal(t, start.host, a.host)
	})
}

func TestAdoptReachesThePlacementOfItsTasks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignment(t)
		other := New(a.p, a.ways, a.rng, a.least)
		for range 50 {
			other.Commit(anyChange(other))
			c := anyChange(a)
			if c.VM == spec.NoVM || c.Spot.Node != spec.NoNode && c.Spot.Via == spec.NoNode && a.p.Allows(c.VM, c.Spot.Node) {
				a.Commit(c)
			}
		}
		other.Adopt(&spec.Solution{Tasks: a.AppendTasks(nil), Truth: a.Truth()})
		assert.Equal(t, a.host, other.host)
		requireSame(t, a, other)
	})
}

// A term that names the wrong VMs is never mended, however long the search goes on.
func TestTheCandidatesOfATermIncludeOneThatHelps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignment(t)
		for range 100 {
			a.Commit(anyChange(a))
		}
		var c Candidates
		for _, term := range slices.Clone(a.Violated()) {
			helps := func(v spec.VM) bool {
				defer a.Rollback(a.Mark())
				before := a.Violation(term)
				a.Unplace(v)
				return a.Violation(term) < before
			}
			// They are a sample, so one call may miss.
			var named []spec.VM
			for range 50 {
				a.CandidatesOf(term, &c)
				named = append(named, c.VMs...)
			}
			var helpers []spec.VM
			for v := range a.p.VMs {
				if a.Movable(spec.VM(v)) && helps(spec.VM(v)) {
					helpers = append(helpers, spec.VM(v))
				}
			}
			if len(helpers) > 0 && len(c.Nodes) == 0 {
				assert.True(t, slices.ContainsFunc(named, helps), "%T: %v would help, and its candidates are %v", a.kindOf(term).termEvaluator, helpers, named)
			}
		}
	})
}
