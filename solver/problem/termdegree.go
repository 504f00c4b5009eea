package problem

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// This file has the degree of each term that can hold at every instant.

// ScatterDegree is that of [Problem.Scatter]: the VMs beyond limit in each zone.
func (p *Problem) ScatterDegree(vms model.VMSet, zones Zones, limit int, continuous bool) Degree {
	crowd := spec.Crowd{Zones: zones.zones, Max: p.classLimit(limit), Members: p.scratch.newMembers(vms.Len())}
	for class, id := range vms.Elements() {
		crowd.Members = p.appendMember(crowd.Members, id, int32(class), continuous)
	}
	return p.crowdDegree(crowd, continuous)
}

// ApartDegree is that of [Problem.Apart]: the classes beyond one in each zone.
func (p *Problem) ApartDegree(classes []model.VMSet, zones Zones, continuous bool) Degree {
	return p.crowdDegree(spec.Crowd{Zones: zones.zones, Max: 1, Members: p.membersOf(classes, continuous)}, continuous)
}

// IsolateDegree is that of [Problem.Isolate]: the nodes that host both sorts of VMs.
func (p *Problem) IsolateDegree(vms model.VMSet, continuous bool) Degree {
	return p.crowdDegree(spec.Crowd{Max: 1, Exclusive: true, Members: p.membersOf([]model.VMSet{vms}, continuous)}, continuous)
}

func (p *Problem) crowdDegree(crowd spec.Crowd, continuous bool) Degree {
	ending := crowd
	if stops := func(m spec.Member) bool { return !p.out.VMs[m.VM].Runs() }; slices.ContainsFunc(crowd.Members, stops) {
		ending.Members = slices.DeleteFunc(slices.Clone(crowd.Members), stops)
	}
	d := Degree{finalMost: mostCrowding(&ending)}
	d.final = func() Quantity { return p.derive(spec.Quantity{Kind: spec.Crowded, Crowd: &ending, Most: d.finalMost}) }
	if continuous {
		d.most = func() int64 { return 2 * mostCrowding(&crowd) } // a VM on the move is on two nodes
		d.within = func(p *Problem, limit int64, slack spec.Slack) {
			p.out.Crowdings = append(p.out.Crowdings, spec.Crowding{Term: p.term("crowding"), Crowd: crowd, Limit: limit, Slack: slack})
		}
	}
	return d
}

func mostCrowding(crowd *spec.Crowd) int64 {
	if crowd.Exclusive {
		return int64(len(crowd.Members))
	}
	return max(0, int64(len(crowd.Members))-int64(crowd.Max))
}

// ZonesUsed returns how many zones have one of the VMs running at the end or, with
// sinceStart, at the start or the end. A node outside the zones counts as one.
func (p *Problem) ZonesUsed(vms model.VMSet, zones Zones, sinceStart bool) Quantity {
	crowd := &spec.Crowd{Zones: zones.zones, Members: p.membersOf([]model.VMSet{vms}, false)}
	var hosts []spec.Node
	for _, id := range vms.Elements() {
		if t := p.VM(id).transition(); sinceStart && t.Ran() {
			hosts = append(hosts, t.Source)
		}
	}
	return p.derive(spec.Quantity{Kind: spec.ZonesUsed, Crowd: crowd, Nodes: model.SetOf(hosts...), Most: int64(len(hosts) + len(crowd.Members))})
}

// LimitDegree is that of [Problem.Limit]: the size beyond limit over unit, rounded up.
func (p *Problem) LimitDegree(d *Dimension, nodes model.NodeSet, limit, unit int64, continuous bool) Degree {
	limit, unit = p.amount(limit), max(1, unit)
	if !continuous {
		return p.Quotient(p.Sum(-limit, p.FinalLoad(d, nodes).Times(1)), unit).Degree()
	}
	index := p.dimension(d)
	return Degree{
		most: func() int64 {
			var total int64
			for v, size := range d.out.After {
				total = min(total+2*max(size, d.out.Before[v]), Unlimited)
			}
			return (total - limit + unit - 1) / unit
		},
		within: func(p *Problem, beyond int64, slack spec.Slack) {
			end := []Addend{p.FinalLoad(d, nodes).Times(1)}
			for i := range slack {
				slack[i].Weight *= unit
				end = append(end, Lit{slack[i].Lit}.Times(slack[i].Weight))
			}
			limit := min(limit+beyond*unit+slack.Total(), Unlimited)
			p.out.Pools = append(p.out.Pools, spec.Pool{
				Term: p.term("capacity"), Dimension: index, Nodes: p.nodeSet(nodes), Limit: limit, Continuous: true, Slack: slack,
			})
			if slack != nil {
				p.Bound(p.Sum(0, end...), limit)
			}
		},
	}
}

// ShareDegree is that of [Problem.Share]: how far the quantity's peak passes limit.
func (p *Problem) ShareDegree(initial, limit int64, uses ...Use) Degree {
	return Degree{
		most: func() int64 {
			peak := initial
			for _, use := range uses {
				peak = min(peak+2*use.Raise, Unlimited) // each leg of a stop-over may keep some
			}
			return peak - limit
		},
		within: func(p *Problem, beyond int64, slack spec.Slack) {
			p.share(initial, limit+beyond+slack.Total(), slack, uses)
		},
	}
}

// CarryDegree is that of [Problem.Carry]: the most by which any one channel passes its
// limit at one instant. No migration may hold more than largestAmount of a channel.
func (p *Problem) CarryDegree(limits []int64, largestAmount int64, newRoute func() Route) Degree {
	return Degree{
		most: func() int64 { return largestAmount * int64(len(p.out.VMs)) },
		within: func(p *Problem, beyond int64, slack spec.Slack) {
			raised := slices.Clone(limits)
			for i := range raised {
				raised[i] += beyond + slack.Total()
			}
			p.Carry(raised, newRoute)
			p.out.Carriers[len(p.out.Carriers)-1].Slack = slack
		},
	}
}
