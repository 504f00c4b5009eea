package balancer_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/balancer"
)

func TestMatchAgreesWithTheCrossProduct(t *testing.T) {
	domain := rapid.SampledFrom([]string{"a.test", "b.test"})
	frontEnd := rapid.OneOf(
		rapid.Just(balancer.FrontEnd{Protocol: balancer.TCP, Domain: "a.test", Port: 3}),
		rapid.Custom(func(t *rapid.T) balancer.FrontEnd {
			return balancer.FrontEnd{Protocol: balancer.HTTP, Domain: domain.Draw(t, "domain"), Port: balancer.Port(rapid.IntRange(1, 2).Draw(t, "port"))}
		}))
	backEnd := rapid.Custom(func(t *rapid.T) balancer.BackEnd {
		return balancer.BackEnd{
			Protocol: rapid.SampledFrom([]balancer.Protocol{balancer.HTTP, balancer.TCP}).Draw(t, "protocol"),
			Domain:   domain.Draw(t, "domain"),
			Port:     balancer.Port(rapid.IntRange(0, 3).Draw(t, "port")),
			HostIP:   host(rapid.IntRange(1, 3).Draw(t, "host")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		frontEnds := rapid.SliceOfDistinct(frontEnd, rapid.ID).Draw(t, "front ends")
		backEnds := rapid.SliceOfDistinct(backEnd, rapid.ID).Draw(t, "back ends")
		wanted := make(map[netip.Addr][]balancer.Pair)
		for _, f := range frontEnds {
			for _, b := range backEnds {
				if f.Protocol == b.Protocol && f.Domain == b.Domain && (f.Port == b.Port || b.Port == balancer.DefaultPort) {
					wanted[b.HostIP] = append(wanted[b.HostIP], balancer.Pair{FrontEnd: f, BackEnd: b})
				}
			}
		}

		table, err := balancer.Match(frontEnds, slices.Concat(backEnds, backEnds))
		require.NoError(t, err)
		require.ElementsMatch(t, frontEnds, table.FrontEnds())
		require.ElementsMatch(t, backEnds, table.BackEnds())
		require.Len(t, table.Hosts(), len(wanted))
		for _, h := range table.Hosts() {
			require.ElementsMatch(t, wanted[h.IP], h.Pairs)
		}
	})
}

func TestMatchRefusesWhatNoServerCouldTake(t *testing.T) {
	_, err := balancer.Match([]balancer.FrontEnd{web("a.test;\nreturn 200")}, nil)
	require.ErrorContains(t, err, "is not a host name")
	_, err = balancer.Match(nil, []balancer.BackEnd{web("a.test").At(netip.Addr{})})
	require.ErrorContains(t, err, "address is missing")
	_, err = balancer.Match([]balancer.FrontEnd{web("a.test"), {Protocol: balancer.TCP, Domain: "a.test", Port: 80}}, nil)
	require.ErrorContains(t, err, "cannot share its port")
}
