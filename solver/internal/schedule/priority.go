package schedule

import "github.com/reseat-go/reseat/solver/internal/spec"

// prioritize follows Smith's rule: least first by what a task costs the others,
// over the number of tasks that it is worth. It costs them its length if it holds
// a scarce resource meanwhile, and its share of those that it takes for good. It
// is worth itself, and its share of the tasks that need what it gives.
func (s *Scheduler) prioritize(bias func(*spec.Task) float64) {
	for i := range s.tasks {
		held, taken, worth := 0, 0.0, 1.0
		for _, c := range s.claimsOf(int32(i)) {
			switch r := &s.resources[c.resource]; {
			case c.give > 0 && c.take > 0:
				held = s.tasks[i].Length
			case c.give > 0:
				worth += float64(r.takers) / float64(r.givers)
			default:
				taken += float64(c.take) / float64(max(r.limit, r.demand/int64(max(1, r.takers)), 1))
			}
		}
		if s.plans[i].firstEdge != none {
			worth++
		}
		priority := (float64(held) + taken) / worth
		if bias != nil {
			// The conversion forbids a fused multiply-add, which would round otherwise on some processors.
			priority = float64(priority * bias(&s.tasks[i]))
		}
		if v := s.tasks[i].VM; v != spec.NoVM && s.p.VMs[v].UnderWay {
			priority = -2 * urgency
		}
		s.plans[s.plans[i].leader].priority += priority
	}
	s.spend(len(s.claims) / claimsPerWork)
}
