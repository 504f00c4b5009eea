package servertest

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
)

// Site is a loopback subnet of one test's own. A back end serves on its front
// end's port, so the balancer and each back end need an address each.
type Site struct {
	// Bind is the balancer's address.
	Bind netip.Addr
}

// NewSite picks a subnet at random, so that tests in other processes use another.
func NewSite() Site {
	return Site{Bind: netip.AddrFrom4([4]byte{127, byte(64 + rand.N(128)), byte(rand.N(256)), 1})}
}

// Host returns the address of the i-th host, from 0.
func (s Site) Host(i int) netip.Addr {
	ip := s.Bind.As4()
	ip[3] = byte(10 + i)
	return netip.AddrFrom4(ip)
}

// Port returns a port that is free on the site, and stays so: it lies below
// those that the kernel hands out.
func (s Site) Port(t *testing.T) balancer.Port {
	t.Helper()
	// A process forked meanwhile would keep the probe's socket open until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range 100 {
		port := uint16(20000 + rand.N(10000))
		if l, err := net.Listen("tcp", netip.AddrPortFrom(s.Bind, port).String()); err == nil {
			require.NoError(t, l.Close())
			return balancer.Port(port)
		}
	}
	t.Fatal("no port is free")
	return 0
}

// Serve starts an HTTP back end that answers every request with its name. Calling
// stop cuts its connections at once, as the loss of a VM would.
func Serve(t *testing.T, name string, host netip.Addr, port balancer.Port) (stop func() error, err error) {
	l, err := net.Listen("tcp", netip.AddrPortFrom(host, uint16(port)).String())
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })}
	go func() { _ = server.Serve(l) }() // it ends with Close
	t.Cleanup(func() { _ = server.Close() })
	return server.Close, nil
}

// Get asks the balancer for a domain's page, on a new connection, and returns the
// name of the back end that answered. It never tries twice.
func (s Site) Get(domain string, port balancer.Port) (string, error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+netip.AddrPortFrom(s.Bind, uint16(port)).String(), nil)
	if err != nil {
		return "", err
	}
	request.Host = domain
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d", response.StatusCode)
	}
	return string(body), errors.Join(err, response.Body.Close())
}
