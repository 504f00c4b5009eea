package solver_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func solve(t *testing.T, inst constraint.Instance) *solver.Result {
	t.Helper()
	result, err := solver.Solve(t.Context(), inst)
	require.NoError(t, err)
	return result
}

// loadsAfter returns the share of each node's memory that is in use once a plan has run.
func (s *site) loadsAfter(t *testing.T, p *plan.Plan) (loads []float64) {
	t.Helper()
	timeline, err := plan.NewTimeline(p)
	require.NoError(t, err)
	for _, n := range s.n[1:] {
		loads = append(loads, float64(timeline.Load("mem", n).Final())/float64(s.mem.Capacity(n)))
	}
	return loads
}

// evacuations has the ways to make the VMs of n1 go elsewhere.
func evacuations() map[string]func(*site) constraint.Instance {
	each := func(s *site, rule func(model.VM) constraint.Constraint) (rules []constraint.Constraint) {
		for _, vm := range s.VMsOn(s.n[1]) {
			rules = append(rules, rule(vm))
		}
		return rules
	}
	return map[string]func(*site) constraint.Instance{
		"offline": func(s *site) constraint.Instance { return s.with(constraint.Offline(s.n[1])) },
		"drain":   func(s *site) constraint.Instance { return s.with(constraint.Drain(s.n[1])) },
		"wish":    func(s *site) constraint.Instance { return s.with(constraint.Soft(1, constraint.Drain(s.n[1]))) },
		"failure": func(s *site) constraint.Instance { return s.with().Fail(s.n[1]) },
		"two at a time": func(s *site) constraint.Instance {
			return s.with(constraint.Drain(s.n[1]), constraint.ConcurrentMigrations(2, constraint.NoLimit))
		},
		"bans": func(s *site) constraint.Instance {
			return s.with(each(s, func(vm model.VM) constraint.Constraint { return constraint.Ban(vm, s.n[1]) })...)
		},
	}
}

func TestEveryObjectiveButConsolidationSpreadsWhatItMoves(t *testing.T) {
	objectives := []constraint.Objective{
		constraint.MinimizeMTTR{}, constraint.MinimizeMigrations{}, constraint.MinimizeMoves{},
		constraint.Balance{Resources: []string{"mem"}, Tolerance: 1},
		constraint.InOrder(constraint.Wishes{}, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{}),
	}
	for name, evacuate := range evacuations() {
		for _, objective := range objectives {
			t.Run(name+"/"+objective.Describe(model.New()), func(t *testing.T) {
				s := newSite(100, 100, 100, 100, 100)
				for range 8 {
					s.vm("", 1, 10)
				}
				for host := 2; host <= 5; host++ {
					s.vm("", host, 20)
				}
				inst := evacuate(s)
				inst.Objective = objective
				assert.Equal(t, []float64{0, 0.4, 0.4, 0.4, 0.4}, s.loadsAfter(t, solve(t, inst).Plan))
			})
		}
	}
}

func TestConsolidationStillFillsNodes(t *testing.T) {
	s := newSite(100, 100, 100)
	for host := range 6 {
		s.vm("", 1+host/2, 10)
	}
	inst := s.with()
	inst.Objective = constraint.MinimizeOnlineNodes{}
	assert.ElementsMatch(t, []float64{0, 0, 0.6}, s.loadsAfter(t, solve(t, inst).Plan))
}

func TestVMsSpreadByCountWhereNothingHasASize(t *testing.T) {
	m := model.New()
	nodes := []model.Node{m.AddNode(), m.AddNode(), m.AddNode(), m.AddNode()}
	for range 9 {
		m.AddRunningVM(nodes[0])
	}
	after, err := solve(t, constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Offline(nodes[0])}}).Plan.Result()
	require.NoError(t, err)
	for _, n := range nodes[1:] {
		assert.Len(t, after.VMsOn(n), 3)
	}
}

// mixedSite has nodes of three sizes, each filled to about one of the shares.
func mixedSite(seed uint64, nodes int, fills ...float64) *site {
	rng := rand.New(rand.NewPCG(seed, 0))
	capacities := make([]int64, nodes)
	for i := range capacities {
		capacities[i] = []int64{256, 384, 512}[rng.IntN(3)]
	}
	s := newSite(capacities...)
	for i, capacity := range capacities {
		room := int64(fills[i%len(fills)] * float64(capacity))
		for range 40 {
			if size := []int64{2, 4, 4, 8, 8, 16, 32, 64}[rng.IntN(8)]; size <= room {
				s.vm("", i+1, size)
				room -= size
			}
		}
	}
	return s
}

// greedyPeak puts the VMs of n1, the largest first, each where it leaves the least load.
func (s *site) greedyPeak(t *testing.T) (peak float64) {
	t.Helper()
	loads := s.loadsAfter(t, &plan.Plan{Origin: s.Model})
	vms := slices.Clone(s.VMsOn(s.n[1]))
	slices.SortFunc(vms, func(a, b model.VM) int { return cmp.Compare(s.mem.Consumption(b), s.mem.Consumption(a)) })
	for _, vm := range vms {
		with := func(i int) float64 {
			return loads[i] + float64(s.mem.Consumption(vm))/float64(s.mem.Capacity(s.n[i+1]))
		}
		best := 1
		for i := 2; i < len(loads); i++ {
			if with(i) < with(best) {
				best = i
			}
		}
		loads[best] = with(best)
		peak = max(peak, loads[best])
	}
	return peak
}

func TestReceiversEndAsCoolAsAGreedyRuleLeavesThem(t *testing.T) {
	for name, evacuate := range evacuations() {
		for _, nodes := range []int{6, 40, 400} {
			for _, fills := range [][]float64{{0.9, 0.2, 0.5, 0.7}, {0.7, 0.97, 0.95, 0.98, 0.6}} {
				t.Run(fmt.Sprint(name, nodes, fills), func(t *testing.T) {
					s := mixedSite(uint64(nodes), max(nodes, 3*len(fills)), fills...)
					p := solve(t, evacuate(s)).Plan
					loads, peak := s.loadsAfter(t, p), 0.0
					for _, host := range solver.HostsAfter(p) {
						peak = max(peak, loads[host])
					}
					assert.LessOrEqual(t, peak, s.greedyPeak(t)+0.02)
				})
			}
		}
	}
}
