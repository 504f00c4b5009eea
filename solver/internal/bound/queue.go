package bound

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An entry is a job in the queue of one channel.
type entry struct {
	*job
	hold
	index int // of the job
}

// queues returns the entries of each channel.
func (t *traffic) queues(jobs []job) spec.Lists[int32, entry] {
	return spec.ListsOf(len(t.limits), func(add func(int32, entry)) {
		for i := range jobs {
			for _, h := range jobs[i].holds {
				if t.limits[h.channel] > 0 {
					add(h.channel, entry{&jobs[i], h, i})
				}
			}
		}
	})
}

// A backlog sums up the entries of a queue.
type backlog struct {
	count, area, length int64
	// The least of any entry.
	amount, shortest int64
}

func (b *backlog) add(e entry) {
	if b.count == 0 {
		b.amount, b.shortest = e.amount, int64(e.length)
	}
	b.count, b.length = b.count+1, b.length+int64(e.length)
	b.area = min(b.area+e.area, spec.Unlimited)
	b.amount, b.shortest = min(b.amount, e.amount), min(b.shortest, int64(e.length))
}

// lanes returns how many of the entries a channel can take at once.
func (b *backlog) lanes(limit int64) int64 { return max(1, limit/b.amount) }

// duration returns the least time in which a channel takes the whole backlog.
func (b *backlog) duration(limit int64) int64 {
	lanes := b.lanes(limit)
	return max(divideUp(b.area, limit), divideUp(b.length, lanes), divideUp(b.count, lanes)*b.shortest)
}

// totalWait returns the least by which queueing delays the ends of the jobs, in
// sum. Each job counts in one queue only: those that delay theirs most choose first.
func (t *traffic) totalWait(jobs []job) (total int64) {
	type delay struct {
		channel int32
		each    float64
	}
	var delays []delay
	queues := t.queues(jobs)
	for c := range int32(len(t.limits)) {
		if wait := t.queueWait(queues.Of(c), t.limits[c]); wait > 0 {
			delays = append(delays, delay{c, float64(wait) / float64(len(queues.Of(c)))})
		}
	}
	slices.SortStableFunc(delays, func(a, b delay) int { return cmp.Compare(b.each, a.each) })
	counted := make([]bool, len(jobs))
	for _, d := range delays {
		queue := slices.DeleteFunc(queues.Of(d.channel), func(e entry) bool { return counted[e.index] })
		wait := t.queueWait(queue, t.limits[d.channel])
		for _, e := range queue {
			counted[e.index] = wait > 0
		}
		total += wait
	}
	return total
}

// columns are the figures of a queue's entries, each in ascending order by itself.
type columns struct{ ends, areas, lengths []int64 }

// queueWait returns the least total delay in one queue.
func (t *traffic) queueWait(queue []entry, limit int64) int64 {
	if len(queue) < 2 {
		return 0
	}
	var b backlog
	var alone int64
	c := &t.scratch
	c.ends, c.areas, c.lengths = c.ends[:0], c.areas[:0], c.lengths[:0]
	for _, e := range queue {
		b.add(e)
		alone += int64(e.end)
		c.ends, c.areas, c.lengths = append(c.ends, int64(e.end)), append(c.areas, e.area), append(c.lengths, int64(e.length))
	}
	slices.Sort(c.ends)
	slices.Sort(c.areas)
	slices.Sort(c.lengths)
	return max(c.endsByArea(limit), c.endsByLanes(b.lanes(limit))) - alone
}

// endsByArea bounds the sum of the ends by letting the channel serve one job at a
// time with its whole width, the smallest first.
func (c *columns) endsByArea(limit int64) int64 {
	var served, byRank, byMiddle, fractions int64
	for i, area := range c.areas {
		served = min(served+area, spec.Unlimited/2)
		// The job that ends i-th can do so no sooner than this.
		byRank += max(divideUp(served, limit), c.ends[i])
		// Nor can the middles of the jobs come sooner, in sum, than they do here (Eastman,
		// Even and Isaacs, 1964). An end is half a length later, and in sum any length will do.
		end := 2*served - area + c.lengths[i]*limit
		byMiddle, fractions = byMiddle+end/(2*limit), fractions+end%(2*limit)
	}
	return max(byRank, byMiddle+divideUp(fractions, 2*limit))
}

// endsByLanes bounds the sum of the ends by that on parallel machines, where shortest first is best.
func (c *columns) endsByLanes(lanes int64) (sum int64) {
	for i, length := range c.lengths {
		later := int64(len(c.lengths) - 1 - i)
		sum += length * (1 + later/lanes)
	}
	return sum
}
