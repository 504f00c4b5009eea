package balancer

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Protocol is what a front end or a back end speaks.
type Protocol string

// The protocols. HTTP front ends may share a port, since each request names its
// domain. A TCP front end has its port to itself.
const (
	HTTP Protocol = "http"
	TCP  Protocol = "tcp"
)

// Port is a TCP port, or DefaultPort.
type Port uint16

// DefaultPort lets a back end match front ends on any port, and serve each on
// that front end's own.
const DefaultPort Port = 0

func (p Port) String() string {
	if p == DefaultPort {
		return "default"
	}
	return strconv.Itoa(int(p))
}

// Endpoint is a FrontEnd or a BackEnd.
type Endpoint interface {
	fmt.Stringer
	endpoint()
}

// FrontEnd is a service that the load balancer offers to clients.
type FrontEnd struct {
	Protocol Protocol
	Domain   string
	Port     Port
}

// BackEnd is a host that serves the front ends that it matches.
type BackEnd struct {
	Protocol Protocol
	Domain   string
	Port     Port
	HostIP   netip.Addr
}

func (FrontEnd) endpoint() {}
func (BackEnd) endpoint()  {}

// String returns a text like "http://shop.test:80".
func (f FrontEnd) String() string { return fmt.Sprintf("%s://%s:%s", f.Protocol, f.Domain, f.Port) }

// String returns a text like "http://shop.test:80 at 10.0.0.7".
func (b BackEnd) String() string { return fmt.Sprintf("%s at %s", b.pattern(), b.HostIP) }

// At returns the back end that serves f, and no other front end, on a host.
func (f FrontEnd) At(host netip.Addr) BackEnd { return BackEnd{f.Protocol, f.Domain, f.Port, host} }

// pattern returns what b matches, where DefaultPort stands for any port.
func (b BackEnd) pattern() FrontEnd { return FrontEnd{b.Protocol, b.Domain, b.Port} }

// Compare orders front ends by protocol, domain and port.
func (f FrontEnd) Compare(g FrontEnd) int {
	return cmp.Or(cmp.Compare(f.Protocol, g.Protocol), cmp.Compare(f.Domain, g.Domain), cmp.Compare(f.Port, g.Port))
}

// Compare orders back ends by address, and then like front ends.
func (b BackEnd) Compare(c BackEnd) int {
	if order := b.HostIP.Compare(c.HostIP); order != 0 {
		return order
	}
	return b.pattern().Compare(c.pattern())
}

// Canonical returns f in the one spelling that sets and tables hold (lower case,
// no final dot), or an error that names what is wrong with it.
func (f FrontEnd) Canonical() (FrontEnd, error) {
	if f.Port == DefaultPort {
		return FrontEnd{}, errors.New(`a front end needs a port from 1 to 65535: only a back end, which has a host_ip, may have "default"`)
	}
	return f.canonicalPattern()
}

// Canonical returns b in the one spelling that sets and tables hold, or an error
// that names what is wrong with it.
func (b BackEnd) Canonical() (BackEnd, error) {
	pattern, err := b.pattern().canonicalPattern()
	if err != nil {
		return BackEnd{}, err
	}
	host, err := CanonicalHostIP(b.HostIP)
	return pattern.At(host), err
}

func (f FrontEnd) canonicalPattern() (FrontEnd, error) {
	switch {
	case strings.EqualFold(string(f.Protocol), string(HTTP)):
		f.Protocol = HTTP
	case strings.EqualFold(string(f.Protocol), string(TCP)):
		f.Protocol = TCP
	default:
		return FrontEnd{}, fmt.Errorf("protocol %.40q is neither http nor tcp", f.Protocol)
	}
	domain := strings.TrimSuffix(f.Domain, ".")
	if err := checkHostName(domain); err != nil {
		return FrontEnd{}, fmt.Errorf("domain %.80q is not a host name: %w", f.Domain, err)
	}
	f.Domain = strings.ToLower(domain)
	return f, nil
}

// CanonicalHostIP returns the address of a back end as sets and tables hold it,
// or an error if no back end can have it.
func CanonicalHostIP(ip netip.Addr) (netip.Addr, error) {
	plain := ip.Unmap()
	switch {
	case !ip.IsValid():
		return netip.Addr{}, errors.New("the address is missing")
	case ip.Zone() != "": // a zone is free text, which must not reach a configuration
		return netip.Addr{}, fmt.Errorf("address %.80q has a zone, which load balancers do not take", ip)
	case plain.IsUnspecified(), plain.IsMulticast(), plain == netip.AddrFrom4([4]byte{255, 255, 255, 255}):
		return netip.Addr{}, fmt.Errorf("address %s is not that of one host", ip)
	}
	return plain, nil
}

// checkHostName applies RFC 1123, section 2.1. What passes is safe to write in a
// configuration without quotes.
func checkHostName(name string) error {
	const maxName, maxLabel = 253, 63
	for _, r := range name {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '-', r == '.':
		case r >= 0x80:
			return fmt.Errorf("it has %q (write an international name in its xn-- form)", r)
		default:
			return fmt.Errorf("it has %q", r)
		}
	}
	if name == "" || len(name) > maxName {
		return fmt.Errorf("it must have 1 to %d characters", maxName)
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel {
			return fmt.Errorf("each part between dots must have 1 to %d characters", maxLabel)
		}
		if label[0] == '-' || label[len(label)-1] == '-' {
			return errors.New("a part starts or ends with a hyphen")
		}
	}
	return nil
}
