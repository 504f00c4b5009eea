package view_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// backtrack finds the default route as its definition says, in exponential time.
func backtrack(links []view.Link, at, goal view.Peer, path []view.Hop) []view.Hop {
	if at == goal {
		return path
	}
	for _, l := range links {
		near := view.Peer{IsSwitch: true, ID: int32(l.Switch)}
		used := slices.ContainsFunc(path, func(h view.Hop) bool { return h.Link == l.ID })
		if used || at != near && at != l.Peer || !at.IsSwitch && len(path) > 0 {
			continue
		}
		next := l.Peer
		if at == l.Peer {
			next = near
		}
		found := backtrack(links, next, goal, append(slices.Clip(path), view.Hop{Link: l.ID, Inbound: at == l.Peer}))
		if found != nil || !at.IsSwitch {
			return found
		}
	}
	return nil
}

func TestDefaultRoutesAreThoseOfABacktrackingSearch(t *testing.T) {
	const nodes, switches = 4, 4
	rapid.Check(t, func(t *rapid.T) {
		network, capacity := view.NewNetwork(), rapid.Int64Range(-1, 9)
		anySwitch := rapid.Map(rapid.Int32Range(0, switches-1), func(i int32) view.SwitchID { return view.SwitchID(i) })
		for range switches {
			network.AddSwitch(capacity.Draw(t, "capacity"))
		}
		for range rapid.IntRange(4, 14).Draw(t, "links") {
			if s := anySwitch.Draw(t, "switch"); rapid.Bool().Draw(t, "trunk") {
				network.Bridge(s, anySwitch.Draw(t, "peer"), capacity.Draw(t, "capacity"))
			} else {
				network.Connect(s, model.Node(rapid.Int32Range(0, nodes-1).Draw(t, "node")), capacity.Draw(t, "capacity"))
			}
		}
		router := network.Router()
		for pair := range model.Node(nodes * nodes) {
			from, to := pair/nodes, pair%nodes
			network.SetRoute(from, to, backtrack(network.Links(), view.Peer{ID: int32(from)}, view.Peer{ID: int32(to)}, nil)...)
			want, wantBandwidth, wantOK := network.Router().Route(from, to, nil)
			got, bandwidth, ok := router.Route(from, to, nil)
			require.Equal(t, wantOK, ok)
			require.Equal(t, wantBandwidth, bandwidth)
			require.ElementsMatch(t, want, got)
		}
	})
}

func TestStaticRoutesHaveNoFallback(t *testing.T) {
	m, network := model.New(), view.NewNetwork()
	a, b, hub := m.AddNode(), m.AddNode(), network.AddSwitch(700)
	up, down := network.Connect(hub, a, 1000), network.Connect(hub, b, view.Unlimited)
	network.SetRoute(a, b, view.Hop{Link: up, Inbound: true}, view.Hop{Link: down}, view.Hop{Link: up, Inbound: true})
	require.NoError(t, network.Validate(m))
	router := network.Router()

	channels, bandwidth, ok := router.Route(a, b, nil)
	require.True(t, ok)
	assert.EqualValues(t, 700, bandwidth)
	var names []string
	for _, c := range channels {
		names = append(names, fmt.Sprint(router.ChannelName(m, int(c)), ": ", router.Limits()[c]))
	}
	assert.ElementsMatch(t, []string{"switch 0: 700", "link 0 from node#0 to switch 0: 1000"}, names)

	_, _, ok = router.Route(b, a, nil)
	assert.False(t, ok)
}

func TestNetworkValidate(t *testing.T) {
	for want, spoil := range map[string]func(*view.Network, *model.Model){
		"switch 0 is declared twice":                     func(n *view.Network, _ *model.Model) { n.DeclareSwitch(view.Switch{}) },
		"link 0 is declared twice":                       func(n *view.Network, _ *model.Model) { n.DeclareLink(view.Link{}) },
		"link 1 joins switch 7, which the network lacks": func(n *view.Network, _ *model.Model) { n.Connect(7, 0, 1) },
		"link 1 joins switch 8, which the network lacks": func(n *view.Network, _ *model.Model) { n.Bridge(0, 8, 1) },
		"link 1 joins node#9, which the model lacks":     func(n *view.Network, _ *model.Model) { n.Connect(0, 9, 1) },
		"switch 1 has a capacity of 2147483648 Mbit/s":   func(n *view.Network, _ *model.Model) { n.AddSwitch(view.Unlimited + 1) },
		"the route from node#0 to node#0 takes link 4":   func(n *view.Network, _ *model.Model) { n.SetRoute(0, 0, view.Hop{Link: 4}) },
		"the route from node#0 to node#9 names a node":   func(n *view.Network, _ *model.Model) { n.SetRoute(0, 9) },
		`attribute memUsed of vm#2 is "1G"`: func(_ *view.Network, m *model.Model) {
			m.VMAttributes().Set(2, "memUsed", model.String("1G"))
		},
		"attribute coldDirtyRate of vm#2 is -0.5": func(_ *view.Network, m *model.Model) {
			m.VMAttributes().Set(2, "coldDirtyRate", model.Float(-0.5))
		},
	} {
		m, network := model.New(), view.NewNetwork()
		network.Connect(network.AddSwitch(-1), m.AddNode(), 1000)
		spoil(network, m)
		require.ErrorContains(t, network.Validate(m), want)
		_, _, ok := network.Router().Route(0, 5, nil)
		assert.False(t, ok, want)
	}
}

func TestTransferTime(t *testing.T) {
	for _, test := range []struct {
		memory    view.Memory
		bandwidth int64
		want      int // 0 if it never ends
	}{
		{view.Memory{Used: 1000, HotDirtySize: 5, HotDirtyDuration: 2}, 1000, 9},
		{view.Memory{Used: 3000, HotDirtySize: 5, HotDirtyDuration: 2}, 1000, 27},
		{view.Memory{Used: 4000, HotDirtySize: 56, HotDirtyDuration: 2, ColdDirtyRate: 22.6}, 1000, 45},
		{view.Memory{Used: 200, HotDirtySize: 100, HotDirtyDuration: 2}, 900, 4},
		{view.Memory{}, 1000, 1},
		{view.Memory{Used: 1e9, ColdDirtyRate: 1e12}, view.Unlimited, 1},
		{view.Memory{Used: 1000, ColdDirtyRate: 100}, 900, 0},
		{view.Memory{Used: 1000, HotDirtySize: 200, HotDirtyDuration: 2}, 900, 0},
		{view.Memory{Used: 1e12}, 1, 0},
		{view.Memory{}, 0, 0},
	} {
		got, ok := test.memory.TransferTime(test.bandwidth)
		assert.Equal(t, test.want, got, "%+v", test)
		assert.Equal(t, test.want > 0, ok, "%+v", test)
	}
}

func TestMemoryOf(t *testing.T) {
	m := model.New()
	_, err := view.MemoryOf(m, 0)
	require.ErrorIs(t, err, view.ErrNoMemUsed)

	m.VMAttributes().Set(0, "memUsed", model.Int(512))
	m.VMAttributes().Set(0, "coldDirtyRate", model.Float(2.5))
	memory, err := view.MemoryOf(m, 0)
	require.NoError(t, err)
	assert.Equal(t, view.Memory{Used: 512, HotDirtySize: 5, HotDirtyDuration: 2, ColdDirtyRate: 2.5}, memory)
}

// BenchmarkRouter makes a router for racks of 40 under a core, and finds a route from each node.
func BenchmarkRouter(b *testing.B) {
	for _, nodes := range []model.Node{120, 5000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			network := view.NewNetwork()
			core, rack := network.AddSwitch(-1), view.SwitchID(0)
			for n := range nodes {
				if n%40 == 0 {
					rack = network.AddSwitch(40_000)
					network.Bridge(core, rack, 10_000)
				}
				network.Connect(rack, n, 1000)
			}
			var channels []int32
			for b.Loop() {
				router := network.Router()
				for n := range nodes {
					channels, _, _ = router.Route(n, nodes-1-n, channels)
				}
			}
			require.Len(b, channels, 6)
		})
	}
}

func TestRacksFollowTheFirstLinkOfEachNode(t *testing.T) {
	n := view.NewNetwork()
	a, b := n.AddSwitch(view.Unlimited), n.AddSwitch(view.Unlimited)
	n.Bridge(a, b, 1000)
	for node, s := range []view.SwitchID{b, a, b} {
		n.Connect(s, model.Node(node), 1000)
	}
	n.Connect(a, 0, 1000)
	assert.Equal(t, [][]model.Node{{0, 2}, {1}}, n.Racks())
}
