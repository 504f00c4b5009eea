package balancer_test

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
)

func web(domain string) balancer.FrontEnd {
	return balancer.FrontEnd{Protocol: balancer.HTTP, Domain: domain, Port: 80}
}

func host(i int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
}

// memory is a provider that holds its table.
type memory struct {
	table    balancer.Table
	failures int           // how many updates fail before one succeeds
	slowness time.Duration // of each update
	busy     []balancer.Port
}

var (
	errReload = errors.New("reload failed")
	errBusy   = errors.New("address already in use")
)

func (m *memory) Discover(context.Context) (balancer.Table, error) { return m.table, nil }

func (m *memory) Update(_ context.Context, table balancer.Table) (bool, error) {
	time.Sleep(m.slowness)
	if m.failures--; m.failures >= 0 {
		return false, errReload
	}
	for _, h := range table.Hosts() {
		for _, p := range h.Pairs {
			if slices.Contains(m.busy, p.FrontEnd.Port) {
				return false, &balancer.PortError{Address: p.Server(), Err: errBusy}
			}
		}
	}
	m.table = table
	return true, nil
}

// rig is a load balancer and what it has reported, with the time of each report.
type rig struct {
	*balancer.LoadBalancer
	t *testing.T

	mu      sync.Mutex
	updates []balancer.Update
	seconds []float64
}

// withRig runs a test on the fake clock of synctest.
func withRig(t *testing.T, provider *memory, test func(*testing.T, *rig), options ...balancer.Option) {
	synctest.Test(t, func(t *testing.T) {
		r, began := &rig{t: t}, time.Now()
		var err error
		r.LoadBalancer, err = balancer.Start(t.Context(), provider, append(options, balancer.OnUpdate(func(u balancer.Update) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.updates, r.seconds = append(r.updates, u), append(r.seconds, time.Since(began).Seconds())
		}))...)
		require.NoError(t, err)
		test(t, r)
	})
}

func (r *rig) submit(kind balancer.Kind, endpoints ...balancer.Endpoint) {
	for _, e := range endpoints {
		require.NoError(r.t, r.Submit(balancer.Request{Kind: kind, Value: e}))
	}
}

// settle lets an hour pass, and returns the reports so far and their times.
func (r *rig) settle() ([]balancer.Update, []float64) {
	time.Sleep(time.Hour)
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.updates), slices.Clone(r.seconds)
}

func TestWindowGathersChangesFromTheFirst(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		shop := web("shop.test")
		time.Sleep(3 * time.Second)
		r.submit(balancer.Add, shop)
		time.Sleep(9 * time.Second)
		r.submit(balancer.Add, shop.At(host(1)))

		updates, seconds := r.settle()
		require.Equal(t, []float64{13}, seconds)
		assert.Equal(t, []balancer.Endpoint{shop, shop.At(host(1))}, updates[0].Added)
		assert.Equal(t, []balancer.Host{{IP: host(1), Pairs: []balancer.Pair{{shop, shop.At(host(1))}}}}, updates[0].Table.Hosts())
	})
}

func TestSteadyStreamCannotStarveTheWindow(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		for i := range 9 {
			r.submit(balancer.Add, web("shop.test").At(host(i+1)))
			time.Sleep(2 * time.Second)
		}
		_, seconds := r.settle()
		assert.Equal(t, []float64{5, 11, 17}, seconds)
	}, balancer.Window(5*time.Second))
}

func TestRequestsThatChangeNothingEmitNothing(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, web("shop.test"))
		require.NoError(t, r.Flush(t.Context()))

		r.submit(balancer.Add, web("SHOP.test."))
		r.submit(balancer.Remove, web("blog.test"))
		time.Sleep(time.Second)
		r.submit(balancer.Add, web("wiki.test")) // this one opens the window
		time.Sleep(time.Minute)
		r.submit(balancer.Remove, web("wiki.test"))
		r.submit(balancer.Add, web("wiki.test"))

		_, seconds := r.settle()
		assert.Equal(t, []float64{0, 11}, seconds)
	})
}

func TestFlushEndsTheWindow(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, web("shop.test"))
		time.Sleep(4 * time.Second)
		require.NoError(t, r.Flush(t.Context()))
		time.Sleep(time.Second)
		r.submit(balancer.Remove, web("shop.test"))

		updates, seconds := r.settle()
		require.Equal(t, []float64{4, 15}, seconds)
		assert.Equal(t, []balancer.Endpoint{web("shop.test")}, updates[1].Removed)
		assert.Empty(t, updates[1].Added)
	})
}

func TestCloseFlushesAndTakesNoMore(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, web("shop.test"))
		require.NoError(t, r.Close(t.Context()))
		require.ErrorIs(t, r.Submit(balancer.Request{Kind: balancer.Add, Value: web("blog.test")}), balancer.ErrClosed)
		_, seconds := r.settle()
		assert.Equal(t, []float64{0}, seconds)
	})
}

func TestFailedUpdateIsTriedAgainEverLessOften(t *testing.T) {
	withRig(t, &memory{failures: 8}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, web("shop.test"))
		time.Sleep(20 * time.Second)
		r.submit(balancer.Add, web("wiki.test"))

		updates, seconds := r.settle()
		require.Equal(t, []float64{10, 10.5, 11.5, 13.5, 17.5, 25.5, 41.5, 71.5, 101.5}, seconds)
		require.ErrorIs(t, updates[7].Err, errReload)
		require.NoError(t, updates[8].Err)
		assert.Equal(t, []balancer.Endpoint{web("shop.test"), web("wiki.test")}, updates[8].Added)
	})
}

func TestFlushOutlastsTwoFailures(t *testing.T) {
	withRig(t, &memory{failures: 2}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, web("shop.test"))
		require.NoError(t, r.Flush(t.Context()))
		_, seconds := r.settle()
		assert.Equal(t, []float64{0, 0.5, 1.5}, seconds)
	})
}

func TestAttemptsGoOnAfterAFailedFlushButNotAfterClose(t *testing.T) {
	withRig(t, &memory{failures: 3}, func(t *testing.T, r *rig) {
		require.ErrorIs(t, r.Flush(t.Context()), errReload)
		updates, _ := r.settle()
		require.Len(t, updates, 4)
		require.NoError(t, updates[3].Err)
	})
	withRig(t, &memory{failures: 3}, func(t *testing.T, r *rig) {
		require.ErrorIs(t, r.Close(t.Context()), errReload)
		updates, _ := r.settle()
		assert.Len(t, updates, 3)
	})
}

func TestSlowProviderHoldsNoRequestBack(t *testing.T) {
	withRig(t, &memory{slowness: time.Minute}, func(t *testing.T, r *rig) {
		began := time.Now()
		r.submit(balancer.Add, web("shop.test"))
		time.Sleep(15 * time.Second)
		r.submit(balancer.Add, web("wiki.test"))
		assert.Equal(t, 15*time.Second, time.Since(began))

		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, r.Flush(brief), context.DeadlineExceeded)
		require.NoError(t, r.Flush(t.Context()))
		assert.Equal(t, 130*time.Second, time.Since(began), "a flush waits for its own requests")

		updates, seconds := r.settle()
		require.Equal(t, []float64{70, 130}, seconds)
		assert.Equal(t, []balancer.Endpoint{web("wiki.test")}, updates[1].Added)
	})
}

func TestStartKeepsWhatTheProviderDiscovers(t *testing.T) {
	shop := web("shop.test")
	table, err := balancer.Match([]balancer.FrontEnd{web("blog.test")}, []balancer.BackEnd{shop.At(host(1))})
	require.NoError(t, err)
	withRig(t, &memory{table: table}, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, shop)
		updates, _ := r.settle()
		require.Len(t, updates, 1)
		assert.Equal(t, []balancer.Endpoint{shop}, updates[0].Added)
		assert.Equal(t, []balancer.FrontEnd{web("blog.test"), shop}, updates[0].Table.FrontEnds())
		assert.Len(t, updates[0].Table.Hosts(), 1)
	})
}

func TestTCPFrontEndHasItsPortToItself(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		db := balancer.FrontEnd{Protocol: balancer.TCP, Domain: "db.test", Port: 80}
		add := func(f balancer.FrontEnd) error { return r.Submit(balancer.Request{Kind: balancer.Add, Value: f}) }

		r.submit(balancer.Add, web("a.test"), web("b.test"))
		r.submit(balancer.Remove, web("a.test"), db)
		require.ErrorContains(t, add(db), "cannot share its port with http front ends")
		r.submit(balancer.Remove, web("b.test"))
		r.submit(balancer.Add, db, db)
		require.ErrorContains(t, add(web("a.test")), "cannot share its port with tcp://db.test:80")
		require.ErrorContains(t, add(balancer.FrontEnd{Protocol: balancer.TCP, Domain: "a.test", Port: 80}), "cannot share")
		require.NoError(t, r.Close(t.Context()))
	})
}

func TestBadArgumentsAreErrors(t *testing.T) {
	_, err := balancer.Start(t.Context(), &memory{}, balancer.Window(-time.Second))
	require.ErrorContains(t, err, "cannot be negative")
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		require.ErrorContains(t, r.Submit(balancer.Request{Kind: balancer.Add}), "neither a FrontEnd nor a BackEnd")
		require.ErrorContains(t, r.Submit(balancer.Request{Value: web("a.test")}), "neither add nor remove")
	})
}

func TestBusyPortHoldsBackOnlyWhatWouldOpenIt(t *testing.T) {
	shop := web("shop.test")
	idle := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "idle.test", Port: 81}
	secure := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 82}
	anyPort := balancer.BackEnd{Protocol: balancer.HTTP, Domain: "shop.test", HostIP: host(2)}
	initial, err := balancer.Match([]balancer.FrontEnd{shop, idle}, []balancer.BackEnd{shop.At(host(1))})
	require.NoError(t, err)
	provider := &memory{table: initial, busy: []balancer.Port{81, 82}}
	withRig(t, provider, func(t *testing.T, r *rig) {
		r.submit(balancer.Add, idle.At(host(1)), secure, anyPort)
		r.settle()
		r.submit(balancer.Remove, shop.At(host(1)))
		updates, seconds := r.settle()

		var inEffect []float64
		for i, u := range updates {
			if u.Err == nil {
				inEffect = append(inEffect, seconds[i])
			}
		}
		assert.Equal(t, []float64{10, 3610}, inEffect, "each change takes a window, and a retry reloads nothing")
		require.ErrorIs(t, r.Flush(t.Context()), errBusy)
		assert.ElementsMatch(t, []balancer.FrontEnd{shop, idle}, provider.table.FrontEnds())
		assert.Equal(t, []balancer.BackEnd{anyPort}, provider.table.BackEnds())

		provider.busy = nil
		require.NoError(t, r.Close(t.Context()))
		assert.ElementsMatch(t, []balancer.FrontEnd{shop, idle, secure}, provider.table.FrontEnds())
		assert.ElementsMatch(t, []balancer.BackEnd{anyPort, idle.At(host(1))}, provider.table.BackEnds())
	})
}
