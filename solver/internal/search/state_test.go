package search

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func never() bool { return false }

// naiveConflicts counts from the hosts alone what State keeps up to date.
func naiveConflicts(s *State, term int32) (conflicts int64) {
	a := &s.p.Aparts[term]
	seen := map[spec.Zone][]int32{}
	for v, host := range s.host {
		class, counts := s.p.ClassOf(spec.VM(v), term)
		if zone := a.Zones.Zone(host); counts && zone != spec.NoZone {
			others := int32(0)
			for _, other := range seen[zone] {
				if other != class {
					others++
				}
			}
			conflicts += int64(max(0, others-a.Max+1))
			seen[zone] = append(seen[zone], class)
		}
	}
	return conflicts
}

func TestTheIncrementalStateIsThatOfItsPlacement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, _ := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 20).Draw(t, "nodes"), rapid.IntRange(0, 2).Draw(t, "wild"))
		built, err := build.Problem(t.Context(), inst, build.Options{})
		require.NoError(t, err)
		p := built.Spec
		b, refutation := bound.Compute(p, false)
		if refutation != nil {
			t.Skip("nothing to search")
		}
		s := New(p, b, 1, 0)
		s.Construct(never)
		if first := s.First(30_000, p.StopOvers, never); first != nil {
			s.Improve(first, &spec.Cost{}, 30_000, 0.3, never)
		}

		fresh := New(p, b, 2, 0)
		fresh.adopt(s.Attempt())
		assert.Equal(t, fresh.host, s.host)
		assert.Equal(t, fresh.cost, s.cost)
		assert.Equal(t, fresh.truth, s.truth)
		assert.Equal(t, fresh.room, s.room)
		assert.Equal(t, fresh.spare, s.spare)
		assert.Equal(t, fresh.traffic, s.traffic)
		assert.Equal(t, fresh.harm, s.harm)
		assert.ElementsMatch(t, fresh.broken.list, s.broken.list)
		for i := range p.Aparts {
			assert.Equal(t, naiveConflicts(s, int32(i)), s.conflicts[i], "apart %d", i)
		}
	})
}
