package provider

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/netip"

	"github.com/reseat-go/reseat/balancer"
)

// haproxy is the dialect of HAProxy 2.6 and later. Its file has no global
// section, so it can be the whole configuration or follow the user's own.
type haproxy struct {
	path string
}

func (haproxy) checkArguments(file string) []string { return []string{"-c", "-f", file} }

const haproxyDefaults = `
defaults
    balance roundrobin
    retries 3
    option redispatch 1
    timeout connect 5s
    timeout client 1m
    timeout server 1m
    timeout tunnel 1h
`

// The pool is looked up by a name made from the Host header, so a request costs
// the same however many domains share the port. No such pool gives 503.
//
// It must not have idle-close-on-response, with which a kept-alive client would
// send one more request through the old configuration. So could one whose response
// had begun before the reload, were its connection not closed at that request.
const haproxyHTTP = `    option forwardfor
    option http-ignore-probes
    timeout http-request ` + headerTimeout + `
    timeout http-keep-alive 10s
    http-request reject if { stopping } !{ http_first_req }
    use_backend %s
`

// HAProxy refuses to run with no listener, and would keep its last back ends.
const haproxyIdle = `
frontend reseat_idle
    bind abns@reseat-%.8x
    tcp-request connection reject
`

const haproxyProbe = `
frontend reseat_probe
    mode http
    bind %s
    monitor-uri %s
`

func (h haproxy) render(w *bytes.Buffer, listeners []listener, probe probe) {
	w.WriteString(haproxyDefaults)
	if probe.exists() {
		fmt.Fprintf(w, haproxyProbe, haproxyAddress(probe.address), probe.path)
	} else if len(listeners) == 0 {
		fmt.Fprintf(w, haproxyIdle, sha256.Sum256([]byte(h.path)))
	}
	for _, l := range listeners {
		fmt.Fprintf(w, "\nfrontend %s\n    mode %s\n    bind %s\n", l.name(), l.protocol, haproxyAddress(l.address))
		if l.protocol == balancer.HTTP {
			fmt.Fprintf(w, haproxyHTTP, l.poolName("%[req.hdr(host),field(1,:),lower,rtrim(.)]"))
		} else {
			fmt.Fprintf(w, "    default_backend %s\n", l.poolName(l.pools[0].domain))
		}
		for _, p := range l.pools {
			fmt.Fprintf(w, "\nbackend %s\n    mode %s\n", l.poolName(p.domain), l.protocol)
			for _, server := range p.servers {
				fmt.Fprintf(w, "    server %s %s\n", server.Addr(), haproxyAddress(server))
			}
		}
	}
}

// haproxyAddress leaves out the brackets of IPv6: HAProxy takes the port from the last colon.
func haproxyAddress(a netip.AddrPort) string { return fmt.Sprintf("%s:%d", a.Addr(), a.Port()) }
