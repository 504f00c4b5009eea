package json

import (
	"math"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/view"
)

// networkIDs is the ids of a network's switches, or of its links.
type networkIDs struct {
	noun     string
	declared map[int32]bool
}

func (ids networkIDs) declare(v tree.Value) int32 {
	id := int32(intWithin(v, math.MinInt32, math.MaxInt32))
	if ids.declared[id] {
		v.Failf("duplicate: %s %d is declared twice", ids.noun, id)
	}
	ids.declared[id] = true
	return id
}

func (ids networkIDs) known(v tree.Value) int32 {
	id := int32(intWithin(v, math.MinInt32, math.MaxInt32))
	if !ids.declared[id] {
		v.Failf("%s %d is not declared in the network", ids.noun, id)
	}
	return id
}

func readNetwork(f *Fields) *view.Network {
	network, nodes := view.NewNetwork(), &f.reader.nodes
	switches, links := networkIDs{"switch", map[int32]bool{}}, networkIDs{"link", map[int32]bool{}}
	capacity := func(object tree.Value) int64 { return intWithin(object.Get("capacity"), math.MinInt32, view.Unlimited) }

	for s := range f.get("switches").Elements() {
		network.DeclareSwitch(view.Switch{ID: view.SwitchID(switches.declare(s.Get("id"))), Capacity: capacity(s)})
	}
	for l := range f.get("links").Elements() {
		link := view.Link{
			ID:       view.LinkID(links.declare(l.Get("id"))),
			Capacity: capacity(l),
			Switch:   view.SwitchID(switches.known(l.Get("switch"))),
		}
		switch peer := l.Get("physicalElement"); peer.Get("type").Text() {
		case "node":
			link.Peer = view.Peer{ID: int32(nodes.id(peer.Get("id")))}
		case "switch":
			link.Peer = view.Peer{IsSwitch: true, ID: switches.known(peer.Get("id"))}
		default:
			peer.Get("type").Expected(`"node" or "switch"`)
		}
		network.DeclareLink(link)
	}

	switch routing := f.get("routing"); routing.Get("type").Text() {
	case "default":
	case "static":
		network.UseStaticRouting()
		for route := range routing.Get("routes").Elements() {
			hops := readArray(route.Get("links"), func(hop tree.Value) view.Hop {
				return view.Hop{Link: view.LinkID(links.known(hop.Get("link"))), Inbound: readDirection(hop.Get("direction"))}
			})
			ends := route.Get("nodes_map")
			network.SetRoute(nodes.id(ends.Get("src")), nodes.id(ends.Get("dst")), hops...)
		}
	default:
		routing.Get("type").Expected(`"default" or "static"`)
	}
	return network
}

// readDirection reads a boolean, which BtrPlace writes in quotes.
func readDirection(v tree.Value) bool {
	if v.Kind() == tree.String {
		if text := strings.ToLower(v.Text()); text == "true" || text == "false" {
			return text == "true"
		}
	}
	return v.Bool()
}

func writeNetwork(f *Fields, network *view.Network) {
	w := f.writer
	writeArray(w.key("switches"), network.Switches(), func(s view.Switch) {
		w.open('{')
		w.key("id").int(int64(s.ID))
		w.key("capacity").int(s.Capacity)
		w.close('}')
	})
	writeArray(w.key("links"), network.Links(), w.link)
	w.key("routing").open('{')
	if network.Static() {
		w.key("type").text("static")
		writeArray(w.key("routes"), network.Routes(), w.route)
	} else {
		w.key("type").text("default")
	}
	w.close('}')
}

func (w *writer) link(l view.Link) {
	w.line().open('{')
	w.key("id").int(int64(l.ID))
	w.key("capacity").int(l.Capacity)
	w.key("switch").int(int64(l.Switch))
	w.key("physicalElement").open('{')
	if l.Peer.IsSwitch {
		w.key("type").text("switch")
	} else {
		w.key("type").text("node")
	}
	w.key("id").int(int64(l.Peer.ID))
	w.close('}')
	w.close('}')
}

func (w *writer) route(route view.Route) {
	w.line().open('{')
	w.key("nodes_map").open('{')
	w.key("src").int(int64(route.From))
	w.key("dst").int(int64(route.To))
	w.close('}')
	writeArray(w.key("links"), route.Hops, func(hop view.Hop) {
		w.open('{')
		w.key("link").int(int64(hop.Link))
		w.key("direction").text(strconv.FormatBool(hop.Inbound))
		w.close('}')
	})
	w.close('}')
}
