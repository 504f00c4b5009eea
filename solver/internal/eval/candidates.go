package eval

import (
	"iter"
	"sort"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Candidates are changes that could lower a violation or a cost. An evaluator
// only names them: the search measures what each would gain.
type Candidates struct {
	VMs    []spec.VM   // to move alone
	Groups []Group     // to move together
	Nodes  []spec.Node // to empty and switch off
	Flips  []Variable

	a *Assignment
}

// Group is VMs that should move at once.
type Group struct {
	VMs []spec.VM
	// Nodes are where they should go. With nil, each takes its best other host.
	Nodes []spec.Node
}

// enoughCandidates bounds those of a term that spans many VMs.
const enoughCandidates = 32

// Len returns the number of candidates of all sorts.
func (c *Candidates) Len() int { return len(c.VMs) + len(c.Groups) + len(c.Nodes) + len(c.Flips) }

func (c *Candidates) reset(a *Assignment) {
	*c = Candidates{c.VMs[:0], c.Groups[:0], c.Nodes[:0], c.Flips[:0], a}
}

// CandidatesOf lists in c what could mend a violated term.
func (a *Assignment) CandidatesOf(t Term, c *Candidates) {
	c.reset(a)
	if guard := a.Guard(t); guard != spec.True {
		c.flipAtom(guard.Atom())
	}
	k := a.kindOf(t)
	k.Candidates(int(t-k.first), c)
}

// Owner returns the constraint that posted a term.
func (a *Assignment) Owner(t Term) spec.Owner {
	k := a.kindOf(t)
	return k.Owner(int(t - k.first))
}

// IgnoresSizes reports whether a term is only about who shares a zone.
func (a *Assignment) IgnoresSizes(t Term) bool {
	switch a.kindOf(t).termEvaluator.(type) {
	case *aparts, *togethers, *presences:
		return true
	default:
		return false
	}
}

func (a *Assignment) kindOf(t Term) kind {
	return a.kinds[sort.Search(len(a.kinds), func(i int) bool { return a.kinds[i].first > t })-1]
}

// SampleCost lists in c what could lower some part of the cost, time aside. It
// lists nothing if nothing is paid.
func (a *Assignment) SampleCost(c *Candidates) {
	c.reset(a)
	for i := range c.sample(len(a.costs)) {
		a.costs[i].Sample(c)
		if c.Len() > 0 {
			return
		}
	}
}

// GroupsOf lists in c moves of v together with the VMs that it should not leave behind.
func (a *Assignment) GroupsOf(v spec.VM, c *Candidates) {
	c.reset(a)
	for _, e := range a.groupers {
		e.Groups(v, c)
	}
}

// HasCosts reports whether a placement costs anything but time.
func (a *Assignment) HasCosts() bool { return len(a.costs) > 0 }

// PricesLoads reports whether the load of a node can cost anything.
func (a *Assignment) PricesLoads() bool { return a.reserve != nil }

// HasGroups reports whether GroupsOf can list anything.
func (a *Assignment) HasGroups() bool { return len(a.groupers) > 0 }

// sample yields the indexes below count, from a random one on, until there are enough candidates.
func (c *Candidates) sample(count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := c.a.rng.IntN(max(1, count))
		for range count {
			c.a.Work++
			if c.Len() >= enoughCandidates || !yield(i) {
				return
			}
			if i++; i == count {
				i = 0
			}
		}
	}
}

func (c *Candidates) addVM(v spec.VM) {
	if c.a.Movable(v) {
		c.VMs = append(c.VMs, v)
	}
}

func (c *Candidates) addGuests(n spec.Node) {
	guests := c.a.Guests(n)
	for i := range c.sample(len(guests)) {
		c.addVM(guests[i])
	}
}

// addGroup leaves out a group of which some VM cannot move.
func (c *Candidates) addGroup(vms []spec.VM, nodes []spec.Node) {
	for _, v := range vms {
		if !c.a.Movable(v) {
			return
		}
	}
	if len(vms) > 0 {
		c.Groups = append(c.Groups, Group{vms, nodes})
	}
}

// nodesOf returns the nodes of a zone.
func (a *Assignment) nodesOf(zones *spec.Zones, zone spec.Zone) []spec.Node {
	if zones == nil {
		return a.p.AllNodes[zone : zone+1]
	}
	return zones.Groups[zone].Elements()
}

func (c *Candidates) addAnyVM() {
	if vms := len(c.a.p.VMs); vms > 0 {
		c.addVM(spec.VM(c.a.rng.IntN(vms)))
	}
}
