package stack

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

// PlanRoom plans the fewest migrations that let in an instance for which Create
// finds no machine, and its boot. If no plan exists, the error wraps ErrNotEnough.
// The search may last as long as ctx, so give that a deadline.
func (c *Cloud) PlanRoom(ctx context.Context, r Request) (*Change, error) {
	o, err := c.accept(r)
	if err != nil {
		return nil, err
	}
	allowed := c.machinesWhere(c.model, func(cache *Cache) bool { return cache.admits(o.image) })
	allowed = slices.DeleteFunc(allowed, func(n model.Node) bool { return lackOf(o.flavor.amounts(), c.capacity(n)) != 0 })
	if len(allowed) == 0 {
		return nil, fmt.Errorf("%w; it would not fit on an empty machine either", c.shortage(o))
	}
	trial := stateOf(c.model.Clone())
	vm := trial.model.AddReadyVM()
	if err := trial.describe(vm, o); err != nil {
		return nil, err
	}

	change, err := c.planBoot(ctx, trial.model, vm, o, model.SetOf(allowed...))
	if isInfeasible(err) {
		return nil, fmt.Errorf("%w; migrations cannot make room: %w", c.shortage(o), err)
	} else if err != nil {
		return nil, err
	}
	change.newcomer = o
	return change, nil
}

// planBoot first tries the machine that looks the easiest to make room on. If
// it is as easy as it looks, no plan has fewer migrations.
func (c *Cloud) planBoot(ctx context.Context, m *model.Model, vm model.VM, o order, allowed model.NodeSet) (*Change, error) {
	caching := model.SetOf(c.machinesWhere(m, func(cache *Cache) bool { return cache.has(o.image.Name) })...)
	easiest, floor := c.easiest(o.flavor.amounts(), allowed, caching)
	if floor == never {
		return nil, fmt.Errorf("%w; migrations cannot make room: instances at least as large take it up", c.shortage(o))
	}
	boot := []constraint.Constraint{constraint.Running(vm)}
	anywhere := goal{model: m, rules: boot, wishes: wishFor(nil, vm, caching)}
	fenced := allowed.Len() < m.NodeCount()
	if fenced {
		anywhere.rules = append(anywhere.rules, constraint.FenceRule{VM: vm, Nodes: allowed})
	}
	if easiest == model.NoNode {
		return c.solve(ctx, anywhere, floor)
	}

	there := goal{model: m, rules: append(slices.Clone(boot), constraint.Fence(vm, easiest))}
	switch result, err := solveBriefly(ctx, there.wishful(floor)); {
	case foundNoPlan(err):
		return c.solve(ctx, anywhere, floor)
	case err != nil:
		return nil, err
	case fenced && !caching.Contains(easiest):
		// A large instance might leave a caching rack, in as few moves, for where this one may not go.
		return anywhere.grantWishes(ctx, c.newChange(result.Plan))
	default:
		return c.newChange(result.Plan), nil
	}
}

// never is the floor where no number of migrations would do.
const never = math.MaxInt64

// easiest returns a floor on the migrations that make room for need, and an
// allowed machine on which so few might do, or NoNode.
//
// An instance at least as large as need cannot move before some machine has
// made that much room by moving smaller ones. So only those count, but on any machine.
func (s *state) easiest(need amounts, allowed, preferred model.NodeSet) (easiest model.Node, floor int64) {
	easiest, floor = model.NoNode, never
	for n := range s.model.Nodes() {
		moves, possible := s.leastEvictions(n, need)
		candidate := n
		if !allowed.Contains(n) {
			moves, candidate = moves+1, model.NoNode // a large instance must move there
		}
		breaksTie := candidate != model.NoNode && (easiest == model.NoNode || preferred.Contains(n) && !preferred.Contains(easiest))
		if possible && (moves < floor || moves == floor && breaksTie) {
			easiest, floor = candidate, moves
		}
	}
	return easiest, floor
}

// leastEvictions returns a floor on how many instances smaller than need must
// leave a machine to make room for it, and whether all of them would be enough.
func (s *state) leastEvictions(n model.Node, need amounts) (least int64, possible bool) {
	smaller := make([]amounts, 0, 32)
	for vm := range s.model.Guests(n) {
		if size := s.size(vm); lackOf(need, size) != 0 {
			smaller = append(smaller, size)
		}
	}
	for i, free := range s.free(n) {
		slices.SortFunc(smaller, func(a, b amounts) int { return cmp.Compare(b[i], a[i]) })
		evictions := 0
		for ; free < need[i]; evictions++ {
			if evictions == len(smaller) {
				return 0, false
			}
			free += smaller[evictions][i]
		}
		least = max(least, int64(evictions))
	}
	return least, true
}
