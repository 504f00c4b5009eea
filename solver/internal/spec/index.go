package spec

import "slices"

// Lists holds a list for each index, in two allocations.
type Lists[K ~int32, T any] struct {
	starts []int32
	items  []T
}

// ListsOf builds size lists from what visit adds. It calls visit twice.
func ListsOf[K ~int32, T any](size int, visit func(add func(K, T))) Lists[K, T] {
	var l Lists[K, T]
	visit(func(k K, _ T) {
		if l.starts == nil {
			l.starts = make([]int32, size+2)
		}
		l.starts[k+2]++
	})
	if l.starts == nil {
		return l
	}
	for i := 2; i < len(l.starts); i++ {
		l.starts[i] += l.starts[i-1]
	}
	l.items = make([]T, l.starts[size+1])
	visit(func(k K, item T) {
		l.items[l.starts[k+1]] = item
		l.starts[k+1]++
	})
	return l
}

// Of returns the list of k.
func (l *Lists[K, T]) Of(k K) []T {
	if l.starts == nil {
		return nil
	}
	return l.items[l.starts[k]:l.starts[k+1]]
}

// Membership is a VM's class in one term about who shares a zone.
type Membership struct{ Term, Class int32 }

// Occurrence is an atom's place in a Sum: Weight is added when the atom becomes true.
type Occurrence struct {
	Sum    int32
	Weight int64
}

// Index is what the engines look up in a problem. Seal builds it.
type Index struct {
	AllNodes []Node
	// Changing lists the VMs that change state.
	Changing []VM

	Residents   Lists[Node, VM] // running or sleeping there at the start
	PoolsAt     Lists[Node, int32]
	ExcessesAt  Lists[Node, int32]
	ApartsOf    Lists[VM, Membership]
	CrowdingsOf Lists[VM, Membership]
	TogethersOf Lists[VM, int32]
	AtomsOf     Lists[VM, int32]
	Occurrences Lists[int32, Occurrence] // by atom
	FeesOf      Lists[int32, Fee]        // by atom

	// HomeRoom and StartRoom suppose that no VM moves or arrives. The first is
	// what Final leaves at the end; the second, what Capacity leaves at time 0.
	// Both are indexed by Slot.
	HomeRoom, StartRoom []int64

	// windows has the unconditional time limits of the VMs that have one.
	windows map[VM]window
}

type window struct{ latestStart, latestEnd int }

// Slot indexes the first dimension of a node; its others follow.
func (p *Problem) Slot(n Node) int { return int(n) * len(p.Dimensions) }

// Seal builds the index. The problem must not change afterwards.
func (p *Problem) Seal() {
	p.Index = Index{AllNodes: make([]Node, len(p.Nodes))}
	for n := range p.AllNodes {
		p.AllNodes[n] = Node(n)
	}
	for v := range p.VMs {
		t := &p.VMs[v]
		if t.Changes() {
			p.Changing = append(p.Changing, VM(v))
		}
		if t.Sleeps() && p.Nodes[t.Source].MayBeOn {
			p.Nodes[t.Source].MayBeOff = false
		}
	}
	p.indexNodes()
	p.indexVMs()
	p.indexAtoms()
	p.measureRoom()
	p.findWindows()
}

func (p *Problem) indexNodes() {
	p.Residents = ListsOf(len(p.Nodes), func(add func(Node, VM)) {
		for v := range p.VMs {
			if n := p.VMs[v].Source; n != NoNode {
				add(n, VM(v))
			}
		}
	})
	p.PoolsAt = ListsOf(len(p.Nodes), func(add func(Node, int32)) {
		for i := range p.Pools {
			for _, n := range p.Pools[i].Nodes.Elements() {
				add(n, int32(i))
			}
		}
	})
	p.ExcessesAt = ListsOf(len(p.Nodes), func(add func(Node, int32)) {
		for i, e := range p.Objective.Excesses {
			add(e.Node, int32(i))
		}
	})
}

func (p *Problem) indexVMs() {
	p.ApartsOf = ListsOf(len(p.VMs), func(add func(VM, Membership)) {
		for i := range p.Aparts {
			for _, m := range p.Aparts[i].Members {
				add(m.VM, Membership{int32(i), m.Class})
			}
		}
	})
	p.CrowdingsOf = ListsOf(len(p.VMs), func(add func(VM, Membership)) {
		for i := range p.Crowdings {
			for _, m := range p.Crowdings[i].Members {
				add(m.VM, Membership{int32(i), m.Class})
			}
		}
	})
	p.TogethersOf = ListsOf(len(p.VMs), func(add func(VM, int32)) {
		for i := range p.Togethers {
			for _, v := range p.Togethers[i].VMs {
				add(v, int32(i))
			}
		}
	})
	p.AtomsOf = ListsOf(len(p.VMs), func(add func(VM, int32)) {
		for i := range p.Atoms {
			if a := &p.Atoms[i]; a.AboutVM() {
				add(a.VM, int32(i))
			}
		}
	})
}

func (p *Problem) indexAtoms() {
	p.Occurrences = ListsOf(len(p.Atoms), func(add func(int32, Occurrence)) {
		for i := range p.Sums {
			for _, w := range p.Sums[i].Lits {
				if w.Lit.Negated() {
					w.Weight = -w.Weight
				}
				add(w.Lit.Atom(), Occurrence{int32(i), w.Weight})
			}
		}
	})
	p.FeesOf = ListsOf(len(p.Atoms), func(add func(int32, Fee)) {
		for _, fee := range p.Objective.Fees {
			add(fee.Lit.Atom(), fee)
		}
	})
}

func (p *Problem) measureRoom() {
	vms, width := p.VMs, len(p.Dimensions)
	home, start := make([]int64, len(p.Nodes)*width), make([]int64, len(p.Nodes)*width)
	for i, d := range p.Dimensions {
		for n, capacity := range d.Capacity {
			d.Final[n] = min(d.Final[n], capacity)
			home[n*width+i], start[n*width+i] = d.Final[n], capacity
		}
		before, after := d.Before, d.After
		for v := range vms {
			t := &vms[v]
			switch slot := int(t.Source)*width + i; {
			case t.Keeps():
				home[slot] -= after[v]
				start[slot] -= min(before[v], after[v])
			case t.Ran():
				start[slot] -= before[v]
			}
		}
	}
	p.HomeRoom, p.StartRoom = home, start
}

func (p *Problem) findWindows() {
	for _, o := range p.Orders {
		if o.Guard != True || !o.isDeadline() || o.Earlier.VM == NoVM {
			continue
		}
		if p.windows == nil {
			p.windows = map[VM]window{}
		}
		w := p.window(o.Earlier.VM)
		if o.Earlier.End {
			w.latestEnd = min(w.latestEnd, -o.Gap)
		} else {
			w.latestStart = min(w.latestStart, -o.Gap)
		}
		p.windows[o.Earlier.VM] = w
	}
}

func (p *Problem) window(v VM) window {
	if p.windows != nil {
		if w, ok := p.windows[v]; ok {
			return w
		}
	}
	return window{Never, p.MaxEnd}
}

// HasDeadlines reports whether anything must happen by some time.
func (p *Problem) HasDeadlines() bool {
	return p.MaxEnd != Never || slices.ContainsFunc(p.Orders, Order.isDeadline)
}

// WithoutDeadlines returns the problem in which nothing must.
func (p *Problem) WithoutDeadlines() *Problem {
	q := *p
	q.Orders, q.windows, q.MaxEnd = slices.DeleteFunc(slices.Clone(p.Orders), Order.isDeadline), nil, Never
	return &q
}

func (o Order) isDeadline() bool { return o.Later.Actor == Origin() }

// Timed reports whether the problem has anything that Untimed leaves out.
func (p *Problem) Timed() bool {
	return len(p.Orders)+len(p.Syncs)+len(p.Cumulatives)+len(p.Carriers)+len(p.Crowdings) > 0 || p.MaxEnd != Never
}

// Untimed returns the problem of finding a final placement alone.
func (p *Problem) Untimed() *Problem {
	q := *p
	q.Orders, q.Syncs, q.Cumulatives, q.Carriers, q.windows, q.MaxEnd = nil, nil, nil, nil, nil, Never
	q.Crowdings, q.CrowdingsOf = nil, Lists[VM, Membership]{}
	return &q
}

// ClassOf returns the class of v in an Apart term, if the term is about v.
func (p *Problem) ClassOf(v VM, term int32) (class int32, counts bool) {
	for _, m := range p.ApartsOf.Of(v) {
		if m.Term == term {
			return m.Class, true
		}
	}
	return Outsiders, p.Aparts[term].Exclusive
}

// StartLoad returns what a pool holds at time 0 if no VM moves or arrives.
func (p *Problem) StartLoad(pool *Pool) (load int64) {
	for _, n := range pool.Nodes.Elements() {
		load += p.Dimensions[pool.Dimension].Capacity[n] - p.StartRoom[p.Slot(n)+pool.Dimension]
	}
	return load
}

// HomeLoad returns what a node ends with in a dimension if no VM moves or arrives.
func (p *Problem) HomeLoad(n Node, dimension int) int64 {
	return p.Dimensions[dimension].Final[n] - p.HomeRoom[p.Slot(n)+dimension]
}

// WithoutCapacity returns the problem in which nodes have any amount of a
// dimension. The limits that constraints put on it still hold.
func (p *Problem) WithoutCapacity(dimension int) *Problem {
	q, d := *p, *p.Dimensions[dimension]
	d.Final, d.Capacity = slices.Clone(d.Final), slices.Repeat([]int64{Unlimited}, len(p.Nodes))
	for n, capacity := range p.Dimensions[dimension].Capacity {
		if d.Final[n] == capacity {
			d.Final[n] = Unlimited
		}
	}
	q.Dimensions = slices.Clone(p.Dimensions)
	q.Dimensions[dimension] = &d
	q.measureRoom()
	return &q
}
