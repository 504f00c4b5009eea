package provider_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/internal/servertest"
)

// live is a real server that is reloaded by a signal, in front of a shop with the back ends "0" and "1".
type live struct {
	fixture
	t      *testing.T
	server *servertest.Server
	site   servertest.Site
	shop   balancer.FrontEnd
}

func newLive(t *testing.T, format provider.Format, protocol balancer.Protocol) *live {
	l := &live{t: t, site: servertest.NewSite()}
	l.shop = balancer.FrontEnd{Protocol: protocol, Domain: "shop.test", Port: l.site.Port(t)}
	serve(t, "0", l.site.Host(0), l.shop.Port)
	serve(t, "1", l.site.Host(1), l.shop.Port)
	l.server = servertest.New(t, format, l.site.Bind)
	l.Config = l.server.Config
	return l
}

// start does as the manual says: a first file, then the server, then updates with a reload.
func (l *live) start() *live {
	l.Reload = nil
	require.NoError(l.t, l.update(l.t, balancer.Table{}))
	signal := provider.Shell(l.server.Start(l.t))
	l.Reload = l.server.Config.Reload // which leaves no reload under way
	require.NoError(l.t, l.serveFrom(0))
	l.Reload = signal
	return l
}

// serveFrom leaves the shop, and any more front ends, with one back end.
func (l *live) serveFrom(host int, more ...balancer.FrontEnd) error {
	frontEnds := append([]balancer.FrontEnd{l.shop}, more...)
	var backEnds []balancer.BackEnd
	for _, f := range frontEnds {
		backEnds = append(backEnds, f.At(l.site.Host(host)))
	}
	table, err := balancer.Match(frontEnds, backEnds)
	require.NoError(l.t, err)
	return l.update(l.t, table)
}

func (l *live) requireServed(by string) {
	l.t.Helper()
	require.Equal(l.t, []string{by}, answering(l.t, l.site, l.shop.Domain, l.shop.Port))
}

// onTakenPort returns a front end whose port another program has.
func (l *live) onTakenPort() balancer.FrontEnd {
	f := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "blog.test", Port: l.site.Port(l.t)}
	for f.Port == l.shop.Port {
		f.Port = l.site.Port(l.t)
	}
	serve(l.t, "another program", l.site.Bind, f.Port)
	return f
}

func TestRemovalIsInEffectWhenTheUpdateReturns(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		for _, host := range []int{1, 0, 1} {
			require.NoError(t, l.serveFrom(host))
			l.requireServed(fmt.Sprint(host))
		}
		l.Reload = provider.Shell("false")
		require.NoError(t, l.serveFrom(1), "a server that is seen to have the table needs no reload")
	})
}

func TestPortInUseFailsTheUpdateAndSpoilsNoOther(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		blog, before := l.onTakenPort(), l.text(t)
		refusal := fmt.Sprintf("cannot listen on %s:%d: address already in use", l.site.Bind, blog.Port)
		require.EqualError(t, l.serveFrom(0, blog), refusal)
		assert.Equal(t, before, l.text(t))

		require.NoError(t, l.serveFrom(1))
		l.requireServed("1")

		unprobed := strings.Replace(l.text(t), "# Probe", "# Lost", 1)
		require.NoError(t, os.WriteFile(l.Path, []byte(unprobed), 0o600))
		require.EqualError(t, l.serveFrom(0, blog), refusal, "though it is not known what the server has")
		assert.Equal(t, unprobed, l.text(t))
	})
}

func TestFileThatTheServerRejectsIsNotConfirmed(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		before, reload := l.text(t), l.Reload
		l.ConfirmTimeout = 200 * time.Millisecond
		l.Reload = func(ctx context.Context) error { // which spoils the new file after its validation
			if text := l.text(t); text != before {
				require.NoError(t, os.WriteFile(l.Path+".new", []byte(text+"nonsense;\n"), 0o600))
				require.NoError(t, os.Rename(l.Path+".new", l.Path))
				return reload(ctx)
			}
			return nil
		}
		require.ErrorIs(t, l.serveFrom(1), provider.ErrUnconfirmed)
		assert.Equal(t, before, l.text(t))
		l.awaitServed("0")
	})
}

func TestLostSignalIsSentAgain(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		reload := l.Reload
		l.Reload = func(ctx context.Context) error {
			if l.reloads++; l.reloads == 1 {
				return nil
			}
			return reload(ctx)
		}
		require.NoError(t, l.serveFrom(1))
		l.requireServed("1")
	})
}

func TestHAProxyThatIsStillReloadingGetsTheUpdate(t *testing.T) {
	t.Parallel()
	l := newLive(t, provider.HAProxy, balancer.HTTP)
	var addresses strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&addresses, netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}))
	}
	list := filepath.Join(t.TempDir(), "addresses")
	own := fmt.Sprintf("backend own\n    acl listed src -f %s\n", list)
	l.server.OwnFile = list + ".cfg"
	require.NoError(t, os.WriteFile(list, []byte(addresses.String()), 0o600))
	require.NoError(t, os.WriteFile(l.server.OwnFile, []byte(own), 0o600))
	l.start()

	for _, host := range []int{1, 0, 1} {
		require.NoError(t, l.Reload(t.Context())) // someone else's
		require.NoError(t, l.serveFrom(host))
		l.requireServed(fmt.Sprint(host))
	}
}

func TestServerThatMissedAFileIsReloadedWithNoChange(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		writeOnly := *l
		writeOnly.Reload = nil
		require.NoError(t, writeOnly.serveFrom(1))
		assert.NotContains(t, l.text(t), "Probe")
		l.requireServed("0")

		require.NoError(t, l.serveFrom(1))
		l.awaitServed("1")
	})
}

// awaitServed is for when no probe tells that the server has settled.
func (l *live) awaitServed(by string) {
	l.t.Helper()
	require.EventuallyWithT(l.t, func(c *assert.CollectT) {
		name, err := l.site.Get(l.shop.Domain, l.shop.Port)
		assert.NoError(c, err)
		assert.Equal(c, by, name)
	}, time.Minute, 10*time.Millisecond)
}

func TestFrontEndMayHaveTheProbesPort(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		_, line, _ := strings.Cut(l.text(t), "# Probe: http://")
		address, _, _ := strings.Cut(line, "/")
		probe := netip.MustParseAddrPort(address)
		// A front end on every address would clash likewise, but would leave the loopback interface.
		l.site.Bind, l.Bind, l.shop.Port = probe.Addr(), probe.Addr(), balancer.Port(probe.Port())
		host := int(probe.Addr().As4()[3]) % 100 // whose address is not the probe's
		serve(t, "moved", l.site.Host(host), l.shop.Port)
		require.NoError(t, l.serveFrom(host))
		l.requireServed("moved")
	})
}

// The stored files are as version 0.1.0 wrote them.
func TestFileWithNoProbeOpensWholeAndIsBroughtUpToDate(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP)
		stored, err := os.ReadFile(filepath.Join("testdata", string(format)+"-without-probe.conf"))
		require.NoError(t, err)
		onSite := strings.NewReplacer("127.0.9.", strings.TrimSuffix(l.site.Bind.String(), "1"), "18080", l.shop.Port.String())
		require.NoError(t, os.WriteFile(l.Path, []byte(onSite.Replace(string(stored))), 0o600))
		l.Reload = provider.Shell(l.server.Start(t))

		want, err := balancer.Match(
			[]balancer.FrontEnd{l.shop, {Protocol: balancer.TCP, Domain: "idle.test", Port: 5432}},
			[]balancer.BackEnd{l.shop.At(l.site.Host(0)), {Protocol: balancer.HTTP, Domain: "shop.test", HostIP: l.site.Host(1)}})
		require.NoError(t, err)
		require.Equal(t, want, l.discover(t))
		require.NoError(t, l.update(t, want))
		assert.Equal(t, want, l.discover(t))
		assert.Contains(t, l.text(t), "# Probe: ")
		assert.Equal(t, []string{"0", "1"}, answering(t, l.site, l.shop.Domain, l.shop.Port))
	})
}

// client is one connection to the shop.
type client struct {
	net.Conn
	responses *bufio.Reader
}

const request = "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n"

func (l *live) connect() client {
	conn, err := net.Dial("tcp", netip.AddrPortFrom(l.site.Bind, uint16(l.shop.Port)).String())
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(l.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return client{conn, bufio.NewReader(conn)}
}

// send returns the body of the response, or "" if the connection has been closed.
func (c client) send(text string) string {
	fmt.Fprint(c, text)
	response, err := http.ReadResponse(c.responses, nil)
	if err != nil {
		return ""
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestNoNewRequestReachesARemovedBackEnd(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		keptAlive, silent, slow, slowAgain := l.connect(), l.connect(), l.connect(), l.connect()
		require.Equal(t, "0", keptAlive.send(request))
		require.Equal(t, "0", slowAgain.send(request))
		start, end := request[:10], request[10:]
		fmt.Fprint(slow, start)
		fmt.Fprint(slowAgain, start)

		require.NoError(t, l.serveFrom(1))
		time.Sleep(service.DefaultGrace)
		assert.NotEqual(t, "0", keptAlive.send(request), "kept alive")
		assert.NotEqual(t, "0", silent.send(request), "connected ahead")
		assert.NotEqual(t, "0", slow.send(end), "half-way through its first request")
		assert.NotEqual(t, "0", slowAgain.send(end), "half-way through its second request")
	})
}

func TestConnectionThatWasBusyAtTheReloadTakesNoFurtherRequest(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.HTTP).start()
		listener, err := net.Listen("tcp", netip.AddrPortFrom(l.site.Host(2), uint16(l.shop.Port)).String())
		require.NoError(t, err)
		reloaded := make(chan struct{})
		streaming := http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Write(make([]byte, 1<<20)) //nolint:errcheck // more than a server buffers
			<-reloaded
			fmt.Fprint(w, "end")
		})}
		go streaming.Serve(listener) //nolint:errcheck // it ends with Close
		defer streaming.Close()      //nolint:errcheck // nothing is lost
		require.NoError(t, l.serveFrom(2))

		c := l.connect()
		fmt.Fprint(c, request)
		response, err := http.ReadResponse(c.responses, nil)
		require.NoError(t, err)
		defer response.Body.Close() //nolint:errcheck // it is only read
		err = l.serveFrom(1)
		close(reloaded)
		require.NoError(t, err)

		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(string(body), "end"), "the request under way finishes")
		assert.False(t, strings.HasSuffix(c.send(request), "end"), "the next one reached the removed back end")
	})
}

func TestOpenTCPConnectionStaysWithItsBackEnd(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		l := newLive(t, format, balancer.TCP).start()
		open := l.connect()
		require.Equal(t, "0", open.send(request))
		require.NoError(t, l.serveFrom(1))
		l.requireServed("1")
		assert.Equal(t, "0", open.send(request))
	})
}
