package view

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
)

// Router finds the routes of a network as it was when the Router was made. It
// speaks of channels: the directions of links, and the switches, that have a
// limited capacity. A Router serves one goroutine.
type Router struct {
	network *Network
	limits  []int64
	// Switches and links are known by their position in the network.
	switchChannel []int32
	wires         []wire
	linkIndex     model.Table[LinkID, int32] // under static routing only
	firstWire     model.Table[model.Node, int32]

	// The wires between switches, by switch: those of s are trunks[firstTrunk[s]:firstTrunk[s+1]].
	// A switch's wires to nodes lie in the gaps before, between and after its trunks.
	trunks, firstTrunk []int32
	searches           []*search // by the switch that they start from
	takenBy            []*search // by wire: the last to take it
}

const none = -1

// wire is a link with its ends resolved.
type wire struct {
	near, far int32 // switches; far is none for a node
	outbound  int32 // channel, or none; the inbound one comes next
	gap       int32 // for a wire to a node: where it lies among its switch's trunks
	sibling   int32 // the node's next wire, or none
}

// channel returns that of one direction, or none.
func (w *wire) channel(inbound bool) int32 {
	if inbound && w.outbound != none {
		return w.outbound + 1
	}
	return w.outbound
}

func (w *wire) otherEnd(s int32) int32 { return w.near + w.far - s }

// Router returns a router for the network. Links that Validate would refuse carry nothing.
func (n *Network) Router() *Router {
	n, _ = n.Clone().(*Network)
	r := &Router{
		network: n, limits: make([]int64, 0, len(n.switches)+2*len(n.links)),
		switchChannel: make([]int32, len(n.switches)), wires: make([]wire, len(n.links)),
		firstTrunk: make([]int32, len(n.switches)+1), searches: make([]*search, len(n.switches)),
	}
	var position model.Table[SwitchID, int32]
	for i, s := range n.switches {
		position.Set(s.ID, int32(i))
		r.switchChannel[i] = r.addChannel(s.Capacity)
	}
	for i, l := range n.links {
		w := &r.wires[i]
		*w = wire{near: none, far: none, sibling: none, outbound: r.addChannel(l.Capacity)}
		r.addChannel(l.Capacity)
		near, known := position.Get(l.Switch)
		if known && l.Peer.IsSwitch {
			w.far, known = position.Get(SwitchID(l.Peer.ID))
		}
		if known {
			w.near = near
		}
		if known && n.static {
			r.linkIndex.Set(l.ID, int32(i))
		}
	}
	if !n.static {
		r.indexWires()
	}
	return r
}

func (r *Router) addChannel(capacity int64) int32 {
	if capacity >= Unlimited {
		return none
	}
	r.limits = append(r.limits, capacity)
	return int32(len(r.limits) - 1)
}

func (r *Router) indexWires() {
	for _, w := range r.wires {
		if w.near != none && w.far != none {
			r.firstTrunk[w.near+1]++
			r.firstTrunk[w.far+1]++
		}
	}
	for s := range r.searches {
		r.firstTrunk[s+1] += r.firstTrunk[s]
	}
	r.trunks = make([]int32, r.firstTrunk[len(r.searches)])
	r.takenBy = make([]*search, len(r.wires))
	next := slices.Clone(r.firstTrunk)
	for i := range int32(len(r.wires)) {
		switch w := &r.wires[i]; {
		case w.near == none:
		case w.far != none:
			for _, s := range [...]int32{w.near, w.far} {
				r.trunks[next[s]] = i
				next[s]++
			}
		default:
			w.gap = next[w.near] + w.near
			node := model.Node(r.network.links[i].Peer.ID)
			if first, ok := r.firstWire.Get(node); ok {
				w.sibling, r.wires[first].sibling = r.wires[first].sibling, i
			} else {
				r.firstWire.Set(node, i)
			}
		}
	}
}

// Limits returns the capacity of each channel. The caller must not change them.
func (r *Router) Limits() []int64 { return slices.Clip(r.limits) }

// ChannelName describes a channel for a message.
func (r *Router) ChannelName(m *model.Model, channel int) string {
	if s := slices.Index(r.switchChannel, int32(channel)); s >= 0 {
		return fmt.Sprintf("switch %d", r.network.switches[s].ID)
	}
	for i, w := range r.wires {
		inbound := channel == int(w.outbound)+1
		if w.outbound == none || channel != int(w.outbound) && !inbound {
			continue
		}
		l := r.network.links[i]
		from, to := fmt.Sprintf("switch %d", l.Switch), fmt.Sprintf("switch %d", l.Peer.ID)
		if !l.Peer.IsSwitch {
			to = m.NodeName(model.Node(l.Peer.ID))
		}
		if inbound {
			from, to = to, from
		}
		return fmt.Sprintf("link %d from %s to %s", l.ID, from, to)
	}
	return fmt.Sprintf("channel %d", channel)
}

// Route appends to buf[:0] the channels that a migration crosses, each once and
// in no particular order. The bandwidth is the least of their capacities, or
// Unlimited. It reports false if there is no route.
func (r *Router) Route(from, to model.Node, buf []int32) (channels []int32, bandwidth int64, ok bool) {
	if r.network.static {
		return r.staticRoute(from, to, buf[:0])
	}
	return r.defaultRoute(from, to, buf[:0])
}

func (r *Router) bandwidth(channels []int32) int64 {
	bandwidth := int64(Unlimited)
	for _, c := range channels {
		bandwidth = min(bandwidth, r.limits[c])
	}
	return bandwidth
}

func (r *Router) staticRoute(from, to model.Node, channels []int32) (_ []int32, bandwidth int64, ok bool) {
	hops := r.network.routes[[2]model.Node{from, to}]
	if len(hops) == 0 {
		return channels, 0, false
	}
	for _, hop := range hops {
		i, known := r.linkIndex.Get(hop.Link)
		if !known {
			return channels[:0], 0, false
		}
		w := &r.wires[i]
		channels = appendChannels(channels, w.channel(hop.Inbound), r.switchChannel[w.near])
		if w.far != none {
			channels = appendChannels(channels, r.switchChannel[w.far])
		}
	}
	slices.Sort(channels)
	channels = slices.Compact(channels)
	return channels, r.bandwidth(channels), true
}
