package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/model"
)

// Unlimited is the capacity of a link or a switch that holds nothing back.
const Unlimited = 2147483647

const networkID = "network"

type (
	// SwitchID identifies a switch. Ids may have gaps.
	SwitchID int32
	// LinkID identifies a link. Ids may have gaps.
	LinkID int32
)

// Switch joins links. Its capacity, in Mbit/s, bounds all that crosses it.
type Switch struct {
	ID       SwitchID
	Capacity int64
}

// Link joins a switch to a peer. Its capacity, in Mbit/s, holds in each direction.
type Link struct {
	ID       LinkID
	Capacity int64
	Switch   SwitchID
	Peer     Peer
}

// Peer is the far end of a link: a node, or another switch.
type Peer struct {
	IsSwitch bool
	ID       int32
}

// Hop is a link crossed in one direction.
type Hop struct {
	Link LinkID
	// Inbound is true from the link's peer to its switch.
	Inbound bool
}

// Route is the way that migrations take from one node to another.
type Route struct {
	From, To model.Node
	Hops     []Hop
}

// Network is what migrations cross. With it, a migration takes the whole
// bottleneck of its route, and lasts as long as the VM's Memory says.
//
// By default a route leaves by the source's first link and is the first that a
// depth-first search finds, trying links in the order in which they were added.
// A negative capacity is taken as Unlimited.
type Network struct {
	switches []Switch
	links    []Link
	static   bool
	routes   map[[2]model.Node][]Hop
	sharing  sharing

	nextSwitch SwitchID
	nextLink   LinkID
}

// NewNetwork returns an empty network with default routing.
func NewNetwork() *Network { return &Network{} }

// FindNetwork returns the model's network.
func FindNetwork(m *model.Model) (*Network, bool) { return model.FindView[*Network](m, networkID) }

// ID returns "network".
func (n *Network) ID() string { return networkID }

// AddSwitch adds a switch with a new id.
func (n *Network) AddSwitch(capacity int64) SwitchID {
	id := n.nextSwitch
	n.DeclareSwitch(Switch{id, capacity})
	return id
}

// Connect adds a link, with a new id, from a switch to a node.
func (n *Network) Connect(s SwitchID, node model.Node, capacity int64) LinkID {
	return n.addLink(s, Peer{ID: int32(node)}, capacity)
}

// Bridge adds a link, with a new id, between two switches.
func (n *Network) Bridge(s, peer SwitchID, capacity int64) LinkID {
	return n.addLink(s, Peer{IsSwitch: true, ID: int32(peer)}, capacity)
}

func (n *Network) addLink(s SwitchID, peer Peer, capacity int64) LinkID {
	id := n.nextLink
	n.DeclareLink(Link{id, capacity, s, peer})
	return id
}

// DeclareSwitch adds a switch whose id the caller chose. Validate reports a repeated one.
func (n *Network) DeclareSwitch(s Switch) {
	n.own()
	s.Capacity = normalCapacity(s.Capacity)
	n.switches = append(n.switches, s)
	n.nextSwitch = max(n.nextSwitch, s.ID+1)
}

// DeclareLink adds a link whose id the caller chose. Its ends may be declared later.
func (n *Network) DeclareLink(l Link) {
	n.own()
	l.Capacity = normalCapacity(l.Capacity)
	n.links = append(n.links, l)
	n.nextLink = max(n.nextLink, l.ID+1)
}

func normalCapacity(capacity int64) int64 {
	if capacity < 0 {
		return Unlimited
	}
	return capacity
}

// UseStaticRouting leaves migrations no routes but those given to SetRoute.
func (n *Network) UseStaticRouting() { n.static = true }

// SetRoute sets the route for one direction of travel, and turns static routing on.
func (n *Network) SetRoute(from, to model.Node, hops ...Hop) {
	n.own()
	if n.routes == nil {
		n.routes = map[[2]model.Node][]Hop{}
	}
	n.static = true
	n.routes[[2]model.Node{from, to}] = slices.Clone(hops)
}

// Static reports whether routing is static.
func (n *Network) Static() bool { return n.static }

// Switches returns the switches in the order added. The caller must not change them.
func (n *Network) Switches() []Switch { return slices.Clip(n.switches) }

// Links returns the links in the order added. The caller must not change them.
func (n *Network) Links() []Link { return slices.Clip(n.links) }

// Routes returns the static routes, by source and then destination. The caller
// must not change their hops.
func (n *Network) Routes() []Route {
	routes := make([]Route, 0, len(n.routes))
	for ends, hops := range n.routes {
		routes = append(routes, Route{ends[0], ends[1], hops})
	}
	slices.SortFunc(routes, compareRoutes)
	return routes
}

func compareRoutes(a, b Route) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
}

// Racks returns the nodes by the switch of their first link. A migration within
// one of these groups seldom crosses another switch.
func (n *Network) Racks() [][]model.Node {
	var (
		racks  [][]model.Node
		rackOf model.Table[SwitchID, int]
		linked model.Table[model.Node, bool]
	)
	for _, l := range n.links {
		node := model.Node(l.Peer.ID)
		if l.Peer.IsSwitch || linked.At(node) {
			continue
		}
		linked.Set(node, true)
		i, known := rackOf.Get(l.Switch)
		if !known {
			i, racks = len(racks), append(racks, nil)
			rackOf.Set(l.Switch, i)
		}
		racks[i] = append(racks[i], node)
	}
	return racks
}

// Clone returns an independent copy.
func (n *Network) Clone() model.View {
	c := *n
	c.sharing = n.sharing.share()
	return &c
}

// Equal reports whether other has the same switches, links and routing.
func (n *Network) Equal(other model.View) bool {
	o, ok := other.(*Network)
	if !ok || n.static != o.static {
		return false
	}
	byID := func(switches []Switch) []Switch {
		return slices.SortedStableFunc(slices.Values(switches), func(a, b Switch) int { return cmp.Compare(a.ID, b.ID) })
	}
	return n.sharing == o.sharing || slices.Equal(n.links, o.links) &&
		slices.Equal(byID(n.switches), byID(o.switches)) && maps.EqualFunc(n.routes, o.routes, slices.Equal)
}

// Substitute does nothing: a network knows no VM.
func (n *Network) Substitute(_, _ model.VM) {}

func (n *Network) own() {
	if n.sharing.claim() {
		n.switches, n.links, n.routes = slices.Clone(n.switches), slices.Clone(n.links), maps.Clone(n.routes)
	}
}

// Validate reports a repeated id, a link or a route that names something
// unknown, a capacity above Unlimited, or an unfit attribute of Memory.
func (n *Network) Validate(m *model.Model) error {
	var switches model.Table[SwitchID, bool]
	for _, s := range n.switches {
		if err := declare(&switches, "switch", s.ID, s.Capacity); err != nil {
			return err
		}
	}
	var links model.Table[LinkID, bool]
	for _, l := range n.links {
		if err := declare(&links, "link", l.ID, l.Capacity); err != nil {
			return err
		}
		switch peer := l.Peer; {
		case !switches.At(l.Switch):
			return fmt.Errorf("link %d joins switch %d, which the network lacks", l.ID, l.Switch)
		case peer.IsSwitch && !switches.At(SwitchID(peer.ID)):
			return fmt.Errorf("link %d joins switch %d, which the network lacks", l.ID, peer.ID)
		case !peer.IsSwitch && !m.HasNode(model.Node(peer.ID)):
			return fmt.Errorf("link %d joins %s, which the model lacks", l.ID, m.NodeName(model.Node(peer.ID)))
		}
	}
	if err := n.validateRoutes(m, &links); err != nil {
		return err
	}
	return validateMemory(m)
}

func declare[ID model.Element](declared *model.Table[ID, bool], what string, id ID, capacity int64) error {
	switch {
	case declared.At(id):
		return fmt.Errorf("%s %d is declared twice", what, id)
	case capacity > Unlimited:
		return fmt.Errorf("%s %d has a capacity of %d Mbit/s, above the limit of %d", what, id, capacity, Unlimited)
	}
	declared.Set(id, true)
	return nil
}

func (n *Network) validateRoutes(m *model.Model, links *model.Table[LinkID, bool]) error {
	unknown := func(hop Hop) bool { return !links.At(hop.Link) }
	var faulty []Route
	for ends, hops := range n.routes {
		if !m.HasNode(ends[0]) || !m.HasNode(ends[1]) || slices.ContainsFunc(hops, unknown) {
			faulty = append(faulty, Route{ends[0], ends[1], hops})
		}
	}
	if len(faulty) == 0 {
		return nil
	}
	first := slices.MinFunc(faulty, compareRoutes)
	route := fmt.Sprintf("the route from %s to %s", m.NodeName(first.From), m.NodeName(first.To))
	if i := slices.IndexFunc(first.Hops, unknown); i >= 0 {
		return fmt.Errorf("%s takes link %d, which the network lacks", route, first.Hops[i].Link)
	}
	return fmt.Errorf("%s names a node that the model lacks", route)
}
