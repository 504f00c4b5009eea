package service_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/servertest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// hypervisor is a driver whose VMs are HTTP servers, and their clients. A
// migration is as rough as can be: the server is cut off, misses some requests,
// and comes back on the other node.
type hypervisor struct {
	t     *testing.T
	site  servertest.Site
	front balancer.FrontEnd

	mu       sync.Mutex
	stops    map[model.VM]func() error
	answers  map[string]int
	failures []error
}

func (h *hypervisor) boot(vm model.VM, n model.Node) error {
	stop, err := servertest.Serve(h.t, fmt.Sprintf("vm%d on node%d", vm, n), h.site.Host(int(n)), h.front.Port)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stops[vm] = stop
	return err
}

func (h *hypervisor) Do(_ context.Context, step plan.Step) error {
	if step.Action.Kind != plan.MigrateVM {
		return nil
	}
	h.mu.Lock()
	stop := h.stops[step.Action.VM]
	h.mu.Unlock()
	if err := stop(); err != nil {
		return err
	}
	h.request(context.Background(), 20)
	return h.boot(step.Action.VM, step.Action.To)
}

// request sends that many requests, unless ctx ends first.
func (h *hypervisor) request(ctx context.Context, count int) {
	for ; count > 0 && ctx.Err() == nil; count-- {
		answer, err := h.site.Get(h.front.Domain, h.front.Port)
		h.mu.Lock()
		if h.answers[answer]++; err != nil {
			h.failures = append(h.failures, err)
		}
		h.mu.Unlock()
		time.Sleep(time.Millisecond) // which spreads the stream over the run
	}
}

// Both VMs of the shop must move, so only the constraint keeps one of them serving.
func TestRealServerDrainsNodesWithNoRequestFailing(t *testing.T) {
	servertest.Each(t, func(t *testing.T, format provider.Format) {
		site := servertest.NewSite()
		front := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: site.Port(t)}
		h := &hypervisor{t: t, site: site, front: front, stops: map[model.VM]func() error{}, answers: map[string]int{}}
		m, v := model.New(), new(service.View)
		m.Attach(v)
		for i := range 4 {
			require.NoError(t, v.SetAddress(m.AddNode(), site.Host(i)))
		}
		for n := range model.Node(2) {
			vm := m.AddRunningVM(n)
			require.NoError(t, v.Serve(front, vm))
			require.NoError(t, h.boot(vm, n))
		}
		inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{
			constraint.Offline(0), constraint.Offline(1), constraint.Fence(0, 2), constraint.Fence(1, 3), service.InService(front, 1),
		}}
		result, err := solve(t.Context(), inst)
		require.NoError(t, err)

		file, err := provider.Open(t.Context(), servertest.New(t, format, site.Bind).Config)
		require.NoError(t, err)
		lb, err := balancer.Start(t.Context(), file)
		require.NoError(t, err)
		// This server's reload returns only once it has switched over.
		driver, err := service.NewDriver(t.Context(), m, lb, h, service.Grace(0))
		require.NoError(t, err)

		h.request(t.Context(), 20)
		streaming, stopStream := context.WithCancel(t.Context())
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() { h.request(streaming, 2000) })
		}
		reached, err := plan.Run(t.Context(), result.Plan, driver)
		h.request(t.Context(), 40)
		stopStream()
		clients.Wait()

		require.NoError(t, err)
		assert.False(t, reached.Online(0) || reached.Online(1))
		assert.Empty(t, h.failures)
		for _, server := range []string{"vm0 on node0", "vm1 on node1", "vm0 on node2", "vm1 on node3"} {
			assert.Positive(t, h.answers[server], server)
		}
		t.Log(h.answers)
		require.NoError(t, lb.Close(t.Context()))
		require.NoError(t, file.Close())
	})
}
