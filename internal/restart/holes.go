package restart

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/internal/placement"
)

// stepsCompared is how many ways to make a hole are judged, of those on nodesTried nodes.
const stepsCompared, nodesTried = 6, 64

// steps lists cheap ways to make room for the largest VM that a domain's loss strands.
func (m *mender) steps(d int) (steps [][]change) {
	o := m.Lose(m.domains[d], Quick)
	first := slices.Index(o.Hosts, placement.Nowhere)
	if step := m.shed(d, o); step != nil {
		return [][]change{step}
	}
	m.lose(m.domains[d])
	defer m.regain()
	defer clear(m.restarting)
	m.restart(o.VMs[:first], o.Hosts[:first])
	if steps = m.holes(o.VMs[first], stepsCompared, nodesTried); len(steps) > 0 {
		return steps
	}
	m.restart(o.VMs[first:], o.Hosts[first:]) // it may be smaller VMs that take its room
	return m.holes(o.VMs[first], stepsCompared, nodesTried)
}

// restart puts on its host each of some VMs that has one.
func (m *mender) restart(vms []vm, hosts []node) {
	for i, v := range vms {
		if hosts[i] != placement.Nowhere {
			m.Put(v, hosts[i])
			m.restarting[v] = true
		}
	}
}

// holes lists up to so many ways to make room for a VM that has no host, the cheapest first.
// It tries some of the roomiest nodes, and more of them only while it has found no way.
func (m *mender) holes(v vm, wanted, nodes int) (steps [][]change) {
	tried, cheap := 0, 0
	for _, n := range m.open {
		guests := m.evictable(n)
		if !m.admitsWithout(v, n, guests) {
			continue
		}
		if step := m.hole(v, n, guests); len(step) > 0 {
			steps = append(steps, step)
			if m.cost(step) <= 1 {
				cheap++
			}
		}
		if tried++; cheap == wanted || tried >= nodes && len(steps) > 0 || tried == 4*nodesTried {
			break
		}
	}
	slices.SortStableFunc(steps, func(a, b []change) int { return cmp.Compare(m.cost(a), m.cost(b)) })
	return steps[:min(len(steps), wanted)]
}

// RoomMaker moves VMs of a placement so that a node takes another, for as long as its context lasts.
type RoomMaker struct{ mender func() *mender }

// NewRoomMaker returns one that does no work until it is first asked.
func NewRoomMaker(ctx context.Context, p *placement.Placement) RoomMaker {
	return RoomMaker{sync.OnceValue(func() *mender { return newMender(ctx, p, Means{}) })}
}

// MakeRoom implements placement.RoomMaker.
func (r RoomMaker) MakeRoom(v vm) []placement.Move {
	const fewNodes = 8 // more take twice as long, and empty no more nodes
	m := r.mender()
	if m.ctx.Err() != nil {
		return nil
	}
	m.Refresh()
	for _, step := range m.holes(v, 1, fewNodes) {
		if m.apply(step) {
			return step
		}
	}
	return nil
}

// MakeRoom puts VMs of one size that have no host on nodes, after at most so many moves of other
// VMs, those placed before them aside. It returns the moves.
func MakeRoom(ctx context.Context, p *placement.Placement, newcomers []vm, budget int) (moves []placement.Move) {
	m := newMender(ctx, p, Means{})
	fill := func(n node) {
		for ; len(newcomers) > 0 && m.Admits(newcomers[0], n); newcomers = newcomers[1:] {
			m.Move(newcomers[0], n)
			m.moved[newcomers[0]] = movesOfOne
		}
	}
	for n := range m.OpenNodes() {
		fill(n)
	}
	m.Refresh()
	// Each sweep makes the holes of up to so many moves, and notes the size of the next.
	for size := 1; size <= budget-len(moves); {
		next := math.MaxInt
		for _, n := range slices.Clone(m.open) {
			for len(newcomers) > 0 && ctx.Err() == nil && m.admitsWithout(newcomers[0], n, m.evictable(n)) {
				step := m.hole(newcomers[0], n, m.evictable(n))
				if len(step) > size {
					next = min(next, len(step))
				}
				if len(step) == 0 || len(step) > min(size, budget-len(moves)) || !m.apply(step) {
					break
				}
				if !m.Admits(newcomers[0], n) { // the step has lowered a broken rule's degree, which may not rise again
					m.undo(step)
					break
				}
				for _, c := range step {
					moves, m.moved[c.VM] = append(moves, c), movesOfOne
				}
				fill(n)
			}
		}
		size = next
	}
	return moves
}

func (m *mender) leaveOut(v vm) change { return change{VM: v, From: m.Host(v), To: placement.Nowhere} }

// shed returns the step that leaves out many small spares at once, from the roomiest nodes: a
// quarter of what is stranded. It is nil if that is only a few, which are worth choosing one by one.
func (m *mender) shed(d int, o Outcome) (step []change) {
	const share, few = 0.25, 4
	if m.Spare == nil {
		return nil
	}
	wanted := share * m.bulkOf(o.Stranded())
	for _, n := range m.open {
		for _, v := range slices.Sorted(slices.Values(m.Guests(n))) {
			if !m.Spare(v) || slices.Contains(m.domains[d], n) {
				continue
			}
			if wanted -= m.weights.Of(m.Size(v)); wanted < 0 && len(step) <= few {
				return nil
			} else if wanted < 0 {
				return step
			}
			step = append(step, m.leaveOut(v))
		}
	}
	return nil
}

func (m *mender) isSpare(v vm) bool { return m.Spare != nil && m.Spare(v) }

// evictable lists the VMs that may leave a node, other than those that restart there, the smallest first.
func (m *mender) evictable(n node) (guests []vm) {
	for _, v := range m.Guests(n) {
		movable := m.Spare == nil && m.Movable(v) && m.moved[v] < movesOfOne
		if (movable || m.isSpare(v)) && !m.restarting[v] {
			guests = append(guests, v)
		}
	}
	m.SortLargestFirst(guests, m.weights)
	slices.Reverse(guests)
	return guests
}

func (m *mender) admitsWithout(v vm, n node, guests []vm) bool {
	for _, u := range guests {
		m.Lift(u)
	}
	admits := m.Admits(v, n)
	for _, u := range guests {
		m.Put(u, n)
	}
	return admits
}

// hole returns few changes after which a node admits a VM, or nil. Each sends off the
// cheapest guest that is enough, or else the largest that can go.
func (m *mender) hole(v vm, n node, guests []vm) (step []change) {
	for !m.Admits(v, n) {
		c, found := m.lastEviction(v, n, guests)
		for ; !found && len(guests) > 0; guests = guests[:len(guests)-1] {
			c, found = m.eviction(guests[len(guests)-1], v)
		}
		if !found {
			m.putBack(step)
			return nil
		}
		m.Lift(c.VM)
		if c.To != placement.Nowhere {
			m.Put(c.VM, c.To)
		}
		step, guests = append(step, c), slices.DeleteFunc(guests, func(u vm) bool { return u == c.VM })
	}
	m.putBack(step)
	return step
}

func (m *mender) putBack(step []change) {
	for _, c := range step {
		m.LiftAll([]vm{c.VM})
		m.Put(c.VM, c.From)
	}
}

// lastEviction returns the cheapest change after which a node admits a VM.
func (m *mender) lastEviction(v vm, n node, guests []vm) (best change, found bool) {
	for _, u := range guests {
		cheaper := !found || m.cost([]change{{VM: u, From: n}}) < m.cost([]change{best})
		if !cheaper || !m.admitsWithout(v, n, []vm{u}) {
			continue
		}
		if c, possible := m.eviction(u, v); possible {
			best, found = c, true
		}
	}
	return best, found
}

// eviction finds another place for a VM that makes way for a newcomer: the tightest, so that
// no hole is spoilt.
func (m *mender) eviction(v, newcomer vm) (change, bool) {
	if m.isSpare(v) {
		return m.leaveOut(v), true
	}
	from := m.Lift(v)
	defer m.Put(v, from)
	m.Put(newcomer, from)
	defer m.Lift(newcomer)
	for _, accepts := range []func(vm, node) bool{m.Suits, m.Takes} {
		for _, n := range m.WithRoom(v, m.candidates(v), true) {
			if n != from && accepts(v, n) {
				return change{VM: v, From: from, To: n}, true
			}
		}
	}
	return change{}, false
}
