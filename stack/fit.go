package stack

import (
	"bytes"
	"iter"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/model"
)

// Lack is the set of resources of which a machine has too little. Zero is none.
type Lack uint8

func lackOf(need, free amounts) Lack {
	var lack Lack
	for i := range need {
		if need[i] > free[i] {
			lack |= 1 << i
		}
	}
	return lack
}

func (l Lack) includes(resource int) bool { return l&(1<<resource) != 0 }

// String lists the resources, as in "mem and vcpus".
func (l Lack) String() string {
	var names []string
	for i, name := range resourceNames() {
		if l.includes(i) {
			names = append(names, name)
		}
	}
	return english.List(names, 0)
}

// refusals remembers which machines have turned down which sizes of instance,
// so that a create does not ask thousands of full machines again. It holds no
// amounts: only the model can say that an instance fits, and any change to a
// machine wipes what was remembered of it.
type refusals struct {
	machines []model.Node // rack after rack, each in configured order
	rackAt   []int        // the rack of each of machines
	starts   []int        // where each rack starts in machines, and where the last ends
	position model.Table[model.Node, int]
	// bySize has a Lack for each of machines, or 0 if it has to be asked. As
	// bytes, they are searched dozens at a time.
	bySize map[Resources][]byte
}

func newRefusals(racks *racksView) *refusals {
	r := &refusals{starts: []int{0}, bySize: map[Resources][]byte{}}
	for rack, members := range racks.members() {
		for _, n := range members {
			r.position.Set(n, len(r.machines))
			r.machines, r.rackAt = append(r.machines, n), append(r.rackAt, rack)
		}
		r.starts = append(r.starts, len(r.machines))
	}
	return r
}

func (r *refusals) forget(n model.Node) {
	at := r.position.At(n)
	for _, lacks := range r.bySize {
		lacks[at] = 0
	}
}

// search looks for machines that have room for one size of instance.
type search struct {
	*refusals
	cloud *Cloud
	need  amounts
	lacks []byte
}

func (c *Cloud) searchFor(size Resources) search {
	if c.refusals == nil {
		c.refusals = newRefusals(c.racks)
	}
	lacks, ok := c.refusals.bySize[size]
	if !ok {
		lacks = make([]byte, len(c.refusals.machines))
		c.refusals.bySize[size] = lacks
	}
	return search{c.refusals, c, size.amounts(), lacks}
}

// unasked returns the first position from start on that has not refused, or end.
func (s search) unasked(start, end int) int {
	if start < end && s.lacks[start] == 0 {
		return start
	}
	if i := bytes.IndexByte(s.lacks[start:end], 0); i >= 0 {
		return start + i
	}
	return end
}

// racks yields, in configured order, the racks that are not known to be full.
func (s search) racks() iter.Seq[int] {
	return func(yield func(int) bool) {
		end := len(s.lacks)
		for at := s.unasked(0, end); at < end && yield(s.rackAt[at]); {
			at = s.unasked(s.starts[s.rackAt[at]+1], end)
		}
	}
}

// firstFit returns the first machine of a rack that has room, or NoNode.
func (s search) firstFit(rack int) model.Node {
	end := s.starts[rack+1]
	for at := s.unasked(s.starts[rack], end); at < end; at = s.unasked(at+1, end) {
		if s.lacks[at] = byte(lackOf(s.need, s.cloud.free(s.machines[at]))); s.lacks[at] == 0 {
			return s.machines[at]
		}
	}
	return model.NoNode
}

// lacksIn returns the Lack of each machine of a rack in which firstFit has failed.
func (s search) lacksIn(rack int) []byte { return s.lacks[s.starts[rack]:s.starts[rack+1]] }
