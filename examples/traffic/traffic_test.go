package main

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

func TestTheSampleRuns(t *testing.T) { assert.NotPanics(t, main) }

func TestAgainstBruteForce(t *testing.T) {
	fields := func(f *json.Fields, o *MinimizeTraffic) {
		f.Value("flows", &o.Flows)
		f.NodeGroups("racks", &o.Racks)
	}
	solvertest.Kit{
		Plugin: plugin.Objective("minimizeTraffic", fields, injectTraffic),
		Generate: func(t *rapid.T, inst *constraint.Instance) {
			var racks [2][]model.Node
			for n := range inst.Model.Nodes() {
				rack := rapid.IntRange(0, 1).Draw(t, "rack")
				racks[rack] = append(racks[rack], n)
			}
			o := MinimizeTraffic{Racks: model.GroupsOf(model.SetOf(racks[0]...), model.SetOf(racks[1]...))}
			for range 3 {
				o.Flows = append(o.Flows, problem.Pair{A: solvertest.VM(t, inst.Model), B: solvertest.VM(t, inst.Model), Weight: rapid.Int64Range(1, 5).Draw(t, "weight")})
			}
			inst.Objective = o
		},
		Instances: 30,
	}.Run(t)
}

func TestItBeatsThePlainAnnealerAtLikeEffort(t *testing.T) {
	inst := sample(30, 2)
	result, err := solve(inst, solver.Optimize(), solver.StepLimit(30))
	require.NoError(t, err)
	const batches = 2000
	progress := func(batch int) float64 { return float64(batch) / batches }
	assert.Less(t, result.Cost[0], anneal(inst, anywhere, progress))
	assert.InEpsilon(t, anneal(inst, nearPartner, progress), result.Cost[0], 0.05)
}

// BenchmarkTraffic gives each solver two seconds on 7,000 VMs.
func BenchmarkTraffic(b *testing.B) {
	const budget = 2 * time.Second
	inst := sample(500, 1)
	b.Run("reseat", func(b *testing.B) {
		for b.Loop() {
			result, err := solve(inst, solver.OptimizeFor(budget))
			require.NoError(b, err)
			b.ReportMetric(float64(result.Cost[0]), "traffic")
		}
	})
	for name, draw := range map[string]target{"plain annealer": anywhere, "guided annealer": nearPartner} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				began := time.Now()
				traffic := anneal(inst, draw, func(int) float64 { return float64(time.Since(began)) / float64(budget) })
				b.ReportMetric(float64(traffic), "traffic")
			}
		})
	}
}

// A target draws one of so many nodes for a VM, given the host of a VM that it talks to.
type target func(rng *rand.Rand, nodes, partnerHost int) int

func anywhere(rng *rand.Rand, nodes, _ int) int { return rng.IntN(nodes) }

func nearPartner(rng *rand.Rand, nodes, partnerHost int) int {
	if rng.IntN(2) == 0 {
		return partnerHost
	}
	return min(partnerHost/rackSize*rackSize+rng.IntN(rackSize), nodes-1)
}

// anneal is what one would write by hand: shifts and swaps, with no care for whether the
// moves can be carried out. It asks for its progress before each batch of trials, and
// returns the traffic at the end.
func anneal(inst constraint.Instance, draw target, progress func(batch int) float64) int64 {
	const hottest, coldest = 150, 5
	type partner struct{ vm, weight int }
	m, rng := inst.Model, rand.New(rand.NewPCG(1, 1))
	cpu, _ := view.FindResource(m, "cpu")
	host, size, partners := make([]int, m.VMCount()), make([]int, m.VMCount()), make([][]partner, m.VMCount())
	guests, load := make([][]int, m.NodeCount()), make([]int, m.NodeCount())
	place := func(v, n int) { host[v], guests[n], load[n] = n, append(guests[n], v), load[n]+size[v] }
	remove := func(v int) {
		list := guests[host[v]]
		for i := range list {
			if list[i] == v {
				list[i] = list[len(list)-1]
			}
		}
		guests[host[v]], load[host[v]] = list[:len(list)-1], load[host[v]]-size[v]
	}
	for vm, at := range m.VMs() {
		size[vm] = int(cpu.Consumption(vm))
		place(int(vm), int(at.Host))
	}
	for _, flow := range inst.Objective.(MinimizeTraffic).Flows {
		partners[flow.A] = append(partners[flow.A], partner{int(flow.B), int(flow.Weight)})
		partners[flow.B] = append(partners[flow.B], partner{int(flow.A), int(flow.Weight)})
	}
	traffic := func(v int) (sum int) {
		for _, p := range partners[v] {
			if host[p.vm] != host[v] {
				sum += p.weight * int(distance(host[v]/rackSize, host[p.vm]/rackSize))
			}
		}
		return sum
	}
	for batch := 0; progress(batch) < 1; batch++ {
		temperature := hottest * math.Pow(float64(coldest)/hottest, progress(batch))
		for range 1000 {
			v := rng.IntN(len(host))
			from, to := host[v], draw(rng, len(load), host[partners[v][rng.IntN(len(partners[v]))].vm])
			other, otherSize := v, 0
			if len(guests[to]) > 0 && rng.IntN(2) == 0 {
				other = guests[to][rng.IntN(len(guests[to]))]
				otherSize = size[other]
			}
			if to == from || load[to]+size[v]-otherSize > nodeCores || load[from]-size[v]+otherSize > nodeCores {
				continue
			}
			both := func() int {
				if other == v {
					return traffic(v)
				}
				return traffic(v) + traffic(other)
			}
			before := both()
			host[other], host[v] = from, to
			added := both() - before
			host[other], host[v] = to, from
			if float64(added) <= temperature*rng.ExpFloat64() {
				remove(v)
				if other != v {
					remove(other)
					place(other, from)
				}
				place(v, to)
			}
		}
	}
	var total int64
	for v := range host {
		total += int64(traffic(v))
	}
	return total / 2
}
