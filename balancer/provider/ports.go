package provider

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// portError is a new listener whose address this host will not give.
type portError struct {
	address netip.AddrPort
	cause   syscall.Errno
	// certain is false if the port is taken on some of the host's addresses only,
	// where HAProxy may be sharing it with itself.
	certain bool
}

func (e *portError) Error() string { return fmt.Sprintf("cannot listen on %s: %v", e.address, e.cause) }

// unavailablePort returns the first of the wanted listeners that the server could
// not open, or nil. It passes over the ports that the server has open already.
func unavailablePort(wanted, open []listener) *portError {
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
		return &portError{l.address, cause, !l.address.Addr().IsUnspecified() || tryListening(loopback) != nil}
	}
	return nil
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
