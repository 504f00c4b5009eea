package restart

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

// Means are what may be done so that more losses are survived.
type Means struct {
	// Home is where a VM needs no move, which may be Nowhere. If it is nil, every VM is at home.
	Home func(vm) node
	// Spare, unless nil, reports whether a VM may be left out. No VM moves then.
	Spare func(vm) bool
	// Asleep lists the nodes that may be switched on if nothing else helps, the best first.
	Asleep []node
	// AllOrNothing gives up at the first domain that is not mended.
	AllOrNothing bool
}

const (
	// passes over the domains that fail. What mends one can take the room of another.
	passes = 8
	// watched domains judge a step: that many of the next to mend, and as many of the last mended.
	watched = 8
	// The judges have at most judgedVMs among them, or else the domain in hand judges alone.
	judgedVMs = 1000
	// setbacks in a row are borne, since the greedy packing of many VMs is erratic.
	setbacks = 8
	// After failuresBorne domains that no steps mend, the rest are likely no easier.
	failuresBorne = 32
	// movesOfOne keeps a VM from going back and forth.
	movesOfOne = 2
	// pruningWork is the restarts that may be sought to find needless changes. Thousands of spares would take minutes.
	pruningWork = 1 << 22
)

// A change takes a VM elsewhere or, to Nowhere, leaves it out.
type change = placement.Move

type mender struct {
	*Search
	Means
	domains    [][]node
	changes    []change
	moved      []int8 // by VM, how often
	restarting []bool // by VM, in the loss for which a hole is sought
	mended     []int  // the domains that took a step, in order
	// failures counts the searches that ended in vain, since a node was last switched on.
	failures int
}

func newMender(ctx context.Context, p *placement.Placement, means Means) *mender {
	return &mender{Search: NewSearch(ctx, p), Means: means, moved: make([]int8, len(p.VMIDs)), restarting: make([]bool, len(p.VMIDs))}
}

// Mend changes a placement, in few moves, until the loss of each domain is survived.
// It returns how many still are not. It knows none of the placement's foreign rules.
//
// A domain is mended one stranded VM at a time, by making a hole for it on another node.
// A few holes mostly serve all domains, since only one fails at a time.
func Mend(ctx context.Context, p *placement.Placement, domains [][]node, means Means) (fatal int) {
	m := newMender(ctx, p, means)
	m.domains = domains
	failing := m.failing()
	for range passes {
		before, asleep := len(m.changes), len(m.Asleep)
		for i := 0; i < len(failing) && ctx.Err() == nil; i++ {
			mended := m.mendOrWake(failing[i], failing[i:min(i+watched, len(failing))])
			if !mended && m.AllOrNothing {
				return len(failing) - i
			}
		}
		if len(m.changes) == before && len(m.Asleep) == asleep {
			break
		}
		failing = m.failing()
	}
	return m.prune(failing)
}

// shortfall is how much of a domain's VMs finds no host. It is 0 just if the loss is survived.
func (s *Search) shortfall(domain []node) float64 {
	const least = 1e-12
	o := s.Lose(domain, Quick)
	stranded := o.Stranded()
	return s.bulkOf(stranded) + float64(least*float64(len(stranded)))
}

// shortfalls has that of each domain. Those that the context leaves no time for are not 0.
func (s *Search) shortfalls(domains [][]node) []float64 {
	shortfalls := slices.Repeat([]float64{1}, len(domains))
	s.Each(domains, func(own *Search, d int) bool {
		shortfalls[d] = own.shortfall(domains[d])
		return s.ctx.Err() == nil
	})
	return shortfalls
}

// failing returns the domains that are not survived, the worst first.
func (m *mender) failing() (failing []int) {
	shortfalls := m.shortfalls(m.domains)
	for d, shortfall := range shortfalls {
		if shortfall > 0 {
			failing = append(failing, d)
		}
	}
	slices.SortStableFunc(failing, func(a, b int) int { return cmp.Compare(shortfalls[b], shortfalls[a]) })
	return failing
}

// pick returns the domains with these indexes.
func (m *mender) pick(indexes []int) [][]node {
	domains := make([][]node, len(indexes))
	for i, d := range indexes {
		domains[i] = m.domains[d]
	}
	return domains
}

func (m *mender) mendOrWake(d int, next []int) bool {
	for !m.mend(d, next) {
		if !m.wake(d) {
			return false
		}
		m.failures = 0
		clear(m.moved)
	}
	return true
}

// mend takes steps until the loss of a domain is survived. If one brings it no nearer, it takes all back.
func (m *mender) mend(d int, next []int) bool {
	least := m.shortfall(m.domains[d])
	if least == 0 || m.failures >= failuresBorne || m.Spare == nil && m.lacksRoom(d) {
		return least == 0
	}
	mark, judges := len(m.changes), m.pick(slices.Concat(next, m.mended[max(0, len(m.mended)-watched):]))
	if m.guestsOf(judges) > judgedVMs {
		judges = judges[:1]
	}
	for idle := 0; least > 0 && idle <= setbacks && m.ctx.Err() == nil; {
		step := m.bestStep(m.steps(d), judges)
		if step == nil {
			break
		}
		m.apply(step)
		for _, c := range step {
			m.changes = append(m.changes, c)
			m.moved[c.VM]++
		}
		shortfall := m.shortfall(m.domains[d])
		if idle++; shortfall < least || m.Spare != nil { // to leave spares out always helps in the end
			least, idle = shortfall, 0
		}
	}
	if least == 0 {
		m.mended = append(m.mended, d)
		return true
	}
	m.failures++
	for _, c := range m.changes[mark:] {
		m.moved[c.VM]--
	}
	m.undo(m.changes[mark:])
	m.changes = m.changes[:mark]
	return false
}

// lacksRoom reports whether the other nodes have too little free in all, which no move changes.
func (m *mender) lacksRoom(d int) bool {
	m.lose(m.domains[d])
	defer m.regain()
	for r := range m.Resources {
		var free int64
		for n := range m.OpenNodes() {
			free += max(0, m.Free(n)[r])
		}
		for _, v := range m.vms {
			free -= m.Size(v)[r]
		}
		if free < 0 {
			return true
		}
	}
	return false
}

// wake switches on the first node that brings a domain nearer, and reports whether there is one.
func (m *mender) wake(d int) bool {
	before := m.Lose(m.domains[d], Quick)
	helps := func(nodes ...node) bool {
		m.switchAll(nodes, true)
		defer m.switchAll(nodes, false)
		after := m.Lose(m.domains[d], Quick)
		return len(after.Stranded()) < len(before.Stranded()) || m.bulkOf(after.Stranded()) < m.bulkOf(before.Stranded())
	}
	if len(m.Asleep) == 0 || !helps(m.Asleep...) {
		return false
	}
	i := max(0, slices.IndexFunc(m.Asleep, func(n node) bool { return helps(n) }))
	m.switchAll(m.Asleep[i:i+1], true)
	m.Asleep = slices.Concat(m.Asleep[:i], m.Asleep[i+1:])
	return true
}

func (m *mender) switchAll(nodes []node, online bool) {
	for _, n := range nodes {
		m.SetOnline(n, online)
	}
	m.Refresh()
}

// bestStep returns the step that does most for the judges, for what it costs. It is nil if none can be made.
func (m *mender) bestStep(steps [][]change, judges [][]node) (best []change) {
	total := func() (sum float64) {
		for _, shortfall := range m.shortfalls(judges) {
			sum += shortfall
		}
		return sum
	}
	if len(steps) == 1 { // which needs no judging
		judges = nil
	}
	before, most := total(), 0.0
	for _, step := range steps {
		if !m.apply(step) {
			continue
		}
		gain := before - total()
		if gain > 0 {
			gain /= m.cost(step)
		}
		if best == nil || gain > most {
			best, most = step, gain
		}
		m.undo(step)
	}
	return best
}

// cost counts the VMs of a step. One that moves anyway is cheaper to send elsewhere.
func (m *mender) cost(step []change) (cost float64) {
	const redirected = 0.25
	for _, c := range step {
		if m.Home != nil && m.Home(c.VM) != c.From {
			cost += redirected
		} else {
			cost++
		}
	}
	return cost
}

// apply makes all of some changes or, if a rule or a capacity is against one, none.
func (m *mender) apply(step []change) bool {
	for i, c := range step {
		if c.From != placement.Nowhere {
			m.Lift(c.VM)
		}
		admitted := c.To == placement.Nowhere || m.Takes(c.VM, c.To)
		if !admitted {
			m.Move(c.VM, c.From)
			m.undo(step[:i])
			return false
		}
		m.Move(c.VM, c.To)
	}
	m.Refresh()
	return true
}

func (m *mender) undo(step []change) {
	m.Undo(step)
	m.Refresh()
}

// prune takes back each change without which no other loss is fatal, and returns how many are.
func (m *mender) prune(failing []int) int {
	// Those that were hard to mend object soonest.
	order := slices.Clone(m.mended)
	for d := range m.domains {
		order = append(order, d)
	}
	slices.Sort(failing)
	guarded := m.pick(slices.DeleteFunc(order, func(d int) bool { _, fails := slices.BinarySearch(failing, d); return fails }))
	work := 0
	for _, c := range slices.Backward(m.changes) {
		back := []change{{VM: c.VM, From: m.Host(c.VM), To: c.From}}
		if work > pruningWork || m.ctx.Err() != nil || m.Host(c.VM) == c.From || !m.apply(back) {
			continue
		}
		k := m.firstFailing(guarded)
		if k < 0 {
			work += m.guestsOf(guarded)
			continue
		}
		work += m.guestsOf(guarded[:k+1])
		m.undo(back)
		guarded[0], guarded[k] = guarded[k], guarded[0]
	}
	return len(failing)
}

// firstFailing returns the index of the first domain that is not survived, or -1.
func (s *Search) firstFailing(domains [][]node) int {
	if len(domains) > 0 && s.shortfall(domains[0]) > 0 { // as it mostly is, which then takes no workers
		return 0
	}
	fails := make([]bool, len(domains))
	s.Each(domains, func(own *Search, d int) bool {
		fails[d] = d > 0 && own.shortfall(domains[d]) > 0
		return !fails[d]
	})
	return slices.Index(fails, true)
}
