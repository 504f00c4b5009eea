package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/reseat-go/reseat/balancer"
)

// Probes listen above the ports that Linux hands out, on the first that is free.
const (
	firstProbePort = 61987
	lastProbePort  = firstProbePort + 99
)

// probeTimeout limits one question to a probe. A server that is loading a file
// may listen and not yet answer.
const probeTimeout = 2 * time.Second

// probe is a page on a loopback address that one version of the file serves, and
// no other. If it answers, the server has loaded that version. If its address
// refuses connections, no process with that version takes clients any more.
// The zero probe is none.
type probe struct {
	address netip.AddrPort
	path    string
}

func (p probe) exists() bool { return p.address.IsValid() }

func (p probe) url() string { return "http://" + p.address.String() + p.path }

// newProbe returns a probe on a port that none of the front ends has.
func newProbe(frontEnds []balancer.FrontEnd) (p probe, err error) {
	ip := [4]byte{127, 0, 0, 1}
	if runtime.GOOS == "linux" { // where all of 127.0.0.0/8 is local, so that one port serves every probe
		rand.Read(ip[1:])
		ip[1], ip[3] = 1+ip[1]%254, 1+ip[3]%254
	}
	err = errors.New("front ends have them all")
	for port := balancer.Port(firstProbePort); port <= lastProbePort; port++ {
		if slices.ContainsFunc(frontEnds, func(f balancer.FrontEnd) bool { return f.Port == port }) {
			continue
		}
		address := netip.AddrPortFrom(netip.AddrFrom4(ip), uint16(port))
		if err = tryListening(address); err == nil {
			return probe{address, "/" + rand.Text()}, nil
		}
	}
	return p, fmt.Errorf("no port from %d to %d is free for a probe: %w", firstProbePort, lastProbePort, err)
}

// probeLine admits no character that has a meaning in either server's syntax.
var probeLine = regexp.MustCompile(`\n` + recordProbe + `http://(127[0-9.:]+)(/[A-Z2-7]+)\r?\n`)

// probeOf returns the probe that a configuration's record names, if any.
func probeOf(text []byte) probe {
	match := probeLine.FindSubmatch(text)
	if match == nil {
		return probe{}
	}
	address, _ := netip.ParseAddrPort(string(match[1])) // a damaged one is none
	return probe{address, string(match[2])}
}

// fetch is the default Config.Confirm.
func fetch(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: probeTimeout} // and no proxy
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s", url, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// refuses reports whether nothing listens at the probe's address.
func (p probe) refuses() bool {
	conn, err := net.DialTimeout("tcp", p.address.String(), probeTimeout)
	if err == nil {
		_ = conn.Close() // nothing was sent
		return false
	}
	return errors.Is(err, syscall.ECONNREFUSED) || runtime.GOOS == "windows" // which has its own error numbers
}
