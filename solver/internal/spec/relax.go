package spec

import "slices"

// WithoutTimeLimits returns the problem without its MaxEnd, and the problem without
// its hard deadlines, of the two that it has.
func (p *Problem) WithoutTimeLimits() (relaxed []*Problem) {
	relax := func(change func(q *Problem)) {
		q := *p
		change(&q)
		q.windows = nil
		q.findWindows()
		relaxed = append(relaxed, &q)
	}
	if p.MaxEnd != Never {
		relax(func(q *Problem) { q.MaxEnd = Never })
	}
	hard := func(o Order) bool { return o.isDeadline() && o.Guard == True }
	if slices.ContainsFunc(p.Orders, hard) {
		relax(func(q *Problem) { q.Orders = slices.DeleteFunc(slices.Clone(p.Orders), hard) })
	}
	return relaxed
}
