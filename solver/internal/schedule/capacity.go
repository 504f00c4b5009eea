package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// rooms finds the dimensions in which a node has too little room for all that
// arrives. Most have enough, and get no resource.
type rooms struct {
	// byNode has one more than the index in nodes, for the nodes that VMs arrive on.
	byNode []int32
	nodes  []arrivals
	scarce []room
}

// arrivals is about one node that VMs arrive on.
type arrivals struct {
	node spec.Node
	// These are for one dimension at a time.
	unshrunk, demand int64
	last             int32 // in scarce
}

// A room is the resource of one dimension of a node.
type room struct {
	dimension int
	resource  int32
	previous  int32 // of the same node
}

func (r *rooms) of(n spec.Node) *arrivals {
	if n == spec.NoNode || r.byNode[n] == 0 {
		return nil
	}
	return &r.nodes[r.byNode[n]-1]
}

func (s *Scheduler) openRooms() {
	p, r := s.p, &s.rooms
	if r.byNode == nil {
		r.byNode = make([]int32, len(p.Nodes))
	}
	for _, a := range r.nodes {
		r.byNode[a.node] = 0
	}
	r.nodes, r.scarce = slices.Grow(r.nodes[:0], min(len(s.tasks), len(p.Nodes))), r.scarce[:0]
	for i := range s.tasks {
		if n := s.tasks[i].To; n != spec.NoNode && r.byNode[n] == 0 {
			r.nodes = append(r.nodes, arrivals{node: n, last: none})
			r.byNode[n] = int32(len(r.nodes))
		}
	}
	for i := 0; i < len(p.Dimensions) && !s.stopped; i++ {
		s.openDimension(i)
	}
}

func (s *Scheduler) openDimension(dimension int) {
	p, r, d := s.p, &s.rooms, s.p.Dimensions[dimension]
	for i := range s.tasks {
		t := &s.tasks[i]
		if to := r.of(t.To); to != nil {
			_, takes := p.Sizes(t, d)
			to.demand += takes
		}
		if from := r.of(t.From); from != nil {
			from.unshrunk += p.Unshrunk(t, d)
		}
	}
	for i := range r.nodes {
		a := &r.nodes[i]
		if limit := p.StartRoom[p.Slot(a.node)+dimension]; a.demand > 0 && a.unshrunk+a.demand > limit {
			r.scarce = append(r.scarce, room{dimension, s.newResource(0, limit), a.last})
			a.last = int32(len(r.scarce) - 1)
		}
		a.unshrunk, a.demand = 0, 0
	}
	s.spend((len(s.tasks) + len(r.nodes)) / 4)
}

func (s *Scheduler) openPools(n spec.Node) {
	for _, i := range s.p.PoolsAt.Of(n) {
		if pool := &s.p.Pools[i]; pool.Continuous && pool.Guard.Holds(s.truth) {
			s.resourceOf(&s.pools, len(s.p.Pools), int(i), s.poolLoads[i], pool.Limit-pool.Slack.Withheld(s.truth))
		}
	}
}

func (s *Scheduler) claimRoom(t *spec.Task) {
	p := s.p
	s.eachRoom(p.Vacates(t), func(r int32, d *spec.Dimension) {
		if frees, _ := p.Sizes(t, d); frees > 0 {
			s.resources[r].initial += p.Unshrunk(t, d)
			s.claim(claim{resource: r, give: frees})
		}
	})
	s.eachRoom(t.To, func(r int32, d *spec.Dimension) {
		if _, takes := p.Sizes(t, d); takes > 0 {
			s.claim(claim{resource: r, take: takes, checks: true})
		}
	})
}

// eachRoom visits the resources that a VM on n fills: the node's own, and its pools.
func (s *Scheduler) eachRoom(n spec.Node, visit func(resource int32, d *spec.Dimension)) {
	if n == spec.NoNode {
		return
	}
	if a := s.rooms.of(n); a != nil {
		for i := a.last; i != none; i = s.rooms.scarce[i].previous {
			visit(s.rooms.scarce[i].resource, s.p.Dimensions[s.rooms.scarce[i].dimension])
		}
	}
	for _, i := range s.p.PoolsAt.Of(n) {
		if r := s.pools.find(int(i)); r != 0 {
			visit(r, s.p.Dimensions[s.p.Pools[i].Dimension])
		}
	}
}
