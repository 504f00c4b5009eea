package service_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func shop() balancer.FrontEnd {
	return balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 80}
}

// address gives node 3 the address 10.0.0.3.
func address(n model.Node) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}) }

// cluster has a VM that serves the shop on each of the hosts, or ready for NoNode.
func cluster(t require.TestingT, nodes int, hosts ...model.Node) *model.Model {
	m, v := model.New(), new(service.View)
	for range nodes {
		n := m.AddNode()
		require.NoError(t, v.SetAddress(n, address(n)))
	}
	var vms []model.VM
	for _, host := range hosts {
		if host == model.NoNode {
			vms = append(vms, m.AddReadyVM())
		} else {
			vms = append(vms, m.AddRunningVM(host))
		}
	}
	require.NoError(t, v.Serve(shop(), vms...))
	m.Attach(v)
	return m
}

func migrate(vm model.VM, from, to model.Node, start int) plan.Action {
	return plan.Action{Kind: plan.MigrateVM, VM: vm, From: from, To: to, Start: start, End: start + 1}
}

// stage is a provider and a driver that note what they are asked, and when.
type stage struct {
	initial balancer.Table
	refuses func(nodes string) bool
	outcome error // of every action
	began   time.Time

	options   []service.Option
	slowness  time.Duration // of each update
	interrupt time.Duration // when the run's context ends, if it does

	mu  sync.Mutex
	log []string
}

func (s *stage) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, fmt.Sprintf("%v %s", time.Since(s.began), text))
}

func (s *stage) Discover(context.Context) (balancer.Table, error) { return s.initial, nil }

func (s *stage) Update(_ context.Context, table balancer.Table) (bool, error) {
	time.Sleep(s.slowness)
	var nodes strings.Builder
	for _, host := range table.Hosts() {
		fmt.Fprint(&nodes, host.IP.As4()[3])
	}
	if s.refuses != nil && s.refuses(nodes.String()) {
		return false, errors.New("reload failed")
	}
	s.note("serving " + nodes.String())
	return true, nil
}

func (s *stage) Do(_ context.Context, step plan.Step) error {
	s.note(step.Action.Kind.String())
	time.Sleep(time.Second)
	return s.outcome
}

// play runs the actions on the fake clock of synctest.
func (s *stage) play(t *testing.T, m *model.Model, actions ...plan.Action) (reached *model.Model, failure error) {
	synctest.Test(t, func(t *testing.T) {
		s.began = time.Now()
		lb, err := balancer.Start(t.Context(), s)
		require.NoError(t, err)
		driver, err := service.NewDriver(t.Context(), m, lb, s, s.options...)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(s.interrupt, time.Hour))
		defer cancel()
		reached, failure = plan.Run(ctx, &plan.Plan{Origin: m, Actions: actions}, driver)
		_ = lb.Close(t.Context()) // the log tells
	})
	return reached, failure
}

func TestDriverFollowsEachKindOfAction(t *testing.T) {
	s := &stage{}
	_, err := s.play(t, cluster(t, 4, 0, 1, model.NoNode),
		migrate(0, 0, 2, 0),
		plan.Action{Kind: plan.SuspendVM, VM: 1, From: 1, To: 1, Start: 1, End: 2},
		plan.Action{Kind: plan.ResumeVM, VM: 1, From: 1, To: 3, Start: 2, End: 3},
		plan.Action{Kind: plan.BootVM, VM: 2, Node: 1, Start: 3, End: 4},
		plan.Action{Kind: plan.ShutdownNode, Node: 0, Start: 4, End: 5},
		plan.Action{Kind: plan.KillVM, VM: 1, Node: 3, Start: 5, End: 6},
	)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"0s serving 01",
		"0s serving 1", "5s migrateVM", "6s serving 12",
		"6s serving 2", "11s suspendVM",
		"12s resumeVM", "13s serving 23",
		"13s bootVM", "14s serving 123",
		"14s shutdownNode",
		"15s serving 12", "20s killVM",
	}, s.log)
}

func TestDriverFollowsAReinstantiation(t *testing.T) {
	s, m := &stage{}, cluster(t, 2, 0)
	reached, err := s.play(t, m,
		plan.Action{Kind: plan.ForgeVM, VM: 1, End: 1},
		plan.Action{Kind: plan.BootVM, VM: 1, Node: 1, Start: 1, End: 2, Pre: []plan.Event{{Kind: plan.SubstituteEvent, VM: 0, NewVM: 1}}},
		plan.Action{Kind: plan.ShutdownVM, VM: 0, Node: 0, Start: 2, End: 3},
	)
	require.NoError(t, err)
	assert.Equal(t, []string{"0s serving 0", "0s forgeVM", "1s bootVM", "2s serving 01", "2s serving 1", "7s shutdownVM"}, s.log)

	for m, want := range map[*model.Model][]model.VM{m: {0}, reached: {0, 1}} {
		v, _ := service.FindView(m)
		servers, _ := v.Servers(shop())
		assert.Equal(t, want, servers.Elements())
	}
}

func TestBackEndStaysWhileAnyVMOfItsNodeServes(t *testing.T) {
	s := &stage{}
	_, err := s.play(t, cluster(t, 2, 0, 0), migrate(0, 0, 1, 0), migrate(1, 0, 1, 1))
	require.NoError(t, err)
	assert.Equal(t, []string{"0s serving 0", "5s migrateVM", "6s serving 01", "6s serving 1", "11s migrateVM"}, s.log)
}

func TestVMJoinsAgainIfItsActionFails(t *testing.T) {
	s := &stage{outcome: errors.New("no route")}
	_, err := s.play(t, cluster(t, 3, 0, 1), migrate(0, 0, 2, 0))
	require.ErrorIs(t, err, s.outcome)
	assert.Equal(t, []string{"0s serving 01", "0s serving 1", "5s migrateVM", "6s serving 01"}, s.log)

	s = &stage{outcome: plan.ErrOutcomeUnknown}
	_, err = s.play(t, cluster(t, 3, 0, 1), migrate(0, 0, 2, 0))
	require.ErrorIs(t, err, s.outcome)
	assert.Equal(t, []string{"0s serving 01", "0s serving 1", "5s migrateVM"}, s.log)
}

func TestInterruptionCallsOffAnActionThatHasNotBegun(t *testing.T) {
	for name, c := range map[string]struct {
		*stage
		want []string
	}{
		"in the grace": {&stage{interrupt: 2 * time.Second}, []string{"0s serving 01", "0s serving 1", "2s serving 01"}},
		"in the reload, with no grace": {
			&stage{interrupt: time.Second, slowness: 2 * time.Second, options: []service.Option{service.Grace(0)}},
			[]string{"2s serving 01", "4s serving 1", "6s serving 01"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.play(t, cluster(t, 3, 0, 1), migrate(0, 0, 2, 0))
			require.EqualError(t, err, "stopped after 0 of 1 actions: context deadline exceeded")
			assert.Equal(t, c.want, c.log)
		})
	}
}

func TestFailureCallsOffAnActionInItsGrace(t *testing.T) {
	s := &stage{outcome: errors.New("no power")}
	m := cluster(t, 3, 0, 1)
	_, err := s.play(t, m, migrate(0, 0, 2, 0), plan.Action{Kind: plan.BootNode, Node: spareNode(t, m), End: 1})
	require.EqualError(t, err, "stopped after 0 of 2 actions: boot node#3: no power")
	assert.ElementsMatch(t, []string{"0s serving 01", "0s bootNode", "0s serving 1", "1s serving 01"}, s.log)
}

func spareNode(t *testing.T, m *model.Model) model.Node {
	n := m.AddOfflineNode()
	v, _ := service.FindView(m)
	require.NoError(t, v.SetAddress(n, address(n)))
	return n
}

func TestNoVMStopsWhileTheBalancerFails(t *testing.T) {
	// Node 2 can never join, so the first VM moves, and the second must not.
	s := &stage{refuses: func(nodes string) bool { return strings.Contains(nodes, "2") }}
	reached, err := s.play(t, cluster(t, 4, 0, 1), migrate(0, 0, 2, 0), migrate(1, 1, 3, 1))
	require.ErrorContains(t, err, "vm#1 from node#1 to node#3: taking it out of the load balancer: reload failed")
	assert.Equal(t, []string{"0s serving 01", "0s serving 1", "5s migrateVM"}, s.log)
	assert.Equal(t, []model.Node{2, 1}, []model.Node{reached.Host(0), reached.Host(1)})
}

func TestNewDriverRemovesOnlyItsOwnStaleBackEnds(t *testing.T) {
	blog := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "blog.test", Port: 80}
	table, err := balancer.Match([]balancer.FrontEnd{shop(), blog}, []balancer.BackEnd{shop().At(address(1)), blog.At(address(2)), shop().At(address(9))})
	require.NoError(t, err)
	s := &stage{initial: table}
	_, err = s.play(t, cluster(t, 3, 0))
	require.NoError(t, err)
	assert.Equal(t, []string{"0s serving 029"}, s.log)
}

func TestNewDriverNeedsAWholeView(t *testing.T) {
	_, err := service.NewDriver(t.Context(), model.New(), nil, nil)
	require.ErrorContains(t, err, "no services view")
	m := cluster(t, 1)
	m.AddNode()
	_, err = service.NewDriver(t.Context(), m, nil, nil)
	require.ErrorContains(t, err, "node#1 has no address")
}
