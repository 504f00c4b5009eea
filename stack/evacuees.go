package stack

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// mostRivals is how many evacuees may compete for the room in caching racks
// before it is shared out by first fit: the best share takes longer to find than it is worth.
const mostRivals = 32

// solveAlone looks for an evacuation in which no other instance moves.
func (c *Cloud) solveAlone(ctx context.Context, e evacuation) (*solver.Result, error) {
	m, rooms := c.leftovers(e)
	wishes, shares := c.cacheHits(e, c.cachingMachines(e, m), rooms)
	if len(wishes) > mostRivals {
		result, err := solveBriefly(ctx, goal{model: m, rules: append(e.rules(), shares...)}.plain())
		if !foundNoPlan(err) {
			return result, err
		}
	}
	return solveBriefly(ctx, goal{model: m, rules: append(e.rules(), wishes...)}.plain())
}

// leftovers returns a model of the evacuees, their machines and the room on each
// other machine that could take one, with its capacities.
func (c *Cloud) leftovers(e evacuation) (*model.Model, *model.Table[model.Node, amounts]) {
	m := model.New()
	var resources [resourceCount]*view.Resource
	for i, name := range resourceNames() {
		resources[i] = view.NewResource(name, 0, 0)
		m.Attach(resources[i])
	}
	var sizes []amounts
	for _, vm := range e.evacuees {
		m.SetRunning(vm, c.model.Host(vm))
		size := c.size(vm)
		for i, r := range resources {
			r.SetConsumption(vm, size[i])
		}
		if !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	var rooms model.Table[model.Node, amounts]
	for n := range c.model.Nodes() {
		room := c.capacity(n)
		if !e.machines.Contains(n) {
			room = c.free(n)
			if !slices.ContainsFunc(sizes, func(size amounts) bool { return lackOf(size, room) == 0 }) {
				continue
			}
		}
		m.SetOnline(n, true)
		rooms.Set(n, room)
		for i, r := range resources {
			r.SetCapacity(n, room[i])
		}
	}
	return m, &rooms
}

// cacheHits states the preference for cached images in two ways. The wishes are
// those that could each be granted; many cannot, since creates fill the caching
// racks first. The shares bind evacuees to what first fit gives them there, smallest first.
func (c *Cloud) cacheHits(e evacuation, caching map[string]model.NodeSet, rooms *model.Table[model.Node, amounts]) (wishes, shares []constraint.Constraint) {
	type kind struct {
		image string
		size  amounts
	}
	evacuees := slices.Clone(e.evacuees)
	slices.SortStableFunc(evacuees, func(a, b model.VM) int {
		x, y := c.size(a), c.size(b)
		return slices.Compare(x[:], y[:])
	})
	left := rooms.Clone()
	untried := map[kind][]model.Node{}
	hopeful := map[kind]bool{}
	for _, vm := range evacuees {
		k := kind{c.attribute(vm, imageAttribute), c.size(vm)}
		machines, known := untried[k]
		if !known {
			machines = caching[k.image].Elements()
			hopeful[k] = len(fromFirstFit(machines, rooms, k.size)) > 0
		}
		if hopeful[k] {
			wishes = wishFor(wishes, vm, caching[k.image])
		}
		if untried[k] = fromFirstFit(machines, &left, k.size); len(untried[k]) > 0 {
			host := untried[k][0]
			left.Set(host, left.At(host).minus(k.size))
			shares = append(shares, constraint.Fence(vm, host))
		}
	}
	return wishes, shares
}

// fromFirstFit drops the machines before the first that has room for size.
func fromFirstFit(machines []model.Node, rooms *model.Table[model.Node, amounts], size amounts) []model.Node {
	for len(machines) > 0 && lackOf(size, rooms.At(machines[0])) != 0 {
		machines = machines[1:]
	}
	return machines
}
