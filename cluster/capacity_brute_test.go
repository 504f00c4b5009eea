package cluster_test

import (
	"errors"
	"flag"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

// toy is a tiny cluster in plain numbers, which a brute force can search whole. It shares no code with reseat.
type toy struct {
	capacities, sizes []int
	start             hosts
	// spread keeps VMs 0 and 1 apart, and banned keeps VM 2 off node 0.
	spread, banned bool
	// cordoned is a set of nodes, and pinned one of VMs.
	cordoned, pinned int
	faulty           bool
}

// hosts has the node of each VM, or -1.
type hosts []int

var toys = flag.Int("toys", 60, "how many tiny clusters each job is held against brute force on")

// eachToy runs a test on each of a fixed series of toys, and of as many with faults. The test may draw more from between.
func eachToy(t *testing.T, test func(t *testing.T, y toy, between func(low, high int) int)) {
	for seed := range 2 * *toys {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		between := func(low, high int) int { return low + r.IntN(high-low+1) }
		y := toy{spread: r.IntN(2) == 0, banned: r.IntN(2) == 0}
		for range between(3, 4) {
			y.capacities = append(y.capacities, between(6, 11))
		}
		for range between(3, 6) {
			vm := len(y.sizes)
			y.sizes, y.start = append(y.sizes, between(1, 6)), append(y.start, -1)
			if takers := slices.DeleteFunc(y.nodes(), func(n int) bool { return !y.admits(y.start, y.start, vm, n) }); len(takers) > 0 {
				y.start[vm] = takers[r.IntN(len(takers))]
			} else {
				y.sizes, y.start = y.sizes[:vm], y.start[:vm]
			}
		}
		for faults := 1 + r.IntN(2); seed >= *toys && faults > 0; faults-- {
			y.spoil(r)
		}
		y.spread, y.banned = y.spread && len(y.sizes) > 1, y.banned && len(y.sizes) > 2
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Logf("%+v", y)
			test(t, y, between)
		})
	}
}

// spoil adds a fault.
func (y *toy) spoil(r *rand.Rand) {
	vm, n := r.IntN(len(y.sizes)), r.IntN(len(y.capacities))
	y.faulty = true
	switch host := y.start[vm]; r.IntN(5) {
	case 0:
		y.capacities[host] = max(1, y.capacities[host]-y.free(y.start, host)-1)
	case 1:
		y.cordoned |= 1 << n
	case 2:
		y.pinned |= 1 << vm
	case 3:
		y.spread, y.start[0] = true, y.start[min(1, len(y.start)-1)]
	case 4:
		y.banned, y.start[min(2, len(y.start)-1)] = true, 0
	}
}

func (y toy) nodes() (nodes []int) {
	for n := range y.capacities {
		nodes = append(nodes, n)
	}
	return nodes
}

func (y toy) all() int { return 1<<len(y.capacities) - 1 }

func (y toy) cluster() *cluster.Cluster {
	c := &cluster.Cluster{}
	for n, capacity := range y.capacities {
		c.Nodes = append(c.Nodes, cluster.Node{Name: fmt.Sprint("n", n), Capacity: cluster.Size{CPU: 64, Mem: int64(capacity) << 30}})
		if y.cordoned>>n&1 == 1 {
			c.Nodes[n].State = cluster.Cordoned
		}
	}
	for vm, size := range y.sizes {
		c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprint("v", vm), Node: fmt.Sprint("n", y.start[vm]), Size: cluster.Size{CPU: 1, Mem: int64(size) << 30}})
		c.VMs[vm].Pinned = y.pinned>>vm&1 == 1
	}
	if y.spread {
		c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Spread, VMs: cluster.Selection{"v0", "v1"}})
	}
	if y.banned {
		c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Ban, VMs: cluster.Selection{"v2"}, Nodes: cluster.Selection{"n0"}})
	}
	return c
}

func numberIn(name string) int { return int(name[1] - '0') }

func (y toy) free(at hosts, n int) int {
	free := y.capacities[n]
	for vm, host := range at {
		if host == n {
			free -= y.sizes[vm]
		}
	}
	return free
}

// admits reports whether a VM may start on a node, and leave no rule further from holding than it was at first.
func (y toy) admits(first, at hosts, vm, n int) bool {
	meets := y.spread && vm < 2 && len(at) > 1 && at[1-vm] == n && first[0] != first[1]
	return at[vm] != n && y.cordoned>>n&1 == 0 && y.free(at, n) >= y.sizes[vm] && !meets && (!y.banned || vm != 2 || n != 0)
}

// takes is like admits, for a migration. None goes to a node that was overloaded at first.
func (y toy) takes(first, at hosts, vm, n int) bool {
	return y.pinned>>vm&1 == 0 && y.free(first, n) >= 0 && y.admits(first, at, vm, n)
}

// reachable returns every placement that moving each VM at most once leads to, with nothing arriving on the closed nodes.
func (y toy) reachable(from hosts, closed int) []hosts {
	found, seen := []hosts{from}, map[string]bool{}
	for i := 0; i < len(found); i++ {
		for vm, host := range found[i] {
			for n := range y.capacities {
				if host != from[vm] || closed>>n&1 == 1 || !y.takes(from, found[i], vm, n) {
					continue
				}
				next := slices.Clone(found[i])
				if next[vm] = n; !seen[fmt.Sprint(next)] {
					seen[fmt.Sprint(next)], found = true, append(found, next)
				}
			}
		}
	}
	return found
}

func (at hosts) movesFrom(start hosts) (moves int) {
	for vm := range at {
		if at[vm] != start[vm] {
			moves++
		}
	}
	return moves
}

func (at hosts) used() (nodes int) {
	for _, n := range at {
		nodes |= 1 << n
	}
	return nodes
}

// survives reports whether the VMs of a node can start on the others that are on.
func (y toy) survives(first hosts, on, lost int) bool {
	var restart func(at hosts) bool
	restart = func(at hosts) bool {
		vm := y.stranded(at, lost)
		return vm < 0 || slices.ContainsFunc(y.nodes(), func(n int) bool {
			next := slices.Clone(at)
			next[vm] = n
			return on>>n&1 == 1 && y.admits(first, at, vm, n) && restart(next)
		})
	}
	return restart(first)
}

// stranded returns a VM on a lost node that does not die with it, or -1.
func (y toy) stranded(at hosts, lost int) int {
	for vm, host := range at {
		if host == lost && y.pinned>>vm&1 == 0 {
			return vm
		}
	}
	return -1
}

// survived returns the nodes whose loss is.
func (y toy) survived(at hosts, on int) (nodes int) {
	for n := range y.capacities {
		if y.survives(at, on, n) {
			nodes |= 1 << n
		}
	}
	return nodes
}

// play carries migrations out, and fails the test if one arrives where it may not.
func (y toy) play(t *testing.T, from hosts, actions []cluster.Action) hosts {
	at := slices.Clone(from)
	for _, a := range actions {
		if a.Action == cluster.Migrate {
			require.Equal(t, numberIn(a.From), at[numberIn(a.VM)], a)
			require.True(t, y.takes(from, at, numberIn(a.VM), numberIn(a.To)), a)
			require.NotEmpty(t, a.Why)
			at[numberIn(a.VM)] = numberIn(a.To)
		}
	}
	return at
}

func requireImpossible(t *testing.T, err error) {
	refusal, refused := errors.AsType[*cluster.Refusal](err)
	require.True(t, refused && refusal.Proved(), "%v", err)
}

func TestFailoverAgainstBruteForce(t *testing.T) {
	eachToy(t, func(t *testing.T, y toy, _ func(int, int) int) {
		report, err := cluster.Failover(t.Context(), y.cluster(), cluster.FailoverJob{}, cluster.Options{})
		require.NoError(t, err)
		require.Len(t, report.Domains, len(y.capacities))
		for n, d := range report.Domains {
			require.Equal(t, new(y.survives(y.start, y.all(), n)), d.Survives, d)
			var restarts []cluster.Action
			for vm, host := range d.Restarts {
				restarts = append(restarts, cluster.Action{Action: cluster.Migrate, VM: vm, From: d.Name, To: host, Why: "it restarts"})
			}
			require.Equal(t, *d.Survives, y.stranded(y.play(t, y.start, restarts), n) < 0)
		}

		fewest := -1
		for _, at := range y.reachable(y.start, 0) {
			if moves := at.movesFrom(y.start); y.survived(at, y.all()) == y.all() && (fewest < 0 || moves < fewest) {
				fewest = moves
			}
		}
		fixed, err := cluster.FixFailover(t.Context(), y.cluster(), cluster.FailoverJob{}, cluster.Options{})
		if fewest < 0 {
			requireImpossible(t, err)
			return
		}
		require.NoError(t, err)
		require.Len(t, fixed.Actions, fewest)
		require.Equal(t, y.all(), y.survived(y.play(t, y.start, fixed.Actions), y.all()))
	})
}

func TestConsolidateAgainstBruteForce(t *testing.T) {
	eachToy(t, func(t *testing.T, y toy, between func(int, int) int) {
		job := cluster.ConsolidateJob{NoFailover: between(0, 1) == 0}
		safe := y.survived(y.start, y.all())
		if job.NoFailover {
			safe = 0
		}
		best := []int{len(y.capacities), 0}
		for _, at := range y.reachable(y.start, 0) {
			for on := range y.all() {
				cost := []int{bits.OnesCount(uint(on)), at.movesFrom(y.start)}
				if at.used()&^on == 0 && y.cordoned&^on == 0 && slices.Compare(cost, best) < 0 && safe&^y.survived(at, on) == 0 {
					best = cost
				}
			}
		}
		made, err := cluster.Consolidate(t.Context(), y.cluster(), job, cluster.Options{})
		require.NoError(t, err)
		at, on := y.play(t, y.start, made.Actions), y.all()
		for _, a := range made.Actions {
			if a.Action == cluster.Shutdown {
				on &^= 1 << numberIn(a.Node)
			}
		}
		require.Zero(t, at.used()&^on)
		require.Zero(t, safe&^y.survived(at, on))
		require.Equal(t, []int{best[0], best[0]}, []int{made.On, bits.OnesCount(uint(on))})
		require.InDelta(t, best[1], at.movesFrom(y.start), 1, "without Optimize, only the nodes are proved the fewest")
		require.LessOrEqual(t, made.Bound, made.On)
	})
}

func TestADrainUnderAFailoverRuleAgainstBruteForce(t *testing.T) {
	eachToy(t, func(t *testing.T, y toy, between func(int, int) int) {
		c, drained := y.cluster(), between(0, len(y.capacities)-1)
		c.Rules = append(c.Rules, clusterOf(t, quiet+"rules: [{failover: node}]").Rules...)
		safe, on := y.survived(y.start, y.all()), y.all()&^(1<<drained)
		keeps := func(at hosts) bool { return at.used()&^on == 0 && safe&^y.survived(at, on) == 0 }
		made, err := cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{c.Nodes[drained].Name}}, cluster.Options{})
		if !slices.ContainsFunc(y.reachable(y.start, 1<<drained), keeps) {
			requireImpossible(t, err)
			return
		}
		require.NoError(t, err)
		require.True(t, keeps(y.play(t, y.start, made.Actions)))
	})
}

// with returns the toy once it has new VMs of a size, or false if they do not fit.
func (y toy) with(at hosts, size int, counts []int) (_ toy, fits bool) {
	y.sizes, y.start = slices.Clone(y.sizes), slices.Clone(at)
	for n, count := range counts {
		y.sizes, y.start = append(y.sizes, slices.Repeat([]int{size}, count)...), append(y.start, slices.Repeat([]int{n}, count)...)
	}
	return y, !slices.ContainsFunc(y.nodes(), func(n int) bool { return counts[n] > 0 && (y.free(y.start, n) < 0 || y.cordoned>>n&1 == 1) })
}

func (y toy) mostWithFailover(at hosts, size int, counts []int) (most int) {
	filled, fits := y.with(at, size, counts)
	if !fits || filled.survived(filled.start, y.all()) != y.all() {
		return -1
	}
	for n := range counts {
		more := slices.Clone(counts)
		if more[n]++; !slices.ContainsFunc(counts[n+1:], func(count int) bool { return count > 0 }) {
			most = max(most, 1+y.mostWithFailover(at, size, more))
		}
	}
	return most
}

func TestFitAgainstBruteForce(t *testing.T) {
	eachToy(t, func(t *testing.T, y toy, between func(int, int) int) {
		size, budget := between(4, 7), between(0, 3)
		most := 0
		for _, at := range y.reachable(y.start, 0) {
			count := 0
			for n := range y.capacities {
				if y.cordoned>>n&1 == 0 {
					count += max(0, y.free(at, n)) / size
				}
			}
			if at.movesFrom(y.start) <= budget {
				most = max(most, count)
			}
		}
		job := cluster.FitJob{VM: cluster.Size{CPU: 1, Mem: int64(size) << 30}}
		fit, err := cluster.Fit(t.Context(), y.cluster(), job, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(budget))}})
		require.NoError(t, err)
		require.Equal(t, most, fit.Count)
		require.GreaterOrEqual(t, fit.Bound, most)
		require.LessOrEqual(t, len(fit.Actions), budget)

		at := y.play(t, y.start, fit.Actions)
		fill := func(f cluster.Filling) toy {
			counts := make([]int, len(y.capacities))
			for node, count := range f.Placements {
				counts[numberIn(node)] = count
			}
			filled, fits := y.with(at, size, counts)
			require.True(t, fits, f)
			require.Len(t, filled.sizes, len(y.sizes)+f.Count)
			return filled
		}
		fill(fit.Filling)
		require.Equal(t, max(0, y.mostWithFailover(at, size, make([]int, len(y.capacities)))), fit.WithFailover.Count)
		if safe := fill(fit.WithFailover); fit.WithFailover.Count > 0 {
			require.Equal(t, y.all(), safe.survived(safe.start, y.all()))
		}
	})
}

// fewestWaves searches every order of every division, and every placement in between. It returns 0 if there is no roll.
// Unless stirred, each wave must be one that could come first, so that none undoes a deadlock for another.
func (y toy) fewestWaves(most int, stirred bool) int {
	type stage struct {
		at   hosts
		done int
	}
	seen := map[string]bool{}
	for waves, stages := 1, []stage{{y.start, 0}}; len(stages) > 0; waves++ {
		var next []stage
		for _, s := range stages {
			for wave := 1; wave <= y.all(); wave++ {
				if wave&s.done != 0 || bits.OnesCount(uint(wave)) > most {
					continue
				}
				for _, at := range y.reachable(s.at, wave) {
					reached := stage{at, s.done | wave}
					if !stirred {
						reached.at = y.start
					}
					switch {
					case at.used()&wave != 0 || seen[fmt.Sprint(reached)]:
					case reached.done == y.all():
						return waves
					default:
						seen[fmt.Sprint(reached)], next = true, append(next, reached)
					}
				}
			}
		}
		stages = next
	}
	return 0
}

func TestRollAgainstBruteForce(t *testing.T) {
	eachToy(t, func(t *testing.T, y toy, between func(int, int) int) {
		most := between(1, 4)
		y.sizes, y.start = y.sizes[:min(5, len(y.sizes))], y.start[:min(5, len(y.sizes))]
		fewest, plain := y.fewestWaves(most, true), y.fewestWaves(most, false)
		roll, err := cluster.Roll(t.Context(), y.cluster(), cluster.RollJob{Parallel: most}, cluster.Options{})
		if refusal, refused := errors.AsType[*cluster.Refusal](err); refused {
			if !y.faulty || fewest > 0 { // with faults, waves that could each come first may make no roll
				require.Zero(t, plain, refusal)
			}
			require.True(t, fewest == 0 || !refusal.Proved(), refusal)
			return
		}
		require.NoError(t, err)
		at, done, waves := y.start, 0, 0
		for _, w := range roll.Waves {
			at, waves = y.play(t, at, w.Actions), waves+min(1, len(w.Nodes))
			require.LessOrEqual(t, len(w.Nodes), most)
			for _, node := range w.Nodes {
				require.Zero(t, (done|at.used())&(1<<numberIn(node)), "%s is not empty, or is maintained twice", node)
				done |= 1 << numberIn(node)
			}
		}
		require.Equal(t, y.all(), done)
		if y.faulty { // no VM goes back to where it was at fault, so the order of the waves counts, and not every order is tried
			require.LessOrEqual(t, waves, max(plain, fewest+1))
		} else {
			require.True(t, waves <= plain || plain == 0, "%d waves, and %d do", waves, plain)
		}
		require.LessOrEqual(t, roll.Bound, fewest)
		_, err = roll.Plan.Check(t.Context(), y.cluster(), nil, cluster.Options{})
		require.NoError(t, err)
	})
}
