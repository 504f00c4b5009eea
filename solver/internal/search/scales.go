package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// The search steers by one number, in which a typical move costs 1.
const (
	// baseWeight is what it first costs to break a term by a typical VM.
	baseWeight = 2.0
	// rankStep is how much more a typical cost counts than one of the next level.
	rankStep = 16.0
	// tieWorth is what the level that only breaks ties counts for.
	tieWorth = 0.05
)

// scales makes amounts of different kinds comparable.
type scales struct {
	worth [spec.Ranks]float64 // of a unit of cost
	// moveTime is the duration of a typical move, and moveWorth what each of its seconds costs.
	moveTime, moveWorth float64
	// timeRank is the first rank that counts time.
	timeRank spec.Rank
	perUnit  []float64 // by dimension: one over a typical size
	// scarcity, by dimension, is 1 on average and higher where less is left in all.
	scarcity []float64
	// crowding goes from 0 to 1 as the scarcest dimension fills from 90% to the brim.
	crowding float64
	// margin is, by Slot, the part of a node's room that costs something to fill.
	// It is nil if there is none.
	margin []int64
}

func measure(p *spec.Problem, ways *spec.Ways) *scales {
	c := &scales{moveTime: typicalMove(p, ways), timeRank: p.Objective.Ends}
	for _, d := range p.Dimensions {
		var size mean
		for v := 0; v < len(p.VMs); v += 1 + len(p.VMs)/1024 {
			size.add(d.After[v])
		}
		c.perUnit = append(c.perUnit, 1/size.or(1))
	}
	c.measureScarcity(p)
	o := &p.Objective
	var fees, excesses [spec.Ranks]mean
	for _, fee := range o.Fees {
		fees[fee.Rank].add(fee.Weight)
	}
	if len(o.Excesses) > 0 {
		c.margin = make([]int64, len(p.HomeRoom))
	}
	for i := range o.Excesses {
		e := &o.Excesses[i]
		excesses[e.Rank].add(int64(float64(e.Price) / c.perUnit[e.Dimension]))
		slot := p.Slot(e.Node) + e.Dimension
		c.margin[slot] = max(c.margin[slot], p.Dimensions[e.Dimension].Final[e.Node]-e.Free())
	}
	importance := 1.0
	for r := range slices.Backward(c.worth[:o.Last+1]) {
		c.worth[r] = importance / excesses[r].or(fees[r].or(c.moveTime))
		importance *= rankStep
	}
	if o.Ends > o.Last {
		c.worth[o.Ends] = tieWorth / c.moveTime
	}
	c.moveWorth = c.worth[o.Ends]
	if o.MoveTime != 0 {
		c.moveWorth += c.worth[o.MoveTime]
		c.timeRank = min(c.timeRank, o.MoveTime)
	}
	return c
}

func (c *scales) measureScarcity(p *spec.Problem) {
	var total float64
	for i, d := range p.Dimensions {
		var load, room float64
		for _, n := range p.AllNodes {
			if load += float64(p.HomeLoad(n, i)); p.Nodes[n].MayBeOn {
				room += float64(d.Final[n])
			}
		}
		for _, v := range p.Changing {
			if p.VMs[v].Runs() {
				load += float64(d.After[v])
			}
		}
		fill := min(0.99, load/max(1, room))
		c.scarcity, c.crowding = append(c.scarcity, 1/(1-fill)), max(c.crowding, 10*(fill-0.9))
		total += c.scarcity[i]
	}
	for i := range c.scarcity {
		c.scarcity[i] *= float64(len(c.scarcity)) / total
	}
}

func typicalMove(p *spec.Problem, ways *spec.Ways) float64 {
	var time mean
	for v := 0; v < len(p.VMs); v += 1 + len(p.VMs)/32 {
		nodes := p.Candidates(spec.VM(v))
		if t := &p.VMs[v]; t.Runs() && len(nodes) > 0 && nodes[v%len(nodes)] != t.Home() {
			if way, err := ways.Quickest(spec.VM(v), nodes[v%len(nodes)]); err == nil {
				time.add(int64(way.Time()))
			}
		}
	}
	return time.or(1)
}

// mean averages the positive values that it is given.
type mean struct{ sum, count float64 }

func (m *mean) add(value int64) {
	if value > 0 {
		m.sum += float64(value)
		m.count++
	}
}

func (m *mean) or(fallback float64) float64 {
	if m.count == 0 {
		return fallback
	}
	return m.sum / m.count
}

// bulk returns the size of a VM over all dimensions, in typical VMs. The scarce ones count most.
func (s *State) bulk(v spec.VM) (bulk float64) {
	for i, d := range s.p.Dimensions {
		bulk += times(float64(d.After[v])*s.perUnit[i], s.scarcity[i])
	}
	return bulk
}

// times is for a product that is then added to. The conversion forbids a fused
// multiply-add, which would give other plans on some processors.
func times[T int | int32 | int64 | float64](a T, b float64) float64 { return float64(float64(a) * b) }
