package provider

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/reseat-go/reseat/balancer"
)

// unavailablePort returns the first of the wanted listeners that the server could
// not open, or nil. It passes over the ports that the server has open already.
// It is not certain of a port that is taken on some of the host's addresses only,
// where HAProxy may be sharing it with itself.
func unavailablePort(wanted, open []listener) (_ *balancer.PortError, certain bool) {
	for _, l := range wanted {
		if slices.ContainsFunc(open, func(o listener) bool { return o.port == l.port }) {
			continue
		}
		// Any other refusal, such as that of a low port, need not hold for the server.
		cause, _ := errors.AsType[syscall.Errno](tryListening(l.address))
		if cause != syscall.EADDRINUSE && cause != syscall.EADDRNOTAVAIL {
			continue
		}
		loopback := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), l.address.Port())
		return &balancer.PortError{Address: l.address, Err: cause}, !l.address.Addr().IsUnspecified() || tryListening(loopback) != nil
	}
	return nil, false
}

func tryListening(address netip.AddrPort) error {
	network := "tcp6"
	if address.Addr().Is4() {
		network = "tcp4"
	}
	l, err := net.Listen(network, address.String())
	if err != nil {
		return err
	}
	return l.Close()
}
