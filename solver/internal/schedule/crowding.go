package schedule

import "github.com/reseat-go/reseat/solver/internal/spec"

// A Crowding is one resource, which a VM fills through two others: that of its class in
// a zone passes its first unit on to that of the zone, which passes on what is beyond Max.

// A spill passes the part of a resource's load between from and to on to another.
type spill struct {
	into     int32
	from, to int64
}

func (s spill) of(load int64) int64 { return min(max(load, s.from), s.to) - s.from }

// pour adds to the load of a resource, and to those that it spills into.
func (s *Scheduler) pour(index int32, amount int64) {
	for index != 0 && amount != 0 {
		r := &s.resources[index]
		before := r.load
		r.load += amount
		index, amount = r.spill.into, r.spill.of(r.load)-r.spill.of(before)
	}
}

// openCrowdings makes the resources of the terms that the tasks bear on.
func (s *Scheduler) openCrowdings() {
	if len(s.p.Crowdings) == 0 {
		return
	}
	clear(s.cells)
	clear(s.isolated)
	first := len(s.resources)
	for i := range s.p.Crowdings {
		if s.p.Crowdings[i].Exclusive {
			s.openCrowding(int32(i))
		}
	}
	for i := range s.tasks {
		if t := &s.tasks[i]; t.To != spec.NoNode {
			for _, m := range s.p.CrowdingsOf.Of(t.VM) {
				s.openCrowding(m.Term)
				s.cell(m, t.To)
			}
		}
	}
	for i := first; i < len(s.resources); i++ {
		s.resources[i].initial = s.resources[i].load
	}
	for i := range s.tasks {
		s.eachCell(&s.tasks[i], func(c claim) { s.pour(c.through, c.take-c.give) })
	}
	for _, term := range s.crowdings.used {
		c, r := &s.p.Crowdings[term], &s.resources[s.crowdings.find(int(term))]
		r.limit = max(c.Limit, r.load) + c.Slack.Total() - c.Slack.Withheld(s.truth)
	}
	s.spend(len(s.p.Crowdings)/claimsPerWork + len(s.resources) - first)
}

func (s *Scheduler) openCrowding(term int32) {
	c := &s.p.Crowdings[term]
	if s.crowdings.find(int(term)) != 0 || !c.Guard.Holds(s.truth) {
		return
	}
	s.resourceOf(&s.crowdings, len(s.p.Crowdings), int(term), 0, 0)
	for _, m := range c.Members {
		if t := &s.p.VMs[m.VM]; t.Ran() {
			s.pour(s.cell(spec.Membership{Term: term, Class: m.Class}, t.Source), 1)
		}
	}
}

// cell returns the resource of a class in the zone of n, or 0. It makes it if need be.
func (s *Scheduler) cell(m spec.Membership, n spec.Node) int32 {
	c, total := &s.p.Crowdings[m.Term], s.crowdings.find(int(m.Term))
	key := zoneKey{m.Term, c.Zones.Zone(n), m.Class}
	if total == 0 || key.zone == spec.NoZone || s.cells[key] != 0 {
		return s.cells[key]
	}
	zoneKey := zoneKey{m.Term, key.zone, allClasses}
	fresh := s.cells[zoneKey] == 0
	if fresh {
		s.cells[zoneKey] = s.newSpilling(spill{total, int64(c.Max), spec.Unlimited})
	}
	s.cells[key] = s.newSpilling(spill{s.cells[zoneKey], 0, 1})
	if fresh && c.Exclusive {
		s.isolated[n] = append(s.isolated[n], m.Term)
		outsiders := s.cell(spec.Membership{Term: m.Term, Class: spec.Outsiders}, n)
		for _, v := range s.p.Residents.Of(n) {
			if s.p.VMs[v].Ran() && !s.inCrowd(v, m.Term) {
				s.pour(outsiders, 1)
			}
		}
	}
	return s.cells[key]
}

func (s *Scheduler) newSpilling(spill spill) int32 {
	r := s.newResource(0, spec.Unlimited)
	s.resources[r].spill = spill
	return r
}

func (s *Scheduler) inCrowd(v spec.VM, term int32) bool {
	for _, m := range s.p.CrowdingsOf.Of(v) {
		if m.Term == term {
			return true
		}
	}
	return false
}

// eachCell visits what a task does to each Crowding that is open.
func (s *Scheduler) eachCell(t *spec.Task, visit func(claim)) {
	if len(s.cells) == 0 || t.VM == spec.NoVM {
		return
	}
	from := s.p.Vacates(t)
	use := func(m spec.Membership, n spec.Node, c claim) {
		c.resource, c.through = s.crowdings.find(int(m.Term)), s.cells[zoneKey{m.Term, s.p.Crowdings[m.Term].Zones.Zone(n), m.Class}]
		if c.through != 0 {
			visit(c)
		}
	}
	leaves, arrives := claim{give: 1}, claim{take: 1, checks: true}
	for _, m := range s.p.CrowdingsOf.Of(t.VM) {
		use(m, from, leaves)
		use(m, t.To, arrives)
	}
	asOutsider := func(n spec.Node, c claim) {
		for _, term := range s.isolated[n] {
			if !s.inCrowd(t.VM, term) {
				use(spec.Membership{Term: term, Class: spec.Outsiders}, n, c)
			}
		}
	}
	asOutsider(from, leaves)
	asOutsider(t.To, arrives)
}
