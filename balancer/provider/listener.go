package provider

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/reseat-go/reseat/balancer"
)

// headerTimeout is how long a client has to send the headers of a request. A
// client that connected before a reload is served by the old configuration, so
// this bounds how late a request can reach a back end that has been removed. It
// must stay below service.DefaultGrace.
const headerTimeout = "4s"

// listener is a port and the front ends on it: a table as both servers want it,
// grouped by front end and no longer by host.
type listener struct {
	protocol balancer.Protocol
	port     balancer.Port
	address  netip.AddrPort // on that port, except in a validation
	pools    []pool         // one only, for TCP
}

// pool is the servers of one front end.
type pool struct {
	domain  string
	servers []netip.AddrPort
}

// name is unique among a configuration's listeners.
func (l listener) name() string { return fmt.Sprintf("%s_%d", l.protocol, l.port) }

// poolName is unique among a configuration's pools, since no domain has an underscore.
func (l listener) poolName(domain string) string { return l.name() + "_" + domain }

// listenersOf returns the listeners of a table, in an order that depends on its pairs only.
func listenersOf(table balancer.Table, bind netip.Addr) []listener {
	servers := make(map[balancer.FrontEnd][]netip.AddrPort)
	for _, host := range table.Hosts() {
		for _, pair := range host.Pairs {
			servers[pair.FrontEnd] = append(servers[pair.FrontEnd], pair.Server())
		}
	}
	var listeners []listener
	indexOf := make(map[balancer.Port]int)
	for _, f := range slices.SortedFunc(maps.Keys(servers), balancer.FrontEnd.Compare) {
		i, known := indexOf[f.Port]
		if !known {
			i = len(listeners)
			indexOf[f.Port] = i
			listeners = append(listeners, listener{protocol: f.Protocol, port: f.Port, address: netip.AddrPortFrom(bind, uint16(f.Port))})
		}
		// A host that matches both by its port and by default is still one server.
		listeners[i].pools = append(listeners[i].pools, pool{f.Domain, slices.Compact(servers[f])})
	}
	return listeners
}
