package provider_test

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/internal/servertest"
)

// start returns a load balancer on a provider, and the function that stops both.
func start(t *testing.T, config provider.Config) (*balancer.LoadBalancer, func()) {
	t.Helper()
	file, err := provider.Open(t.Context(), config)
	require.NoError(t, err)
	lb, err := balancer.Start(t.Context(), file)
	require.NoError(t, err)
	return lb, func() {
		require.NoError(t, lb.Close(t.Context()))
		require.NoError(t, file.Close())
	}
}

func change(t *testing.T, lb *balancer.LoadBalancer, kind balancer.Kind, endpoints ...balancer.Endpoint) {
	t.Helper()
	for _, e := range endpoints {
		require.NoError(t, lb.Submit(balancer.Request{Kind: kind, Value: e}))
	}
	require.NoError(t, lb.Flush(t.Context()))
}

func serve(t *testing.T, name string, host netip.Addr, port balancer.Port) {
	t.Helper()
	_, err := servertest.Serve(t, name, host, port)
	require.NoError(t, err)
}

// answering returns the names of the back ends that answer for a domain. Each of
// nginx's workers takes turns by itself, hence the many requests.
func answering(t *testing.T, site servertest.Site, domain string, port balancer.Port) []string {
	t.Helper()
	names := make(map[string]bool)
	for range 10 + 2*runtime.NumCPU() {
		name, err := site.Get(domain, port)
		require.NoError(t, err)
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func TestRealServerRoutesByHostName(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		port := site.Port(t)
		for i, name := range []string{"shop0", "shop1", "long"} {
			serve(t, name, site.Host(i), port)
		}
		longest := strings.Repeat(strings.Repeat("x", 63)+".", 4)[:253]
		shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "Shop.Test", Port: port}
		long := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: longest, Port: port}
		anyPort := balancer.BackEnd{Protocol: balancer.HTTP, Domain: "shop.test", HostIP: site.Host(1)}

		lb, stop := start(t, servertest.New(t, format, site.Bind).Config)
		defer stop()
		change(t, lb, balancer.Add, shop, long, shop.At(site.Host(0)), shop.At(site.Host(1)), anyPort, long.At(site.Host(2)))

		for _, host := range []string{"shop.test", "SHOP.test", "shop.test.", fmt.Sprintf("shop.test:%d", port)} {
			assert.Equal(t, []string{"shop0", "shop1"}, answering(t, site, host, port), host)
		}
		assert.Equal(t, []string{"long"}, answering(t, site, longest, port))
		_, err := site.Get("other.test", port)
		require.EqualError(t, err, "status 503")

		change(t, lb, balancer.Remove, shop.At(site.Host(0)), shop.At(site.Host(1)))
		assert.Equal(t, []string{"shop1"}, answering(t, site, "shop.test", port), "the default back end stays")

		change(t, lb, balancer.Remove, anyPort)
		_, err = site.Get("shop.test", port)
		require.EqualError(t, err, "status 503")
	})
}

func TestRealServerGainsAndLosesATCPPort(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		db := balancer.FrontEnd{Protocol: balancer.TCP, Domain: "db.test", Port: site.Port(t)}
		serve(t, "db0", site.Host(0), db.Port)
		serve(t, "db1", site.Host(1), db.Port)
		config := servertest.New(t, format, site.Bind).Config
		lb, stop := start(t, config)
		defer stop()
		require.NoError(t, lb.Flush(t.Context()))
		require.NoError(t, config.Reload(t.Context()), "the server starts on an empty table")

		for range 2 {
			change(t, lb, balancer.Add, db, db.At(site.Host(0)), db.At(site.Host(1)))
			assert.Equal(t, []string{"db0", "db1"}, answering(t, site, "any.name", db.Port))

			change(t, lb, balancer.Remove, db)
			_, err := site.Get("any.name", db.Port)
			require.ErrorIs(t, err, syscall.ECONNREFUSED)
		}
	})
}

func TestRealServerSpeaksIPv6(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("this machine has no IPv6 loopback: %v", err)
	}
	require.NoError(t, probe.Close())

	var loopback sync.Mutex // IPv6 has only one
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		loopback.Lock()
		defer loopback.Unlock()
		v4, v6 := servertest.NewSite(), servertest.Site{Bind: netip.IPv6Loopback()}
		for _, way := range []struct{ front, back servertest.Site }{{v4, v6}, {v6, v4}} {
			shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: v6.Port(t)}
			serve(t, "shop", way.back.Bind, shop.Port)
			lb, stop := start(t, servertest.New(t, format, way.front.Bind).Config)
			change(t, lb, balancer.Add, shop, shop.At(way.back.Bind))
			assert.Equal(t, []string{"shop"}, answering(t, way.front, shop.Domain, shop.Port))
			stop()
		}
	})
}

func TestRealServerKeepsEverythingOverARestart(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		port := site.Port(t)
		shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: port}
		blog := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "blog.test", Port: port}
		wiki := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "wiki.test", Port: port}
		for i, f := range []balancer.FrontEnd{shop, blog, wiki} {
			serve(t, f.Domain, site.Host(i), port)
		}
		config := servertest.New(t, format, site.Bind).Config

		lb, stop := start(t, config)
		change(t, lb, balancer.Add, shop, shop.At(site.Host(0)), blog, wiki.At(site.Host(2)))
		stop()
		lb, stop = start(t, config)
		defer stop()
		change(t, lb, balancer.Add, blog.At(site.Host(1)), wiki)

		for _, f := range []balancer.FrontEnd{shop, blog, wiki} {
			assert.Equal(t, []string{f.Domain}, answering(t, site, f.Domain, port))
		}
	})
}
