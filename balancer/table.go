package balancer

import (
	"fmt"
	"net/netip"
	"slices"
)

// Table is what a load balancer must do: the pairs of a front end and a back end
// that match, grouped by the back end's address. It is made by Match only, so
// all that it holds is canonical. The caller must not change what its methods
// return. The zero Table is empty.
type Table struct {
	frontEnds []FrontEnd
	backEnds  []BackEnd
	hosts     []Host
}

// Host is an address and the pairs whose back end is there.
type Host struct {
	IP    netip.Addr
	Pairs []Pair
}

// Pair is a front end and a back end that serves it.
type Pair struct {
	FrontEnd FrontEnd
	BackEnd  BackEnd
}

// Server returns where the back end takes the front end's traffic.
func (p Pair) Server() netip.AddrPort {
	return netip.AddrPortFrom(p.BackEnd.HostIP, uint16(p.FrontEnd.Port))
}

// Hosts returns the addresses that serve some front end, in ascending order.
func (t Table) Hosts() []Host { return t.hosts }

// FrontEnds returns every front end, unmatched ones included, in order.
func (t Table) FrontEnds() []FrontEnd { return t.frontEnds }

// BackEnds returns every back end, unmatched ones included, in order.
func (t Table) BackEnds() []BackEnd { return t.backEnds }

// Match pairs each back end with the front ends that have its protocol, its
// domain and its port, or any port if its own is DefaultPort. It fails on an
// endpoint that is not valid, and on front ends that cannot share their port.
func Match(frontEnds []FrontEnd, backEnds []BackEnd) (Table, error) {
	var t Table
	var err error
	if t.frontEnds, err = sortedSet(frontEnds); err != nil {
		return Table{}, err
	}
	if t.backEnds, err = sortedSet(backEnds); err != nil {
		return Table{}, err
	}

	ports := make(portUses)
	byPattern := make(map[FrontEnd][]FrontEnd, 2*len(t.frontEnds))
	for _, f := range t.frontEnds {
		if err := ports.admit(f); err != nil {
			return Table{}, err
		}
		ports.count(Add, f)
		anyPort := FrontEnd{f.Protocol, f.Domain, DefaultPort}
		byPattern[f] = []FrontEnd{f}
		byPattern[anyPort] = append(byPattern[anyPort], f)
	}

	for _, b := range t.backEnds { // sorted by address first
		for _, f := range byPattern[b.pattern()] {
			if len(t.hosts) == 0 || t.hosts[len(t.hosts)-1].IP != b.HostIP {
				t.hosts = append(t.hosts, Host{IP: b.HostIP})
			}
			host := &t.hosts[len(t.hosts)-1]
			host.Pairs = append(host.Pairs, Pair{f, b})
		}
	}
	return t, nil
}

// concrete is a FrontEnd or a BackEnd.
type concrete[E any] interface {
	comparable
	Endpoint
	Canonical() (E, error)
	Compare(E) int
}

func sortedSet[E concrete[E]](endpoints []E) ([]E, error) {
	set := make([]E, len(endpoints))
	for i, e := range endpoints {
		var err error
		if set[i], err = e.Canonical(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(set, E.Compare)
	return slices.Compact(set), nil
}

// without returns the endpoints of t that other lacks, front ends first.
func (t Table) without(other Table) []Endpoint {
	return appendMissing(appendMissing(nil, t.frontEnds, other.frontEnds), t.backEnds, other.backEnds)
}

// holdingBack returns t less what would open a port that is closed in applied: the
// front ends on it that are new, and the new back ends of those that are not.
func (t Table) holdingBack(port Port, applied Table) (Table, error) {
	added, held := make(map[Endpoint]bool), make(map[Endpoint]bool)
	for _, e := range t.without(applied) {
		added[e] = true
	}
	for _, host := range t.hosts {
		for _, p := range host.Pairs {
			switch {
			case p.FrontEnd.Port != port:
			case added[p.FrontEnd]:
				held[p.FrontEnd] = true
			case added[p.BackEnd]:
				held[p.BackEnd] = true
			}
		}
	}
	return Match(
		slices.DeleteFunc(slices.Clone(t.frontEnds), func(f FrontEnd) bool { return held[f] }),
		slices.DeleteFunc(slices.Clone(t.backEnds), func(b BackEnd) bool { return held[b] }))
}

func appendMissing[E concrete[E]](missing []Endpoint, wanted, from []E) []Endpoint {
	for _, e := range wanted {
		for len(from) > 0 && from[0].Compare(e) < 0 {
			from = from[1:]
		}
		if len(from) == 0 || from[0] != e {
			missing = append(missing, e)
		}
	}
	return missing
}

// portUses knows what listens on each port.
type portUses map[Port]portUse

type portUse struct {
	first     FrontEnd // for TCP, the only one
	frontEnds int
}

// admit refuses a front end whose traffic could not be told from another's.
func (u portUses) admit(f FrontEnd) error {
	use, taken := u[f.Port]
	switch {
	case !taken, use.first == f:
		return nil
	case use.first.Protocol == TCP:
		return fmt.Errorf("%s cannot share its port with %s: a tcp front end needs a port of its own", f, use.first)
	case f.Protocol == TCP:
		return fmt.Errorf("%s cannot share its port with http front ends: a tcp front end needs a port of its own", f)
	}
	return nil
}

// count records that a front end came or went.
func (u portUses) count(kind Kind, f FrontEnd) {
	use, taken := u[f.Port]
	switch {
	case !taken:
		u[f.Port] = portUse{f, 1}
	case kind == Add:
		u[f.Port] = portUse{use.first, use.frontEnds + 1}
	case use.frontEnds > 1:
		u[f.Port] = portUse{use.first, use.frontEnds - 1}
	default:
		delete(u, f.Port)
	}
}
