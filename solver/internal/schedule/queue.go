package schedule

// queue is a binary heap of tasks, least key first. It is not container/heap,
// whose calls through an interface would double the cost of a schedule.
type queue []entry

type entry struct {
	key  float64
	task int32
}

func (e entry) before(other entry) bool { return e.leads(other) == 1 }

// leads is before as 1 or 0. It has no branch, which would be mispredicted half the time.
func (e entry) leads(other entry) int {
	return bit(e.key < other.key) | bit(e.key <= other.key)&bit(e.task < other.task)
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (q *queue) push(e entry) {
	h := append(*q, e)
	i := len(h) - 1
	for i > 0 && e.before(h[(i-1)/2]) {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i], *q = e, h
}

func (q *queue) pop() entry {
	h := *q
	top, last := h[0], h[len(h)-1]
	h = h[:len(h)-1]
	*q = h
	if len(h) == 0 {
		return top
	}
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			child += h[child+1].leads(h[child])
		}
		if !h[child].before(last) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = last
	return top
}
