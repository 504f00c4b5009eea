package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// crowds follows the quantities that count who shares a zone, and how many zones a
// group uses. Each rises by at most 1 as a VM is placed.
type crowds struct {
	a          *Assignment
	quantities []spec.Quantity
	// of lists, by VM, the quantities that it is a member of, with its class.
	of spec.Lists[spec.VM, spec.Membership]
	// counts has the VMs of each class in each zone, and under everyClass the classes.
	counts    map[cell]int32
	exclusive bool // some quantity is
}

type cell struct {
	quantity int32
	zone     spec.Zone
	class    int32
}

const everyClass = -1

func newCrowds(a *Assignment, quantities []spec.Quantity) crowds {
	c := crowds{a: a, quantities: quantities, counts: map[cell]int32{}}
	c.of = spec.ListsOf(len(a.p.VMs), func(add func(spec.VM, spec.Membership)) {
		for i, q := range quantities {
			for k := 0; q.Crowd != nil && k < len(q.Crowd.Members); k++ {
				add(q.Crowd.Members[k].VM, spec.Membership{Term: int32(i), Class: q.Crowd.Members[k].Class})
				c.exclusive = c.exclusive || q.Crowd.Exclusive
			}
		}
	})
	return c
}

func (c *crowds) cellOf(m spec.Membership, n spec.Node) cell {
	q := &c.quantities[m.Term]
	if q.Kind == spec.ZonesUsed {
		return cell{m.Term, q.Crowd.Zones.ZoneOrOwn(n), 0}
	}
	return cell{m.Term, q.Crowd.Zones.Zone(n), m.Class}
}

// measure counts the members of a quantity that are placed, and returns its value.
func (c *crowds) measure(i int32) (value int64) {
	q := &c.quantities[i]
	for _, n := range q.Nodes.Elements() {
		if at := c.cellOf(spec.Membership{Term: i}, n); c.counts[at] == 0 {
			c.counts[at], value = 1, value+1
		}
	}
	shared := map[spec.Node]bool{}
	for _, member := range q.Crowd.Members {
		m, n := spec.Membership{Term: i, Class: member.Class}, c.a.host[member.VM]
		if n == spec.NoNode {
			continue
		}
		if q.Crowd.Exclusive {
			shared[n] = true
		} else if c.raises(m, n) {
			value++
		}
		c.countMember(m, n, 1)
	}
	for n := range shared {
		if c.hasOutsiders(i, n) {
			value++
		}
	}
	return value
}

func (c *crowds) hasOutsiders(i int32, n spec.Node) bool {
	return len(c.a.Guests(n)) > int(c.counts[cell{i, spec.Zone(n), 0}])
}

// raises reports whether a member that is not counted would add to its quantity on n.
func (c *crowds) raises(m spec.Membership, n spec.Node) bool {
	c.a.Work += 3
	switch q, at := &c.quantities[m.Term], c.cellOf(m, n); {
	case at.zone == spec.NoZone || c.counts[at] > 0:
		return false
	case q.Kind == spec.ZonesUsed:
		return true
	case q.Crowd.Exclusive:
		return c.hasOutsiders(m.Term, n)
	default:
		return c.counts[cell{m.Term, at.zone, everyClass}] >= q.Crowd.Max
	}
}

// eachRaised visits the quantities that placing the unplaced v on n would raise.
func (c *crowds) eachRaised(v spec.VM, n spec.Node, visit func(quantity int32)) {
	memberships := c.of.Of(v)
	for _, m := range memberships {
		if c.raises(m, n) {
			visit(m.Term)
		}
	}
	if !c.exclusive || len(c.a.Guests(n)) == 0 {
		return
	}
	// As an outsider, it spoils a node only if all the guests there are members.
	for _, m := range c.of.Of(c.a.Guests(n)[0]) {
		if c.quantities[m.Term].Crowd.Exclusive && !c.hasOutsiders(m.Term, n) && !isMember(memberships, m.Term) {
			visit(m.Term)
		}
	}
}

func isMember(memberships []spec.Membership, term int32) bool {
	for _, m := range memberships {
		if m.Term == term {
			return true
		}
	}
	return false
}

func (c *crowds) count(v spec.VM, n spec.Node, sign int32) {
	for _, m := range c.of.Of(v) {
		c.countMember(m, n, sign)
	}
}

func (c *crowds) countMember(m spec.Membership, n spec.Node, sign int32) {
	at := c.cellOf(m, n)
	if count := c.add(at, sign); count == max(0, sign) && c.quantities[m.Term].Kind == spec.Crowded {
		c.add(cell{m.Term, at.zone, everyClass}, sign)
	}
}

func (c *crowds) add(at cell, amount int32) int32 {
	count := c.counts[at] + amount
	if count == 0 {
		delete(c.counts, at)
	} else {
		c.counts[at] = count
	}
	return count
}

// addLevers lists a class that could leave its zone and so lower a quantity: each of
// its VMs, and all at once, since any but the last to leave changes nothing.
func (c *crowds) addLevers(i int32, into *Candidates) {
	q := &c.quantities[i]
	members, chosen := q.Crowd.Members, cell{zone: spec.NoZone}
	var class []spec.VM
	var elsewhere []spec.Node // a zone that the group uses too
	for k := range into.sample(len(members)) {
		v, n := members[k].VM, c.a.host[members[k].VM]
		if n == spec.NoNode {
			continue
		}
		at := c.cellOf(spec.Membership{Term: i, Class: members[k].Class}, n)
		if chosen.zone == spec.NoZone && c.pays(at, n) {
			chosen = at
		}
		if at == chosen {
			class = append(class, v)
			into.addVM(v)
		} else if zone := q.Crowd.Zones.Zone(n); q.Kind == spec.ZonesUsed && zone != spec.NoZone {
			elsewhere = c.a.nodesOf(q.Crowd.Zones, zone)
		}
	}
	if len(class) > 1 || elsewhere != nil {
		into.addGroup(class, elsewhere)
	}
}

// pays reports whether the VMs of a cell, of which one is on n, add to their quantity.
func (c *crowds) pays(at cell, n spec.Node) bool {
	switch q := &c.quantities[at.quantity]; {
	case q.Kind == spec.ZonesUsed || at.zone == spec.NoZone:
		return at.zone != spec.NoZone
	case q.Crowd.Exclusive:
		return c.hasOutsiders(at.quantity, n)
	default:
		return c.counts[cell{at.quantity, at.zone, everyClass}] > q.Crowd.Max
	}
}
